/* The IDCT of two blocks at once, one in each half of a vector. */
#include "transforms/kernels/jpeg_kernels.h"

#include <immintrin.h>

/* Both hold lines 0 and 1 of the slots, then lines 2 and 3. */
typedef struct {
    __m512i zigzag[2], quantiser[2];
} slot_tables;

HR_ALWAYS_INLINE slot_tables load_slot_tables(const int16_t *quantiser) {
    slot_tables tables;
    for (int i = 0; i < 2; i++) {
        tables.zigzag[i] =
            _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)(hr_zigzag_of_slot + 32 * i)));
        tables.quantiser[i] = _mm512_loadu_si512(quantiser + 32 * i);
    }
    return tables;
}

HR_ALWAYS_INLINE __m512i dequantise_two_lines(const int16_t *block, const slot_tables *tables, int which) {
    __m512i slots = _mm512_permutex2var_epi16(_mm512_loadu_si512(block), tables->zigzag[which],
                                              _mm512_loadu_si512(block + 32));
    return _mm512_mullo_epi16(slots, tables->quantiser[which]);
}

HR_ALWAYS_INLINE void dequantise(__m512i lines[4], const int16_t *first, const int16_t *second,
                                 const slot_tables *tables) {
    enum { LOW_HALVES = 0x44, HIGH_HALVES = 0xEE };
    for (int i = 0; i < 2; i++) {
        __m512i of_first = dequantise_two_lines(first, tables, i);
        __m512i of_second = dequantise_two_lines(second, tables, i);
        lines[2 * i] = _mm512_shuffle_i32x4(of_first, of_second, LOW_HALVES);
        lines[2 * i + 1] = _mm512_shuffle_i32x4(of_first, of_second, HIGH_HALVES);
    }
}

HR_ALWAYS_INLINE void clear_block(int16_t *block) {
    _mm512_storeu_si512(block, _mm512_setzero_si512());
    _mm512_storeu_si512(block + 32, _mm512_setzero_si512());
}

HR_ALWAYS_INLINE __m512i times(__m512i pairs, const int16_t *factors) {
    return _mm512_madd_epi16(
        pairs, _mm512_set1_epi32((int32_t)((uint16_t)factors[0] | (uint32_t)(uint16_t)factors[1] << 16)));
}

/* Eight lines of each block. `in` holds inputs (0, 4), (2, 6), (1, 3) and (5, 7) of each line; out[i] gets
 * outputs i of lines 0-3, i + 4 of lines 0-3, i of lines 4-7, and i + 4 of lines 4-7. */
HR_ALWAYS_INLINE void transform_lines(__m512i out[4], const __m512i in[4], unsigned shift) {
    const __m512i half = _mm512_set1_epi32(1 << (shift - 1));
    __m512i even[4], wide[8];
    for (int i = 0; i < 2; i++) {
        __m512i outer = _mm512_add_epi32(times(in[0], hr_idct_even[i]), half);
        __m512i inner = times(in[1], hr_idct_even[i] + 2);
        even[i] = _mm512_add_epi32(outer, inner);
        even[3 - i] = _mm512_sub_epi32(outer, inner);
    }
    for (int i = 0; i < 4; i++) {
        __m512i odd = _mm512_add_epi32(times(in[2], hr_idct_odd[i]), times(in[3], hr_idct_odd[i] + 2));
        wide[i] = _mm512_srai_epi32(_mm512_add_epi32(even[i], odd), shift);
        wide[7 - i] = _mm512_srai_epi32(_mm512_sub_epi32(even[i], odd), shift);
    }
    for (int i = 0; i < 4; i++) out[i] = _mm512_packs_epi32(wide[i], wide[i + 4]);
}

/* From pairs of columns within each row, to each pair of columns across the rows. The even elements of `in`
 * hold columns (0, 4) and (2, 6), and the odd ones (1, 3) and (5, 7). */
HR_ALWAYS_INLINE void transpose_pairs(__m512i out[4], const __m512i in[4]) {
    const __m512i evens = _mm512_setr_epi32(0, 16, 2, 18, 4, 20, 6, 22, 8, 24, 10, 26, 12, 28, 14, 30);
    const __m512i first_pair = _mm512_setr_epi64(0, 8, 1, 9, 4, 12, 5, 13);
    const __m512i second_pair = _mm512_setr_epi64(2, 10, 3, 11, 6, 14, 7, 15);
    for (int parity = 0; parity < 2; parity++) {
        __m512i wanted = _mm512_add_epi32(evens, _mm512_set1_epi32(parity));
        __m512i rows_0145 = _mm512_permutex2var_epi32(in[0], wanted, in[1]);
        __m512i rows_2367 = _mm512_permutex2var_epi32(in[2], wanted, in[3]);
        out[2 * parity] = _mm512_permutex2var_epi64(rows_0145, first_pair, rows_2367);
        out[2 * parity + 1] = _mm512_permutex2var_epi64(rows_0145, second_pair, rows_2367);
    }
}

HR_ALWAYS_INLINE void store_two_rows(uint8_t *out, size_t stride, __m128i rows) {
    _mm_storel_epi64((__m128i *)out, rows);
    _mm_storeh_pi((__m64 *)(out + stride), _mm_castsi128_ps(rows));
}

/* Rows 0, 1, 4 and 5 of both blocks, counted from `first` and `second`. */
HR_ALWAYS_INLINE void store_four_rows(uint8_t *first, uint8_t *second, size_t stride, __m512i centred) {
    __m512i rows = _mm512_xor_si512(centred, _mm512_set1_epi8(-128));
    store_two_rows(first, stride, _mm512_castsi512_si128(rows));
    store_two_rows(first + 4 * stride, stride, _mm512_extracti32x4_epi32(rows, 1));
    store_two_rows(second, stride, _mm512_extracti32x4_epi32(rows, 2));
    store_two_rows(second + 4 * stride, stride, _mm512_extracti32x4_epi32(rows, 3));
}

HR_ALWAYS_INLINE void store_blocks(uint8_t *first, uint8_t *second, size_t stride, const __m512i columns[4]) {
    const __m512i by_row =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15));
    __m512i columns_0145 = _mm512_shuffle_epi8(_mm512_packs_epi16(columns[0], columns[1]), by_row);
    __m512i columns_2367 = _mm512_shuffle_epi8(_mm512_packs_epi16(columns[2], columns[3]), by_row);
    store_four_rows(first, second, stride, _mm512_unpacklo_epi16(columns_0145, columns_2367));
    store_four_rows(first + 2 * stride, second + 2 * stride, stride,
                    _mm512_unpackhi_epi16(columns_0145, columns_2367));
}

/* The last block of an odd count is its own partner. */
HR_ALWAYS_INLINE int partner_of(int block, int count) {
    return HR_MIN(block + 1, count - 1);
}

/* Each pass is done for all the blocks before the next: it is then short enough for several to overlap in the
 * core. */
static void idct(const hr_block_run *given) {
    const hr_block_run run = *given;
    const slot_tables tables = load_slot_tables(run.quantiser);
    __m512i halfway[HR_CEIL_DIV(HR_UNIT_BLOCKS, 2)][4];
    for (int i = 0; i < run.count; i += 2) {
        int16_t *first = run.coefficients + i * run.block_step;
        int16_t *second = run.coefficients + partner_of(i, run.count) * run.block_step;
        __m512i lines[4], rows[4];
        dequantise(lines, first, second, &tables);
        clear_block(first);
        clear_block(second);
        transform_lines(rows, lines, HR_IDCT_FIRST_SHIFT);
        transpose_pairs(halfway[i / 2], rows);
    }
    for (int i = 0; i < run.count; i += 2) {
        __m512i columns[4];
        transform_lines(columns, halfway[i / 2], HR_IDCT_SECOND_SHIFT);
        store_blocks(run.out + i * run.out_step, run.out + partner_of(i, run.count) * run.out_step,
                     run.stride, columns);
    }
}

/* Goes over the AVX2 table. */
void hr_jpeg_kernels_use_avx512(hr_jpeg_kernels *kernels) {
    kernels->idct = idct;
}
