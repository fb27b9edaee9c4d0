/* The product of a matrix and one packed panel. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_PRODUCT_H
#define HR_OPS_CPU_PICTURES_ROUTINES_PRODUCT_H

#include "ops/cpu/pictures/routines/loops.h"

enum { MOST_ROWS = HR_PRODUCT_ROWS };

HR_ALWAYS_INLINE void put_row(float *out, vec low, vec high, bool adds, size_t columns) {
    store_some(out, adds ? low + load_some(out, columns) : low, columns);
    if (columns <= LANES) return;
    store_some(out + LANES, adds ? high + load_some(out + LANES, columns - LANES) : high, columns - LANES);
}

HR_ALWAYS_INLINE void put_rows(float *out, size_t out_row, size_t rows, const vec *low, const vec *high,
                               bool adds, size_t columns) {
    UNROLLED
    for (size_t i = 0; i < rows; i++, out += out_row) put_row(out, low[i], high[i], adds, columns);
}

/* `rows` at a time, from `first` up to `end`. */
HR_ALWAYS_INLINE void multiply_rows(const hr_panel_product *restrict p, size_t first, size_t end,
                                    size_t rows) {
    const size_t a_row = p->a_row, a_step = p->a_step, out_row = p->out_row;
    const float *b_end = p->b + p->depth * PANEL;
    for (size_t row = first; row < end; row += rows) {
        const float *a = p->a + row * a_row;
        float *out = p->out + row * out_row;
        vec low[MOST_ROWS], high[MOST_ROWS];
        fetch_ahead(p->ahead);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            low[i] = high[i] = (vec){0};
            for (size_t k = 0; k < PANEL; k += LINE_FLOATS) __builtin_prefetch(out + i * out_row + k, 1);
        }
        UNROLLED_TWICE
        for (const float *b = p->b; b != b_end; a += a_step, b += PANEL) {
            vec b_low = load(b), b_high = load(b + LANES);
            UNROLLED
            for (size_t i = 0; i < rows; i++) {
                vec factor = splat(a[i * a_row]);
                low[i] = madd(factor, b_low, low[i]);
                high[i] = madd(factor, b_high, high[i]);
            }
        }
        if (p->columns < PANEL)
            put_rows(out, out_row, rows, low, high, p->adds, p->columns);
        else if (p->adds)
            put_rows(out, out_row, rows, low, high, true, PANEL);
        else
            put_rows(out, out_row, rows, low, high, false, PANEL);
    }
}

HR_DEFINE_MULTIPLY(hr_panel_product)

#endif
