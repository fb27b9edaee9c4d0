#include "ops/arrays/quality.h"

#include "ops/arrays/slice.h"
#include "ops/convolution.h"
#include "ops/reduction.h"

#include <math.h>

static void expand_gradients(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (!hr_require_floats(use, 0, "the input", 4)) return;
    for (int axis = 2; axis < 4; axis++) {
        hr_grid grid = hr_whole_grid(&use->in_type[0].shape);
        int64_t pairs = grid.small.dims[axis] = HR_MAX(grid.large.dims[axis] - 1, 0);
        hr_ref next = hr_slice_axis(b, use->in[0], axis, grid.large.dims[axis] - pairs, pairs);
        out[axis - 2] = hr_embed(b, HR_OP(b, sub, next, hr_extract(b, use->in[0], &grid)), &grid, 0);
    }
}

const hr_op hr_op_image_gradients = {
    {.name = "image_gradients",
     .doc = "The pixel below minus each pixel, and the same to the right; 0 in the last row or column."},
    .inputs = "x",
    .outputs = 2,
    .expand = expand_gradients,
};

static bool check_pair(const hr_use *use) {
    return hr_require_floats(use, 0, "a", 4) && hr_require_like_first(use, 1, "b");
}

static hr_ref mean_of_each(hr_builder *b, hr_ref pictures) {
    return HR_APPLY(b, &hr_op_reduce_mean, (&(hr_reduce_params){.axis = {(const int64_t[]){1, 2, 3}, 3}}),
                    pictures);
}

static void expand_psnr(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (!check_pair(use)) return;
    hr_ref error = HR_OP(b, sub, hr_cast_to(b, use->in[0], HR_F32), hr_cast_to(b, use->in[1], HR_F32));
    hr_ref noise = hr_scale(b, HR_OP(b, log, mean_of_each(b, HR_OP(b, square, error))), -10 / log(10));
    double peak = 20 * log10(((const hr_quality_params *)use->params)->max_val);
    *out = hr_cast_to(b, hr_shift(b, noise, peak), use->in_type[0].dtype);
}

static double bell(const void *context, int64_t tap) {
    const hr_quality_params *p = context;
    double offset = ((double)tap - (double)(p->filter_size - 1) / 2) / p->filter_sigma;
    return exp(-offset * offset / 2);
}

/* The Gaussian mean of each whole window, one direction at a time. */
static hr_ref blur(hr_builder *b, hr_ref x, hr_ref taps) {
    if (x == HR_NO_REF) return x;
    const int64_t one = 1, none = 0, size = hr_type_of(b, taps).shape.dims[0];
    hr_shape shape = hr_type_of(b, x).shape;
    hr_conv2d_params params = {.stride = {&one, 1}, .padding = {&none, 1}};
    x = hr_replace_axes(b, x, 0, 2, &(hr_shape){2, {shape.dims[0] * shape.dims[1], 1}});
    x = HR_APPLY(b, &hr_op_conv2d, &params, x, hr_reshape(b, taps, &(hr_shape){4, {1, 1, size, 1}}));
    x = HR_APPLY(b, &hr_op_conv2d, &params, x, hr_reshape(b, taps, &(hr_shape){4, {1, 1, 1, size}}));
    return hr_replace_axes(b, x, 0, 2, &(hr_shape){2, {shape.dims[0], shape.dims[1]}});
}

/* (2 * product + constant) / (squares + constant), which is 1 where the two agree. */
static hr_ref likeness(hr_builder *b, hr_ref product, hr_ref squares, double root) {
    return HR_OP(b, div, hr_shift(b, hr_scale(b, product, 2), root * root),
                 hr_shift(b, squares, root * root));
}

static hr_ref add_squares(hr_builder *b, hr_ref x, hr_ref y) {
    return HR_OP(b, add, HR_OP(b, square, x), HR_OP(b, square, y));
}

static void expand_ssim(const hr_use *use, hr_ref *out) {
    const hr_quality_params *p = use->params;
    hr_builder *b = use->builder;
    if (!check_pair(use)) return;
    hr_ref taps = hr_tabulate(b, HR_F32, p->filter_size, bell, p);
    taps = HR_OP(b, div, taps, hr_reduce_all(b, &hr_op_reduce_sum, taps));
    hr_ref x = hr_cast_to(b, use->in[0], HR_F32), y = hr_cast_to(b, use->in[1], HR_F32);
    hr_ref x_mean = blur(b, x, taps), y_mean = blur(b, y, taps);
    hr_ref product = HR_OP(b, mul, x_mean, y_mean), squares = add_squares(b, x_mean, y_mean);
    hr_ref covariance = HR_OP(b, sub, blur(b, HR_OP(b, mul, x, y), taps), product);
    hr_ref variances = HR_OP(b, sub, blur(b, add_squares(b, x, y), taps), squares);
    hr_ref map = HR_OP(b, mul, likeness(b, product, squares, p->k1 * p->max_val),
                       likeness(b, covariance, variances, p->k2 * p->max_val));
    *out = hr_cast_to(b, mean_of_each(b, map), use->in_type[0].dtype);
}

static const hr_param params[] = {HR_PSNR_PARAMS, HR_WINDOW_OF_SSIM_PARAMS};

const hr_op hr_op_psnr = {
    {"psnr", "The peak signal-to-noise ratio of each pair of pictures, in decibels.", params, 1,
     .params_size = sizeof(hr_quality_params)},
    .inputs = "a b",
    .expand = expand_psnr,
};

const hr_op hr_op_ssim = {
    {"ssim", "The structural similarity of each pair of pictures, over all channels and whole windows.",
     HR_PARAMS(hr_quality_params, params)},
    .inputs = "a b",
    .expand = expand_ssim,
};

hr_op_family hr_quality_ops = {&hr_op_image_gradients, &hr_op_psnr, &hr_op_ssim, NULL};
