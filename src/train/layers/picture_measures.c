/* Layers without weights that measure pictures. */
#include "ops/arrays/concat.h"
#include "ops/arrays/slice.h"
#include "ops/convolution.h"
#include "ops/reduction.h"
#include "train/layers/layers.h"

#include <math.h>

/* Each pixel's next neighbour along `axis`, less the pixel; zero at the end. */
static hr_ref differences(const hr_layer_use *use, int axis) {
    hr_builder *b = use->builder;
    hr_grid inner = hr_whole_grid(&use->type.shape);
    int64_t length = inner.small.dims[axis] = HR_MAX(use->type.shape.dims[axis] - 1, 0);
    hr_ref next = hr_slice_axis(b, use->x, axis, 1, length);
    return hr_embed(b, HR_OP(b, sub, next, hr_extract(b, use->x, &inner)), &inner, 0);
}

static hr_ref build_image_gradients(const hr_layer_use *use) {
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    return hr_concat(use->builder, (const hr_ref[]){differences(use, 2), differences(use, 3)}, 2, 1);
}

const hr_layer hr_layer_image_gradients = {
    {.name = "image_gradients",
     .doc = "The step to the pixel below in each channel, and then, as further channels, to the one on the "
            "right. It is zero in the last row or column."},
    .build = build_image_gradients,
};

typedef struct {
    double max_val;
    const char *other;
    int64_t filter_size;
    double filter_sigma, k1, k2;
} comparison_params;

/* Both pictures, in float32. */
static bool get_pair(const hr_layer_use *use, hr_ref *x, hr_ref *y) {
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return false;
    hr_ref other = hr_trace_column(use->trace, ((const comparison_params *)use->params)->other);
    hr_type type = hr_type_of(use->builder, other);
    if (!hr_shape_equal(&type.shape, &use->type.shape))
        hr_refuse(use->builder, "the input is %s, but the other pictures are %s",
                  hr_type_format(&use->type).text, hr_type_format(&type).text);
    *x = hr_cast_to(use->builder, use->x, HR_F32);
    *y = hr_cast_to(use->builder, other, HR_F32);
    return use->trace->graph->status == HR_OK;
}

static hr_ref mean_of_each(hr_builder *b, hr_ref pictures) {
    hr_reduce_params over = {.axis = {(const int64_t[]){1, 2, 3}, 3}};
    return HR_APPLY(b, &hr_op_reduce_mean, &over, pictures);
}

static hr_ref build_psnr(const hr_layer_use *use) {
    const comparison_params *p = use->params;
    hr_builder *b = use->builder;
    hr_ref x, y;
    if (!get_pair(use, &x, &y)) return HR_NO_REF;
    hr_ref error = mean_of_each(b, HR_OP(b, square, HR_OP(b, sub, x, y)));
    return hr_shift(b, hr_scale(b, HR_OP(b, log, error), -10 / log(10)), 20 * log10(p->max_val));
}

static double bell(const comparison_params *p, int64_t tap) {
    double distance = ((double)tap - (double)(p->filter_size - 1) / 2) / p->filter_sigma;
    return exp(-distance * distance / 2);
}

static double gaussian_tap(const void *params, int64_t position) {
    const comparison_params *p = params;
    double sum = 0;
    for (int64_t tap = 0; tap < p->filter_size; tap++) sum += bell(p, tap);
    return bell(p, position / p->filter_size) * bell(p, position % p->filter_size) / (sum * sum);
}

static hr_ref blur(const hr_layer_use *use, hr_ref filters, hr_ref pictures) {
    hr_conv2d_params depthwise = {
        .stride = {&(int64_t){1}, 1}, .padding = {&(int64_t){0}, 1}, .groups = use->type.shape.dims[1]};
    return HR_APPLY(use->builder, &hr_op_conv2d, &depthwise, pictures, filters);
}

/* (2 product + c) / (squares + c), the form of both of SSIM's factors. */
static hr_ref likeness(hr_builder *b, hr_ref product, hr_ref squares, double root_of_c) {
    double c = root_of_c * root_of_c;
    return HR_OP(b, div, hr_shift(b, hr_scale(b, product, 2), c), hr_shift(b, squares, c));
}

static hr_ref add_squares(hr_builder *b, hr_ref x, hr_ref y) {
    return HR_OP(b, add, HR_OP(b, square, x), HR_OP(b, square, y));
}

static hr_ref build_ssim(const hr_layer_use *use) {
    const comparison_params *p = use->params;
    hr_builder *b = use->builder;
    hr_ref x, y;
    if (!get_pair(use, &x, &y)) return HR_NO_REF;
    int64_t side = p->filter_size;
    hr_ref filter =
        hr_reshape(b, hr_tabulate(b, HR_F32, side * side, gaussian_tap, p), &(hr_shape){2, {side, side}});
    hr_ref filters = hr_broadcast(b, filter, &(hr_shape){4, {use->type.shape.dims[1], 1, side, side}});
    hr_ref mean_x = blur(use, filters, x), mean_y = blur(use, filters, y);
    hr_ref product = HR_OP(b, mul, mean_x, mean_y), squares = add_squares(b, mean_x, mean_y);
    hr_ref covariance = HR_OP(b, sub, blur(use, filters, HR_OP(b, mul, x, y)), product);
    hr_ref variances = HR_OP(b, sub, blur(use, filters, add_squares(b, x, y)), squares);
    hr_ref luminance = likeness(b, product, squares, p->k1 * p->max_val);
    return mean_of_each(b, HR_OP(b, mul, luminance, likeness(b, covariance, variances, p->k2 * p->max_val)));
}

/* psnr has the first two. */
static const hr_param params[] = {
    {HR_PARAM(comparison_params, max_val, NUMBER), .fallback = "1", .min = 1e-9, .max = 1e9,
     .doc = "The range of the pixels."},
    {HR_PARAM(comparison_params, other, TEXT), .fallback = "\"other\"",
     .doc = "The column of the pictures to compare with."},
    {HR_PARAM(comparison_params, filter_size, INT), .fallback = "11", .min = 1, .max = 255,
     .doc = "The side of the Gaussian window."},
    {HR_PARAM(comparison_params, filter_sigma, NUMBER), .fallback = "1.5", .min = 0.1, .max = 1000,
     .doc = "Its standard deviation."},
    {HR_PARAM(comparison_params, k1, NUMBER), .fallback = "0.01", .max = 1, .doc = "Steadies dark windows."},
    {HR_PARAM(comparison_params, k2, NUMBER), .fallback = "0.03", .max = 1, .doc = "Steadies flat windows."},
};

const hr_layer hr_layer_psnr = {
    {"psnr", "The peak signal-to-noise ratio of each pair of pictures, in decibels.", params,
     .param_count = 2, .params_size = sizeof(comparison_params)},
    .build = build_psnr,
};

const hr_layer hr_layer_ssim = {
    {"ssim", "The structural similarity of each pair of pictures: its mean over channels and whole windows.",
     HR_PARAMS(comparison_params, params)},
    .build = build_ssim,
};
