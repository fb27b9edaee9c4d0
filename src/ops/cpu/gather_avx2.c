#include "ops/cpu/gather.h"

#include <immintrin.h>

/* Enough sums to hide the latency of a multiply-add, and few enough to stay in registers. */
enum { WIDE_ROWS = 6, NARROW_ROWS = 9 };

#define UNROLLED _Pragma("GCC unroll 16")

HR_ALWAYS_INLINE void multiply_tile(const hr_gather_product *restrict p, size_t first_row, size_t column,
                                    size_t rows, size_t vectors) {
    const float *a[NARROW_ROWS];
    __m256 sums[NARROW_ROWS][2];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        /* Rows past the end repeat the last one, and are not stored. */
        a[i] = p->a + p->a_rows[HR_MIN(first_row + i, p->rows - 1)];
        sums[i][0] = sums[i][1] = _mm256_setzero_ps();
    }
    const float *b = p->b + column;
    for (size_t j = 0; j < p->steps; j++, b += p->width) {
        size_t step = p->a_steps[j];
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            __m256 factor = _mm256_set1_ps(a[i][step]);
            for (size_t v = 0; v < vectors; v++)
                sums[i][v] = _mm256_fmadd_ps(factor, _mm256_loadu_ps(b + 8 * v), sums[i][v]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        if (first_row + i >= p->rows) return;
        float *out = p->out + p->out_rows[first_row + i] + column;
        const float *start = p->start ? p->start + column : out;
        for (size_t v = 0; v < vectors; v++)
            _mm256_storeu_ps(out + 8 * v, _mm256_add_ps(_mm256_loadu_ps(start + 8 * v), sums[i][v]));
    }
}

/* Inlined, a tile would share its registers with the loops around it, and reload its rows at every step. */
__attribute__((noinline)) static void wide_tile(const hr_gather_product *p, size_t row, size_t column) {
    multiply_tile(p, row, column, WIDE_ROWS, 2);
}

__attribute__((noinline)) static void narrow_tile(const hr_gather_product *p, size_t row, size_t column) {
    multiply_tile(p, row, column, NARROW_ROWS, 1);
}

void hr_gather_product_avx2(const hr_gather_product *product) {
    size_t column = 0;
    for (; column + 16 <= product->width; column += 16)
        for (size_t row = 0; row < product->rows; row += WIDE_ROWS) wide_tile(product, row, column);
    if (column < product->width)
        for (size_t row = 0; row < product->rows; row += NARROW_ROWS) narrow_tile(product, row, column);
}
