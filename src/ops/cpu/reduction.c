/* Folds [outer, length, inner] to [outer, inner]. The order of the terms depends on the shape alone. */
#include "ops/reduction.h"
#include "ops/cpu/cpu.h"

#include <math.h>

/* A tile is TILE columns side by side. A lone column is spread over LANES of them, and joined at the end.
 * Sums pass from float to double every RUN terms, which keeps long ones exact enough at the speed of floats.
 */
enum { TILE = 256, LANES = 32, RUN = 64 };

typedef struct {
    const hr_tensor *in, *out;
    hr_fold fold;
    double scale;
    size_t length, inner, tiles;
} folding;

static const double starts[] = {
    [HR_FOLD_SUM] = 0, [HR_FOLD_PRODUCT] = 1, [HR_FOLD_MAX] = -INFINITY, [HR_FOLD_MIN] = INFINITY};

static double combine(hr_fold fold, double a, double b) {
    switch (fold) {
    case HR_FOLD_SUM: return a + b;
    case HR_FOLD_PRODUCT: return a * b;
    case HR_FOLD_MAX: return a > b || isnan(a) ? a : b;
    default: return a < b || isnan(a) ? a : b;
    }
}

static void fold_row(hr_fold fold, float *restrict kept, const float *restrict row, size_t width) {
    if (fold == HR_FOLD_SUM)
        for (size_t i = 0; i < width; i++) kept[i] += row[i];
    else if (fold == HR_FOLD_PRODUCT)
        for (size_t i = 0; i < width; i++) kept[i] *= row[i];
    else if (fold == HR_FOLD_MAX)
        for (size_t i = 0; i < width; i++) kept[i] = (kept[i] > row[i]) | isnan(kept[i]) ? kept[i] : row[i];
    else
        for (size_t i = 0; i < width; i++) kept[i] = (kept[i] < row[i]) | isnan(kept[i]) ? kept[i] : row[i];
}

static void fold_rows(hr_fold fold, double *totals, const float *x, size_t rows, size_t stride,
                      size_t width) {
    for (size_t i = 0; i < width; i++) totals[i] = starts[fold];
    for (size_t first = 0; first < rows; first += RUN) {
        float kept[TILE];
        memcpy(kept, x + first * stride, width * sizeof *kept);
        for (size_t row = first + 1; row < HR_MIN(first + RUN, rows); row++)
            fold_row(fold, kept, x + row * stride, width);
        for (size_t i = 0; i < width; i++) totals[i] = combine(fold, totals[i], kept[i]);
    }
}

static double fold_column(hr_fold fold, const float *x, size_t length) {
    double totals[LANES], total = starts[fold];
    size_t rows = length / LANES;
    if (rows > 0) fold_rows(fold, totals, x, rows, LANES, LANES);
    for (size_t i = 0; rows > 0 && i < LANES; i++) total = combine(fold, total, totals[i]);
    for (size_t i = rows * LANES; i < length; i++) total = combine(fold, total, x[i]);
    return total;
}

static void fold_floats(const void *context, hr_piece piece) {
    const folding *f = context;
    for (size_t item = piece.begin; item < piece.end; item++) {
        size_t outer = item / f->tiles, first = item % f->tiles * TILE,
               width = HR_MIN(TILE, f->inner - first);
        const float *x = (const float *)f->in->data + (f->length ? outer * f->length * f->inner + first : 0);
        double totals[TILE];
        if (width == 1 && f->inner == 1)
            totals[0] = fold_column(f->fold, x, f->length);
        else
            fold_rows(f->fold, totals, x, f->length, f->inner, width);
        float *out = (float *)f->out->data + outer * f->inner + first;
        for (size_t i = 0; i < width; i++) out[i] = (float)(totals[i] * f->scale);
    }
}

static int64_t combine_integers(hr_fold fold, int64_t a, int64_t b) {
    switch (fold) {
    case HR_FOLD_SUM: return (int64_t)((uint64_t)a + (uint64_t)b);
    case HR_FOLD_PRODUCT: return (int64_t)((uint64_t)a * (uint64_t)b);
    case HR_FOLD_MAX: return HR_MAX(a, b);
    default: return HR_MIN(a, b);
    }
}

static void fold_integers(const void *context, hr_piece piece) {
    const folding *f = context;
    hr_tensor out = *f->out;
    for (size_t item = piece.begin; item < piece.end; item++) {
        size_t first = item / f->inner * f->length * f->inner + item % f->inner;
        int64_t total = f->fold == HR_FOLD_PRODUCT || f->fold == HR_FOLD_MIN; /* of nothing */
        if (f->length > 0) total = hr_tensor_integer(f->in, first);
        for (size_t i = 1; i < f->length; i++)
            total = combine_integers(f->fold, total, hr_tensor_integer(f->in, first + i * f->inner));
        if (out.dtype == HR_BOOL)
            ((uint8_t *)out.data)[item] = total != 0;
        else
            hr_tensor_set_integer(&out, item, total);
    }
}

static hr_status run(const hr_kernel_call *call) {
    const hr_fold_params *params = call->params;
    const hr_shape *shape = &call->in[0]->shape;
    folding f = {
        .in = call->in[0],
        .out = call->out[0],
        .fold = (hr_fold)params->fold,
        .scale = params->scale,
        .length = hr_shape_span(shape, (int)params->first, (int)params->end),
        .inner = hr_shape_span(shape, (int)params->end, shape->rank),
    };
    bool is_float = f.in->dtype == HR_F32;
    f.tiles = is_float ? HR_CEIL_DIV(f.inner, TILE) : f.inner;
    size_t item_size = HR_MAX(f.length * (is_float ? HR_MIN(f.inner, TILE) : 1), 1);
    hr_parallel_for(hr_cpu_of(call)->pool, hr_shape_span(shape, 0, (int)params->first) * f.tiles,
                    HR_CEIL_DIV(2 * HR_ELEMENTS_A_PIECE, item_size), is_float ? fold_floats : fold_integers,
                    &f);
    return HR_OK;
}

const hr_kernel hr_reduction_kernels[] = {
    {&hr_op_fold, .run = run},
    {0},
};
