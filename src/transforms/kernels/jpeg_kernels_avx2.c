#include "transforms/kernels/jpeg_kernels.h"
#include "transforms/kernels/jpeg_portable.h"

#include <immintrin.h>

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
        out[i] = _mm256_inserti128_si256(upper[i], _mm256_castsi256_si128(lower[i]), 1);
        out[i + 2] = _mm256_permute2x128_si256(upper[i], lower[i], 0x31);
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

/* All the first passes, then all the second: each is short enough for several blocks to overlap in the core.
 */
static void idct(const hr_block_run *given) {
    const hr_block_run run = *given;
    __m256i halfway[HR_UNIT_BLOCKS][4];
    for (int i = 0; i < run.count; i++) {
        __m256i *block = (__m256i *)(run.coefficients + i * run.block_step), pairs[4], rows[4];
        for (int k = 0; k < 4; k++) {
            pairs[k] = _mm256_mullo_epi16(block[k], _mm256_loadu_si256((const __m256i *)run.quantiser + k));
            block[k] = _mm256_setzero_si256();
        }
        transform_lines(rows, pairs, HR_IDCT_FIRST_SHIFT);
        transpose_pairs(halfway[i], rows);
    }
    for (int i = 0; i < run.count; i++) {
        __m256i columns[4];
        transform_lines(columns, halfway[i], HR_IDCT_SECOND_SHIFT);
        store_block(run.out + i * run.out_step, run.stride, columns);
    }
}

void hr_jpeg_kernels_use_avx2(hr_jpeg_kernels *kernels) {
    use_portable_kernels(kernels);
    kernels->unstuff = unstuff;
    kernels->idct = idct;
}
