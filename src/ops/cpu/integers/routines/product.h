/* Sums of products with one panel of filters, and their way back to 8 bits. */
#ifndef HR_OPS_CPU_INTEGERS_ROUTINES_PRODUCT_H
#define HR_OPS_CPU_INTEGERS_ROUTINES_PRODUCT_H

#include "ops/cpu/integers/routines/simd.h"

HR_ALWAYS_INLINE void multiply_strip(const hr_integer_product *p, const int16_t *a, const int16_t *b,
                                     uint32_t *out, const size_t *row_starts, size_t rows) {
    panel_sums sums[HR_PRODUCT_ROWS];
    const int16_t *starts[HR_PRODUCT_ROWS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        starts[i] = a + row_starts[i];
        sums[i] = (panel_sums){{0}, {0}};
        if (p->adds) sums[i] = (panel_sums){load_sums(out + i * PANEL), load_sums(out + i * PANEL + LANES)};
    }
    const size_t *run = p->run_starts, *runs_end = run + p->runs;
    do {
        size_t k = *run, end = k + 2 * p->pairs;
        do {
            panel_pairs weights = load_panel_pairs(b);
            UNROLLED
            for (size_t i = 0; i < rows; i++) add_panel_pairs(&sums[i], starts[i] + k, weights);
            b += (size_t)2 * PANEL;
            k += 2;
        } while (k != end);
    } while (++run != runs_end);
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        store_sums(out + i * PANEL, sums[i].low);
        store_sums(out + i * PANEL + LANES, sums[i].high);
    }
}

/* `rows` at a time, from `first` up to `end`. */
HR_ALWAYS_INLINE void multiply_rows(const hr_integer_product *product, size_t first, size_t end,
                                    size_t rows) {
    const hr_integer_product p = *product; /* which no store can change */
    for (size_t i = 0; i < p.count; i++)
        for (size_t row = first; row < end; row += rows)
            multiply_strip(&p, p.a + i * p.a_step, p.b + i * p.b_step, p.out + i * p.out_step + row * PANEL,
                           p.row_starts + row, rows);
}

HR_DEFINE_MULTIPLY(hr_integer_product)

/* Multiplying pairs by (weight, 0) and by (0, weight) keeps neighbouring channels apart. */
HR_ALWAYS_INLINE void depthwise_strip(const hr_integer_product *p, size_t row, size_t rows) {
    sum_vec even[HR_COLUMNS_AT_ONCE] = {0}, odd[HR_COLUMNS_AT_ONCE] = {0};
    for (size_t run = 0; run < p->runs; run++) {
        sum_vec weights = (sum_vec)load_shorts(p->b + run * PANEL);
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            short_vec x = load_shorts(p->a + p->row_starts[row + i] + p->run_starts[run]);
            even[i] = add_pairs(even[i], x, (short_vec)(weights & 0xFFFF));
            odd[i] = add_pairs(odd[i], x, (short_vec)(weights & 0xFFFF0000));
        }
    }
    uint32_t *restrict out = p->out + row * PANEL;
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        sum_vec halves[2];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            halves[0][lane] = (lane % 2 ? odd : even)[i][lane / 2];
            halves[1][lane] = (lane % 2 ? odd : even)[i][(LANES + lane) / 2];
        }
        store_sums(out + i * PANEL, halves[0]);
        store_sums(out + i * PANEL + LANES, halves[1]);
    }
}

static void depthwise(const hr_integer_product *product) {
    const hr_integer_product p = *product;
    size_t row = 0;
    for (; row + HR_COLUMNS_AT_ONCE <= p.rows; row += HR_COLUMNS_AT_ONCE)
        depthwise_strip(&p, row, HR_COLUMNS_AT_ONCE);
    for (; row < p.rows; row++) depthwise_strip(&p, row, 1);
}

/* An hr_integer_result, in registers. */
typedef struct {
    vec scale[2], shift[2], low, high;
    int_vec zero;
    void *out;
    size_t filters;
    bool gives_floats;
} panel_result;

HR_ALWAYS_INLINE panel_result panel_result_of(const hr_integer_result *r) {
    panel_result result = {{load_some(r->scale, r->filters)},
                           {load_some(r->shift, r->filters)},
                           splat(r->rounding.low),
                           splat(r->rounding.high),
                           r->rounding.zero + (int_vec){0},
                           r->out,
                           r->filters,
                           r->rounding.gives_floats};
    if (r->filters <= LANES) return result;
    result.scale[1] = load_some(r->scale + LANES, r->filters - LANES);
    result.shift[1] = load_some(r->shift + LANES, r->filters - LANES);
    return result;
}

/* Nearly every panel is whole and gives bytes, and saying so in a constant saves the tests. */
HR_ALWAYS_INLINE bool is_usual(const panel_result *r) {
    return r->filters == PANEL && !r->gives_floats;
}

HR_ALWAYS_INLINE void put_pixel(const panel_result *r, bool usual, size_t at, sum_vec low, sum_vec high) {
    vec values[] = {__builtin_convertvector((int_vec)low, vec), __builtin_convertvector((int_vec)high, vec)};
    UNROLLED
    for (int i = 0; i < 2; i++) values[i] = limit(values[i] * r->scale[i] + r->shift[i], r->low, r->high);
    if (!usual && r->gives_floats) {
        store_some((float *)r->out + at, values[0], r->filters);
        if (r->filters > LANES) store_some((float *)r->out + at + LANES, values[1], r->filters - LANES);
        return;
    }
    panel_bytes bytes =
        low_bytes((int_vec)(values[0] + HR_ROUNDER) + r->zero, (int_vec)(values[1] + HR_ROUNDER) + r->zero);
    memcpy((uint8_t *)r->out + at, &bytes, usual ? PANEL : r->filters);
}

HR_ALWAYS_INLINE void put_pixels(const panel_result *r, bool usual, const uint32_t *sums, size_t pixels,
                                 size_t step) {
    for (size_t i = 0; i < pixels; i++, sums += PANEL)
        put_pixel(r, usual, i * step, load_sums(sums), load_sums(sums + LANES));
}

static void requantize(const uint32_t *sums, size_t pixels, const hr_integer_result *result) {
    const panel_result r = panel_result_of(result);
    if (is_usual(&r))
        put_pixels(&r, true, sums, pixels, result->pixel_step);
    else
        put_pixels(&r, false, sums, pixels, result->pixel_step);
}

#endif
