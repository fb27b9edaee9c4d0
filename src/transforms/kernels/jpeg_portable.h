/* The JPEG kernels that are plain C. Each instruction set's file includes them, so that the compiler builds
 * them with what that set offers. */
#ifndef HR_TRANSFORMS_KERNELS_JPEG_PORTABLE_H
#define HR_TRANSFORMS_KERNELS_JPEG_PORTABLE_H

#include "core/bytes.h"
#include "transforms/kernels/jpeg_kernels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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

HR_ALWAYS_INLINE void long_step(hr_lanes *lanes, int lane, lane_registers *state) {
    refill(lanes, lane, state);
    const hr_huffman_code *code = &lanes->codes[lanes->table_after[state->position] >> HR_LOOKUP_BITS];
    hr_huffman_symbol symbol = hr_huffman_search(code, state->window);
    uint64_t value_bits = state->window << symbol.code_bits;
    state->window = value_bits << symbol.value_bits;
    state->position = (state->position + (size_t)symbol.advance) | (symbol.ends_block ? 63 : 0);
    size_t value_index = (value_bits >> 1 | (uint64_t)1 << 63) >> (63 - symbol.value_bits);
    lanes->coefficients[lane][lanes->slot[state->position]] = lanes->values[value_index];
    refill(lanes, lane, state);
}

HR_ALWAYS_INLINE void step(hr_lanes *lanes, int lane, lane_registers *state) {
    size_t index = lanes->table_after[state->position] + (state->window >> (64 - HR_LOOKUP_BITS));
    const hr_lane_entry *entry = &lanes->entries[index];
    if (HR_UNLIKELY(entry->value_shift == 0)) {
        long_step(lanes, lane, state);
        return;
    }
    size_t first = state->position + entry->first_advance;
    int16_t first_value = (int16_t)entry->first_value;
    uint16_t value_index = (uint16_t)((state->window >> entry->value_shift) + entry->value_offset);
    state->window <<= entry->bits;
    state->position = (state->position + entry->advance) | entry->end_mask;
    lanes->coefficients[lane][lanes->slot[first]] = first_value;
    lanes->coefficients[lane][lanes->slot[state->position]] = lanes->values[value_index];
}

#define EACH_LANE _Pragma("GCC unroll 8") for (int lane = 0; lane < HR_LANES; lane++)

HR_ALWAYS_INLINE bool any_lane_stopped(const hr_lanes *lanes, const lane_registers *states) {
    EACH_LANE if (states[lane].position >= *(const volatile uint32_t *)&lanes->stop_at[lane]) return true;
    return false;
}

static void decode_lanes(hr_lanes *lanes) {
    lane_registers states[HR_LANES];
    EACH_LANE states[lane] =
        (lane_registers){load_window(lanes->next_byte[lane], lanes->next_bit[lane]), lanes->position[lane]};
    while (!any_lane_stopped(lanes, states)) {
        EACH_LANE step(lanes, lane, &states[lane]);
        EACH_LANE step(lanes, lane, &states[lane]);
        EACH_LANE {
            step(lanes, lane, &states[lane]);
            refill(lanes, lane, &states[lane]);
        }
    }
    EACH_LANE {
        lanes->next_bit[lane] = (uint32_t)__builtin_ctzll(states[lane].window);
        lanes->position[lane] = (uint32_t)states[lane].position;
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

HR_ALWAYS_INLINE uint8_t add_chroma(int16_t luma, int32_t chroma) {
    int16_t sum = (int16_t)(luma + (int16_t)((chroma + 32768) >> 16));
    int16_t positive = HR_MAX(sum, 0);
    return (uint8_t)HR_MIN(positive, 255);
}

/* The factors are libjpeg's, times 65536, with the whole part taken out so that each fits in 16 bits. */
HR_ALWAYS_INLINE void convert_colour(uint8_t *restrict red, uint8_t *restrict green, uint8_t *restrict blue,
                                     const uint8_t *restrict lumas, const uint8_t *restrict cbs,
                                     const uint8_t *restrict crs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int16_t luma = lumas[i], cb = (int16_t)(cbs[i] - 128), cr = (int16_t)(crs[i] - 128);
        red[i] = add_chroma((int16_t)(luma + cr), cr * (91881 - 65536));
        green[i] = add_chroma((int16_t)(luma - cr), cb * -22554 + cr * (65536 - 46802));
        blue[i] = add_chroma((int16_t)(luma + 2 * cb), cb * (116130 - 2 * 65536));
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
