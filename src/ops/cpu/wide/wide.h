/* The inner loops of matrix products and of the operators on sequences. They are written once, and compiled
 * for each width of vector; a width of 1 is the scalar twin. Widths differ in how they round. */
#ifndef HR_OPS_CPU_WIDE_WIDE_H
#define HR_OPS_CPU_WIDE_WIDE_H

#include "ops/backend.h"
#include "ops/cpu/sequences/dropout_hash.h"

/* Element (row, column) is data[row * row_stride + column * column_stride]. One of the strides is 1. */
typedef struct {
    const float *data;
    size_t row_stride, column_stride;
} hr_matrix;

static inline hr_matrix hr_matrix_from(hr_matrix matrix, size_t row, size_t column) {
    matrix.data += row * matrix.row_stride + column * matrix.column_stride;
    return matrix;
}

static inline hr_matrix hr_matrix_transposed(hr_matrix matrix) {
    return (hr_matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

/* A right factor as `multiply` reads it: panels of `panel_width` columns, each stored row by row. */
typedef struct {
    const float *data;
    size_t panel_stride;
} hr_panels;

/* `multiply` takes the rows of the left factor in strips of this many. */
enum { HR_STRIP_ROWS = 6, HR_WIDEST_PANEL = 32 };

/* out[rows, columns] = a[rows, depth] b[depth, columns] + addend + bias */
typedef struct {
    size_t rows, columns, depth;
    hr_matrix a;
    hr_panels b;
    float *out;
    size_t out_stride;
    const float *addend; /* NULL, or laid out like `out`, which it may be */
    const float *bias;   /* NULL, or one for each column */
} hr_panel_product;

/* The floats that `pack` writes at most, rounded so that what follows stays aligned. */
static inline size_t hr_packed_size(size_t depth, size_t columns) {
    return depth * HR_ROUND_UP(columns, HR_WIDEST_PANEL);
}

/* The softmax of x is exp(x - largest) / total. */
typedef struct {
    float largest, total;
} hr_softmax_terms;

/* At most HR_STRIP_ROWS, whose length is a multiple of half a panel's width. */
typedef struct {
    size_t count, length, stride;
} hr_score_rows;

typedef struct {
    size_t count;
    float epsilon;
    const float *weight, *bias; /* either may be NULL */
} hr_row_norm;

/* An element is kept if a hash of its position and of these two keys reaches the threshold. */
typedef struct {
    uint32_t keys[2], threshold;
    float scale;
} hr_dropout_draws;

/* In each, the result may be in the place of any input of its size. */
typedef struct {
    size_t panel_width;
    hr_panels (*pack)(float *room, hr_matrix b, size_t depth, size_t columns);
    void (*multiply)(const hr_panel_product *product);

    /* Either result may be NULL. */
    void (*gelu)(float *y, float *slope, const float *x, size_t count, bool approximate);

    /* `out` may be NULL. */
    hr_softmax_terms (*softmax)(float *out, const float *x, size_t count);
    /* That of scale * x, for a positive scale, in place. It is 0 past each row's count. */
    void (*softmax_strip)(float *x, const hr_score_rows *rows, const size_t *counts, float scale);
    /* Turns the gradient of its result `y` into that of x. */
    void (*softmax_strip_backward)(float *gradient, const float *y, const hr_score_rows *rows, float scale);

    void (*normalize)(float *out, const float *x, const hr_row_norm *norm);
    /* Adds to `sums` the gradients of the weight and then of the bias. */
    void (*normalize_backward)(float *dx, float *sums, const float *dy, const float *x,
                               const hr_row_norm *norm);

    void (*drop)(float *out, const float *x, size_t count, const hr_dropout_draws *draws, uint32_t first);

    /* One step of one sequence. The first activates `gates` and updates `c`, and the second updates `dc`. */
    void (*lstm_cell)(float *gates, float *c, float *h, size_t hidden);
    void (*lstm_cell_backward)(float *dgates, float *dc, const float *dh, const float *gates,
                               const float *starting_c, size_t hidden);
} hr_wide_kernels;

extern const hr_wide_kernels hr_wide_scalar, hr_wide_portable, hr_wide_avx2, hr_wide_avx512;

/* For a call on a CPU backend. */
const hr_wide_kernels *hr_wide_of(const hr_kernel_call *call);

#endif
