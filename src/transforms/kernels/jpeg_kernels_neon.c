#include "transforms/kernels/jpeg_kernels.h"

#include "transforms/kernels/neon_transpose.h"

#include <arm_neon.h>

HR_ALWAYS_INLINE void store_lead(int16_t *to, const hr_lane_entry *entry) {
    int16x4_t widened = vget_low_s16(vmovl_s8(vld1_s8((const int8_t *)entry)));
    vst1_s16(to, vset_lane_s16(0, widened, HR_LEAD_SPAN));
}

#include "transforms/kernels/jpeg_portable.h"

/* Four set bits for each byte that is FF. */
HR_ALWAYS_INLINE uint64_t find_markers(uint8x16_t bytes) {
    uint16x8_t matches = vreinterpretq_u16_u8(vceqq_u8(bytes, vdupq_n_u8(0xFF)));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(matches, 4)), 0);
}

/* Copies 16 bytes, then keeps them up to the first FF. Few have one, so a branch beats waiting for the mask.
 */
static size_t unstuff(uint8_t *out, const uint8_t *in, size_t size) {
    size_t read = 0, written = 0;
    while (read + 16 < size) {
        uint8x16_t bytes = vld1q_u8(in + read);
        vst1q_u8(out + written, bytes);
        uint64_t found = find_markers(bytes);
        if (HR_UNLIKELY(found)) {
            size_t kept = (size_t)__builtin_ctzll(found) / 4 + 1;
            written += kept;
            read += kept + 1;
        } else {
            written += 16;
            read += 16;
        }
    }
    return written + hr_unstuff_scalar(out + written, in + read, size - read);
}

/* By row of the block, in the order 0, 4, 2, 6, 1, 3, 5, 7. Along each, the columns run as the slots' do. */
typedef struct {
    uint8x16_t bytes[8]; /* where the row's coefficients lie in a block */
    int16x8_t quantiser[8];
} row_tables;

HR_ALWAYS_INLINE void load_row_tables(row_tables *tables, const int16_t *quantiser) {
    for (int line = 0; line < 4; line++) {
        uint8x8x2_t positions = vld2_u8(hr_zigzag_of_slot + 16 * line);
        int16x8x2_t factors = vld2q_s16(quantiser + 16 * line);
        for (int i = 0; i < 2; i++) {
            uint16x8_t byte_pairs = vmlaq_n_u16(vdupq_n_u16(0x0100), vmovl_u8(positions.val[i]), 0x0202);
            tables->bytes[2 * line + i] = vreinterpretq_u8_u16(byte_pairs);
            tables->quantiser[2 * line + i] = factors.val[i];
        }
    }
}

/* A lookup reaches 64 bytes, which is half a block. The product is unsigned so that it may wrap. */
HR_ALWAYS_INLINE void dequantise(int16x8_t rows[8], const int16_t *block, const row_tables *tables) {
    uint8x16x4_t early = vld1q_u8_x4((const uint8_t *)block),
                 late = vld1q_u8_x4((const uint8_t *)(block + 32));
    for (int i = 0; i < 8; i++) {
        uint8x16_t found = vqtbl4q_u8(early, tables->bytes[i]);
        found = vqtbx4q_u8(found, late, vsubq_u8(tables->bytes[i], vdupq_n_u8(64)));
        uint16x8_t product =
            vmulq_u16(vreinterpretq_u16_u8(found), vreinterpretq_u16_s16(tables->quantiser[i]));
        rows[i] = vreinterpretq_s16_u16(product);
    }
}

HR_ALWAYS_INLINE int32x4_t add_two_products(int32x4_t sum, const int16x4_t in[2], const int16_t factors[2]) {
    return vmlal_n_s16(vmlal_n_s16(sum, in[0], factors[0]), in[1], factors[1]);
}

/* Four lines, before their shift. `in` is in the order 0, 4, 2, 6, 1, 3, 5, 7. The factors of an output add
 * up to less than 1 << 16 in size, so no sum overflows. */
HR_ALWAYS_INLINE void transform_four_lines(int32x4_t out[8], const int16x4_t in[8], int shift) {
    const int32x4_t zero = vdupq_n_s32(0), half = vdupq_n_s32(1 << (shift - 1));
    int32x4_t even[4];
    for (int i = 0; i < 2; i++) {
        int32x4_t outer = add_two_products(half, in, hr_idct_even[i]);
        int32x4_t inner = add_two_products(zero, in + 2, hr_idct_even[i] + 2);
        even[i] = vaddq_s32(outer, inner);
        even[3 - i] = vsubq_s32(outer, inner);
    }
    for (int i = 0; i < 4; i++) {
        int32x4_t odd = add_two_products(zero, in + 4, hr_idct_odd[i]);
        odd = add_two_products(odd, in + 6, hr_idct_odd[i] + 2);
        out[i] = vaddq_s32(even[i], odd);
        out[7 - i] = vsubq_s32(even[i], odd);
    }
}

HR_ALWAYS_INLINE void transform_lines(int32x4_t low[8], int32x4_t high[8], const int16x8_t in[8], int shift) {
    int16x4_t halves[8];
    for (int i = 0; i < 8; i++) halves[i] = vget_low_s16(in[i]);
    transform_four_lines(low, halves, shift);
    for (int i = 0; i < 8; i++) halves[i] = vget_high_s16(in[i]);
    transform_four_lines(high, halves, shift);
}

HR_ALWAYS_INLINE void transform_down(int16x8_t rows[8]) {
    int32x4_t low[8], high[8];
    transform_lines(low, high, rows, HR_IDCT_FIRST_SHIFT);
    for (int i = 0; i < 8; i++)
        rows[i] = vqshrn_high_n_s32(vqshrn_n_s32(low[i], HR_IDCT_FIRST_SHIFT), high[i], HR_IDCT_FIRST_SHIFT);
}

/* Takes the columns in the slots' order. A narrowing shift drops at most 16 bits; store_block() drops the
 * rest. */
HR_ALWAYS_INLINE void transform_across(int16x8_t columns[8]) {
    const int16x8_t inputs[8] = {columns[0], columns[1], columns[4], columns[5],
                                 columns[2], columns[3], columns[6], columns[7]};
    int32x4_t low[8], high[8];
    transform_lines(low, high, inputs, HR_IDCT_SECOND_SHIFT);
    for (int i = 0; i < 8; i++) columns[i] = vshrn_high_n_s32(vshrn_n_s32(low[i], 16), high[i], 16);
}

HR_ALWAYS_INLINE void store_block(uint8_t *out, size_t stride, const int16x8_t rows[8]) {
    for (size_t y = 0; y < 8; y++) {
        int8x8_t centred = vqshrn_n_s16(rows[y], HR_IDCT_SECOND_SHIFT - 16);
        vst1_u8(out + y * stride, veor_u8(vreinterpret_u8_s8(centred), vdup_n_u8(128)));
    }
}

static void idct(const hr_block_run *given) {
    const hr_block_run run = *given;
    row_tables tables;
    load_row_tables(&tables, run.quantiser);
    for (int i = 0; i < run.count; i++) {
        int16_t *block = run.coefficients + i * run.block_step;
        int16x8_t lines[8];
        dequantise(lines, block, &tables);
        memset(block, 0, 64 * sizeof *block);
        transform_down(lines);
        hr_transpose_8x8(lines);
        transform_across(lines);
        hr_transpose_8x8(lines);
        store_block(run.out + i * run.out_step, run.stride, lines);
    }
}

void hr_jpeg_kernels_use_neon(hr_jpeg_kernels *kernels) {
    use_portable_kernels(kernels);
    kernels->unstuff = unstuff;
    kernels->idct = idct;
}
