#include "ops/cpu/gather.h"

#include "core/cpu.h"
#include "ops/cpu/vector.h"

enum { TILE_ROWS = 4, TILE_VECTORS = HR_GATHER_LANES / 4 };

static void multiply_tile(const hr_gather_product *p, size_t first_row, size_t column) {
    const float *a[TILE_ROWS];
    hr_f32x4 sums[TILE_ROWS][TILE_VECTORS] = {0};
    /* Rows past the end repeat the last one, and are not stored. */
    for (size_t i = 0; i < TILE_ROWS; i++) a[i] = p->a + p->a_rows[HR_MIN(first_row + i, p->rows - 1)];
    for (size_t j = 0; j < p->steps; j++) {
        const float *b = p->b + j * p->width + column;
#pragma GCC unroll 4
        for (size_t i = 0; i < TILE_ROWS; i++)
            for (size_t v = 0; v < TILE_VECTORS; v++) sums[i][v] += a[i][p->a_steps[j]] * hr_load4(b + 4 * v);
    }
    for (size_t i = 0; i < TILE_ROWS && first_row + i < p->rows; i++) {
        float *out = p->out + p->out_rows[first_row + i] + column;
        const float *start = p->start ? p->start + column : out;
        for (size_t v = 0; v < TILE_VECTORS; v++)
            hr_store4(out + 4 * v, hr_load4(start + 4 * v) + sums[i][v]);
    }
}

static void gather_product_portable(const hr_gather_product *product) {
    for (size_t column = 0; column < product->width; column += HR_GATHER_LANES)
        for (size_t row = 0; row < product->rows; row += TILE_ROWS) multiply_tile(product, row, column);
}

hr_gather_fn hr_gather_product_for(unsigned cpu_flags) {
#ifdef __x86_64__
    if (cpu_flags & HR_CPU_AVX2) return hr_gather_product_avx2;
#endif
    (void)cpu_flags;
    return gather_product_portable;
}
