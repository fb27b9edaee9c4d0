#include "transforms/kernels/jpeg_kernels.h"

#include <immintrin.h>

HR_ALWAYS_INLINE void store_lead(int16_t *to, const hr_lane_entry *entry) {
    __m128i widened = _mm_cvtepi8_epi16(_mm_loadl_epi64((const __m128i *)entry));
    _mm_storel_epi64((__m128i *)to, _mm_and_si128(widened, _mm_setr_epi16(-1, -1, -1, 0, 0, 0, 0, 0)));
}

#include "transforms/kernels/jpeg_portable.h"

/* Copies 64 bytes, then keeps them up to the first FF. */
static size_t unstuff(uint8_t *out, const uint8_t *in, size_t size) {
    const __m256i marker = _mm256_set1_epi8(-1);
    size_t read = 0, written = 0;
    while (read + 64 < size) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(in + read));
        __m256i high = _mm256_loadu_si256((const __m256i *)(in + read + 32));
        _mm256_storeu_si256((__m256i *)(out + written), low);
        _mm256_storeu_si256((__m256i *)(out + written + 32), high);
        uint64_t found = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, marker)) |
                         (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, marker)) << 32;
        size_t kept = (size_t)__builtin_ctzll(found | (uint64_t)1 << 63) + 1;
        written += kept;
        read += kept + (found != 0);
    }
    return written + hr_unstuff_scalar(out + written, in + read, size - read);
}

HR_ALWAYS_INLINE __m256i times(__m256i pairs, const int16_t *factors) {
    return _mm256_madd_epi16(
        pairs, _mm256_set1_epi32((int32_t)((uint16_t)factors[0] | (uint32_t)(uint16_t)factors[1] << 16)));
}

/* Eight lines at once. `in` holds inputs (0, 4), (2, 6), (1, 3) and (5, 7) of each; out[i] gets outputs i of
 * lines 0-3, i + 4 of lines 0-3, i of lines 4-7, and i + 4 of lines 4-7. */
HR_ALWAYS_INLINE void transform_lines(__m256i out[4], const __m256i in[4], int shift) {
    const __m256i half = _mm256_set1_epi32(1 << (shift - 1));
    __m256i even[4], wide[8];
    for (int i = 0; i < 2; i++) {
        __m256i outer = _mm256_add_epi32(times(in[0], hr_idct_even[i]), half);
        __m256i inner = times(in[1], hr_idct_even[i] + 2);
        even[i] = _mm256_add_epi32(outer, inner);
        even[3 - i] = _mm256_sub_epi32(outer, inner);
    }
    for (int i = 0; i < 4; i++) {
        __m256i odd = _mm256_add_epi32(times(in[2], hr_idct_odd[i]), times(in[3], hr_idct_odd[i] + 2));
        wide[i] = _mm256_srai_epi32(_mm256_add_epi32(even[i], odd), shift);
        wide[7 - i] = _mm256_srai_epi32(_mm256_sub_epi32(even[i], odd), shift);
    }
    for (int i = 0; i < 4; i++) out[i] = _mm256_packs_epi32(wide[i], wide[i + 4]);
}

/* From pairs of columns within each row, to each pair of columns across the rows. */
HR_ALWAYS_INLINE void transpose_pairs(__m256i out[4], const __m256i in[4]) {
    __m256i upper_01 = _mm256_unpacklo_epi32(in[0], in[1]), upper_23 = _mm256_unpacklo_epi32(in[2], in[3]);
    __m256i lower_01 = _mm256_unpackhi_epi32(in[0], in[1]), lower_23 = _mm256_unpackhi_epi32(in[2], in[3]);
    __m256i upper[2] = {_mm256_unpacklo_epi64(upper_01, upper_23), _mm256_unpackhi_epi64(upper_01, upper_23)};
    __m256i lower[2] = {_mm256_unpacklo_epi64(lower_01, lower_23), _mm256_unpackhi_epi64(lower_01, lower_23)};
    for (int i = 0; i < 2; i++) {
        out[2 * i] = _mm256_inserti128_si256(upper[i], _mm256_castsi256_si128(lower[i]), 1);
        out[2 * i + 1] = _mm256_permute2x128_si256(upper[i], lower[i], 0x31);
    }
}

HR_ALWAYS_INLINE void store_two_rows(uint8_t *out, size_t stride, __m128i rows) {
    _mm_storel_epi64((__m128i *)out, rows);
    _mm_storeh_pi((__m64 *)(out + stride), _mm_castsi128_ps(rows));
}

HR_ALWAYS_INLINE void store_block(uint8_t *out, size_t stride, const __m256i columns[4]) {
    const __m256i by_row =
        _mm256_setr_epi8(0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15, /* both halves */
                         0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15);
    const __m256i level = _mm256_set1_epi8(-128);
    __m256i columns_0145 = _mm256_shuffle_epi8(_mm256_packs_epi16(columns[0], columns[1]), by_row);
    __m256i columns_2367 = _mm256_shuffle_epi8(_mm256_packs_epi16(columns[2], columns[3]), by_row);
    __m256i rows_0145 = _mm256_xor_si256(_mm256_unpacklo_epi16(columns_0145, columns_2367), level);
    __m256i rows_2367 = _mm256_xor_si256(_mm256_unpackhi_epi16(columns_0145, columns_2367), level);
    store_two_rows(out, stride, _mm256_castsi256_si128(rows_0145));
    store_two_rows(out + 2 * stride, stride, _mm256_castsi256_si128(rows_2367));
    store_two_rows(out + 4 * stride, stride, _mm256_extracti128_si256(rows_0145, 1));
    store_two_rows(out + 6 * stride, stride, _mm256_extracti128_si256(rows_2367, 1));
}

/* The shuffle control that fetches a slot from the eight coefficients at `source`, or zero if it is not
 * there. */
HR_ALWAYS_INLINE int16_t pick(int slot, int source) {
    int index = hr_zigzag_of_slot[slot] - source;
    return (int16_t)(index >= 0 && index < 8 ? index * 0x0202 + 0x0100 : -1);
}

#define PICK_4(slot, source)                                                                                 \
    pick(slot, source), pick((slot) + 1, source), pick((slot) + 2, source), pick((slot) + 3, source)

/* Adds to one line of slots what its low half finds at `low` and its high half at `high`, which one load must
 * give. */
HR_ALWAYS_INLINE __m256i gather(__m256i found, const int16_t *block, int line, int low, int high) {
    __m256i source = low == high
                         ? _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(block + low)))
                         : _mm256_loadu_si256((const __m256i *)(block + low));
    int slot = 16 * line;
    __m256i control = _mm256_setr_epi16(PICK_4(slot, low), PICK_4(slot + 4, low), PICK_4(slot + 8, high),
                                        PICK_4(slot + 12, high));
    return _mm256_or_si256(found, _mm256_shuffle_epi8(source, control));
}

/* The fewest loads that cover each line of slots, as the `low` and `high` of gather(). */
static const struct {
    int count, loads[5][2];
} line_sources[4] = {
    {5, {{0, 0}, {8, 8}, {13, 21}, {30, 38}, {39, 47}}},
    {5, {{1, 1}, {10, 10}, {18, 26}, {28, 36}, {46, 54}}},
    {5, {{0, 0}, {9, 17}, {22, 22}, {29, 37}, {46, 46}}},
    {4, {{18, 26}, {33, 41}, {42, 50}, {56, 56}}},
};

/* From zigzag order to slots, one line of every block, so that the shuffle controls stay in registers. */
HR_ALWAYS_INLINE void dequantise_line(__m256i (*out)[4], const hr_block_run *run, int line) {
    __m256i quantiser = _mm256_loadu_si256((const __m256i *)run->quantiser + line);
    for (int i = 0; i < run->count; i++) {
        const int16_t *block = run->coefficients + i * run->block_step;
        __m256i found = _mm256_setzero_si256();
#pragma GCC unroll 5
        for (int k = 0; k < line_sources[line].count; k++)
            found =
                gather(found, block, line, line_sources[line].loads[k][0], line_sources[line].loads[k][1]);
        out[i][line] = _mm256_mullo_epi16(found, quantiser);
    }
}

/* Each step is done for all the blocks before the next: it is then short enough for several to overlap in the
 * core. */
static void idct(const hr_block_run *given) {
    const hr_block_run run = *given;
    __m256i blocks[HR_UNIT_BLOCKS][4];
    dequantise_line(blocks, &run, 0);
    dequantise_line(blocks, &run, 1);
    dequantise_line(blocks, &run, 2);
    dequantise_line(blocks, &run, 3);
    for (int i = 0; i < run.count; i++) {
        __m256i *coefficients = (__m256i *)(run.coefficients + i * run.block_step), rows[4];
        for (int k = 0; k < 4; k++) _mm256_store_si256(coefficients + k, _mm256_setzero_si256());
        transform_lines(rows, blocks[i], HR_IDCT_FIRST_SHIFT);
        transpose_pairs(blocks[i], rows);
    }
    for (int i = 0; i < run.count; i++) {
        __m256i columns[4];
        transform_lines(columns, blocks[i], HR_IDCT_SECOND_SHIFT);
        store_block(run.out + i * run.out_step, run.stride, columns);
    }
}

void hr_jpeg_kernels_use_avx2(hr_jpeg_kernels *kernels) {
    use_portable_kernels(kernels);
    kernels->unstuff = unstuff;
    kernels->idct = idct;
}
