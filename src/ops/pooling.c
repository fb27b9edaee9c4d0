#include "ops/pooling.h"

#include "ops/build.h"

hr_window hr_pool2d_window(const hr_pool2d_params *params, const hr_shape *x) {
    return hr_window_over(x, params->size, params->stride.count ? params->stride : params->size,
                          params->padding);
}

static hr_status infer_pool(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_float("the input", in[0], 4, err));
    hr_window window = hr_pool2d_window(params, &in[0]->shape);
    if (window.y.padding >= window.y.size || window.x.padding >= window.x.size)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"padding\" must be less than \"size\", or a window would be empty");
    return hr_window_output(&window, in[0], in[0]->shape.dims[1], out, err);
}

static hr_status infer_pool_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_type y;
    HR_TRY(infer_pool(params, in, &y, err));
    *out = *in[0];
    return hr_expect_type("the gradient", in[1], &y, err);
}

static hr_ref max_pool_gradient(const hr_backward *use, size_t input) {
    return HR_APPLY(use->builder, &hr_op_max_pool2d_grad, use->params, use->in[input], use->out_gradient[0]);
}

const hr_param hr_pool2d_param_list[] = {
    {HR_WINDOW_PARAM(hr_pool2d_params, size, 1), .doc = "The side of the window, or [height, width]."},
    {HR_WINDOW_PARAM(hr_pool2d_params, stride, 1), .fallback = "null",
     .doc = "The step between windows; by default their size."},
    {HR_WINDOW_PARAM(hr_pool2d_params, padding, 0), .fallback = "0",
     .doc = "How far a window may reach past each side."},
};

const hr_op hr_op_max_pool2d = {
    {"max_pool2d", "The largest value of each window.", HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x",
    .infer = infer_pool,
    .gradient = max_pool_gradient,
};

const hr_op hr_op_max_pool2d_grad = {
    {"max_pool2d_grad", "The gradient of max_pool2d.", HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    .inputs = "x dy",
    .is_internal = true,
    .infer = infer_pool_grad,
};

hr_op_family hr_pooling_ops = {&hr_op_max_pool2d, &hr_op_max_pool2d_grad, NULL};
