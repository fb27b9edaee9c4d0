/* The product of a matrix and one packed panel. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_PRODUCT_H
#define HR_OPS_CPU_PICTURES_ROUTINES_PRODUCT_H

#include "ops/cpu/pictures/routines/simd.h"

/* Twelve sums, two factors and a broadcast fill sixteen registers. */
enum { MOST_ROWS = 6 };

HR_ALWAYS_INLINE void put_sums(float *out, vec sums, bool adds, size_t left) {
    store_some(out, adds ? sums + load_some(out, left) : sums, left);
}

HR_ALWAYS_INLINE void multiply_rows(const hr_panel_product *restrict p, size_t first_row, size_t rows) {
    const size_t a_row = p->a_row, a_step = p->a_step, out_row = p->out_row, columns = p->columns;
    const float *a = p->a + first_row * a_row, *b = p->b, *end = b + p->depth * PANEL;
    float *out = p->out + first_row * out_row;
    vec low[MOST_ROWS], high[MOST_ROWS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        low[i] = high[i] = (vec){0};
        __builtin_prefetch(out + i * out_row, 1);
        if (PANEL > 16) __builtin_prefetch(out + i * out_row + LANES, 1);
    }
    _Pragma("GCC unroll 2") for (; b != end; a += a_step, b += PANEL) {
        vec b_low = load(b), b_high = load(b + LANES);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            vec factor = splat(a[i * a_row]);
            low[i] = madd(factor, b_low, low[i]);
            high[i] = madd(factor, b_high, high[i]);
        }
    }
    const bool adds = p->adds;
    if (columns == PANEL) {
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            put_sums(out + i * out_row, low[i], adds, LANES);
            put_sums(out + i * out_row + LANES, high[i], adds, LANES);
        }
        return;
    }
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        put_sums(out + i * out_row, low[i], adds, columns);
        if (columns > LANES) put_sums(out + i * out_row + LANES, high[i], adds, columns - LANES);
    }
}

#define DEFINE_ROWS(count)                                                                                   \
    __attribute__((noinline)) static void multiply_##count(const hr_panel_product *p, size_t first_row) {    \
        multiply_rows(p, first_row, count);                                                                  \
    }
DEFINE_ROWS(1)
DEFINE_ROWS(2)
DEFINE_ROWS(3)
DEFINE_ROWS(4)
DEFINE_ROWS(5)
DEFINE_ROWS(6)

static inline void multiply(const hr_panel_product *p) {
    static void (*const by_rows[])(const hr_panel_product *, size_t) = {
        NULL, multiply_1, multiply_2, multiply_3, multiply_4, multiply_5, multiply_6};
    size_t row = 0;
    for (; row + 2 * MOST_ROWS <= p->rows; row += MOST_ROWS) multiply_6(p, row);
    /* The rest in even shares, because few rows would wait for their own sums. */
    size_t left = p->rows - row, share = left > MOST_ROWS ? left / 2 : 0;
    if (share > 0) by_rows[share](p, row);
    if (left > 0) by_rows[left - share](p, row + share);
}

#endif
