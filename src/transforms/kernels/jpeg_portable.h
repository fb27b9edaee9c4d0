/* The JPEG kernels that are plain C. Each instruction set's file includes them, so that the compiler builds
 * them with what that set offers. Before that it defines store_lead(), which writes an entry's lead and then
 * a zero. */
#ifndef HR_TRANSFORMS_KERNELS_JPEG_PORTABLE_H
#define HR_TRANSFORMS_KERNELS_JPEG_PORTABLE_H

#include "core/bytes.h"
#include "transforms/kernels/jpeg_kernels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { STOPPED_AT_LONG_SYMBOL = 0 };

/* The unread bits stand at the top of `window`, with a 1 below them. Its distance from the bottom is the
 * number of bits consumed since `next_byte`, so a step need not count them. */
typedef struct {
    uint64_t window;
    size_t position;
} lane_registers;

HR_ALWAYS_INLINE uint64_t load_window(const uint8_t *bytes, unsigned consumed) {
    return (hr_load_u64be(bytes) | 1) << consumed;
}

HR_ALWAYS_INLINE void refill(hr_lanes *lanes, int lane, lane_registers *state) {
    size_t consumed = (size_t)__builtin_ctzll(state->window);
    const uint8_t *volatile *next_byte =
        &lanes->next_byte[lane]; /* volatile: there is no register to spare */
    const uint8_t *bytes = *next_byte + consumed / 8;
    *next_byte = bytes;
    state->window = load_window(bytes, consumed % 8);
}

/* A symbol that is too long for the table only stops the lane. Decoding it here would cost the loop its
 * registers. */
HR_ALWAYS_INLINE void step(hr_lanes *lanes, int lane, lane_registers *state) {
    size_t table = lanes->table_after[state->position];
    size_t index = table + (state->window >> table % 64);
    int bits = (int)lanes->entries[index].bits;
    if (HR_UNLIKELY(bits < 0)) {
        *(volatile uint32_t *)&lanes->stop_at[lane] = STOPPED_AT_LONG_SYMBOL;
        return;
    }
    store_lead(&lanes->coefficients[lane][state->position + 1], &lanes->entries[index]);
    state->position = (state->position + lanes->entries[index].advance) | lanes->entries[index].end_mask;
    uint64_t consumed = state->window >> (-bits & 63);
    lanes->coefficients[lane][state->position] = (int16_t)(consumed + lanes->entries[index].value_offset);
    state->window <<= bits;
}

#define EACH_LANE _Pragma("GCC unroll 8") for (int lane = 0; lane < HR_LANES; lane++)

__attribute__((noinline)) static void step_until_stopped(hr_lanes *lanes) {
    lane_registers states[HR_LANES];
    EACH_LANE states[lane] =
        (lane_registers){load_window(lanes->next_byte[lane], lanes->next_bit[lane]), lanes->position[lane]};
    bool stopped = false;
    while (!stopped) {
        EACH_LANE step(lanes, lane, &states[lane]);
        EACH_LANE step(lanes, lane, &states[lane]);
        EACH_LANE {
            step(lanes, lane, &states[lane]);
            refill(lanes, lane, &states[lane]);
        }
        EACH_LANE stopped |= states[lane].position >= *(const volatile uint32_t *)&lanes->stop_at[lane];
    }
    EACH_LANE { /* volatile, or the compiler gathers these in memory all through the loop to store them as
                   vectors */
        *(volatile uint32_t *)&lanes->next_bit[lane] = (uint32_t)__builtin_ctzll(states[lane].window);
        *(volatile uint32_t *)&lanes->position[lane] = (uint32_t)states[lane].position;
    }
}

static void take_long_symbol(hr_lanes *lanes, int lane) {
    uint64_t window = load_window(lanes->next_byte[lane], lanes->next_bit[lane]);
    const hr_huffman_code *code = &lanes->codes[lanes->table_after[lanes->position[lane]] / HR_TABLE_ROOM];
    hr_huffman_symbol symbol = hr_huffman_search(code, window);
    uint32_t position = (lanes->position[lane] + (uint32_t)symbol.advance) | (symbol.ends_block ? 63 : 0);
    uint32_t consumed = lanes->next_bit[lane] + (uint32_t)(symbol.code_bits + symbol.value_bits);
    lanes->coefficients[lane][position] =
        (int16_t)hr_huffman_value_in(window, symbol.code_bits, symbol.value_bits);
    lanes->position[lane] = position;
    lanes->next_byte[lane] += consumed / 8;
    lanes->next_bit[lane] = consumed % 8;
    lanes->stop_at[lane] = HR_UNIT_END;
}

static void decode_lanes(hr_lanes *lanes) {
    for (bool has_finished = false; !has_finished;) {
        step_until_stopped(lanes);
        for (int lane = 0; lane < HR_LANES; lane++) {
            if (lanes->stop_at[lane] == STOPPED_AT_LONG_SYMBOL) take_long_symbol(lanes, lane);
            has_finished |= lanes->position[lane] >= lanes->stop_at[lane];
        }
    }
}

static void upsample(uint8_t *restrict out, const hr_upsample_row *row) {
    const uint8_t *restrict near = row->near, *restrict far = row->far;
    uint16_t *restrict blend = row->scratch, even_bias = row->even_bias, odd_bias = row->odd_bias;
    size_t count = (size_t)row->count;
    for (size_t i = 0; i < count; i++) blend[i + 1] = (uint16_t)(3 * near[i] + far[i]);
    blend[0] = blend[1];
    blend[count + 1] = blend[count];
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = (uint8_t)((uint16_t)(3 * blend[i + 1] + blend[i] + even_bias) >> 4);
        out[2 * i + 1] = (uint8_t)((uint16_t)(3 * blend[i + 1] + blend[i + 2] + odd_bias) >> 4);
    }
}

HR_ALWAYS_INLINE void convert_colour(uint8_t *restrict red, uint8_t *restrict green, uint8_t *restrict blue,
                                     const uint8_t *restrict lumas, const uint8_t *restrict cbs,
                                     const uint8_t *restrict crs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int16_t luma = lumas[i], cb = (int16_t)(cbs[i] - 128), cr = (int16_t)(crs[i] - 128);
        red[i] = hr_jpeg_red(luma, cr);
        green[i] = hr_jpeg_green(luma, cb, cr);
        blue[i] = hr_jpeg_blue(luma, cb);
    }
}

static void ycc_to_rgb(uint8_t *const rgb[3], const uint8_t *const ycc[3], size_t count) {
    convert_colour(rgb[0], rgb[1], rgb[2], ycc[0], ycc[1], ycc[2], count);
}

static uint32_t checksum(const void *data, size_t size) {
    return (uint32_t)XXH3_64bits(data, size);
}

static inline void use_portable_kernels(hr_jpeg_kernels *kernels) {
    kernels->decode_lanes = decode_lanes;
    kernels->upsample = upsample;
    kernels->ycc_to_rgb = ycc_to_rgb;
    kernels->checksum = checksum;
}

#endif
