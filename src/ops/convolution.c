#include "ops/convolution.h"

#include "ops/build.h"

#include "ops/channel.h"

hr_window hr_conv2d_window(const hr_conv2d_params *params, const hr_shape *x, const hr_shape *weight) {
    return hr_window_over(x, (hr_int_list){&weight->dims[2], 2}, params->stride, params->padding);
}

static hr_status output_type(const void *params, const hr_type *x, const hr_type *weight, hr_type *out,
                             hr_error *err) {
    HR_TRY(hr_expect_float("the input", x, 4, err));
    HR_TRY(hr_expect_float("the weight", weight, 4, err));
    if (x->shape.dims[1] != weight->shape.dims[1])
        return hr_fail(err, HR_ERR_TYPE, "the input %s and the weight %s differ in their channels (axis 1)",
                       hr_shape_format(&x->shape).text, hr_shape_format(&weight->shape).text);
    hr_window window = hr_conv2d_window(params, &x->shape, &weight->shape);
    return hr_window_output(&window, x, weight->shape.dims[0], out, err);
}

static hr_status infer_conv2d(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(output_type(params, in[0], in[1], out, err));
    return in[2] ? hr_expect_bias(in[2], out, err) : HR_OK;
}

static hr_status check_backward(const void *params, const hr_type *const *in, hr_error *err) {
    hr_type y;
    HR_TRY(output_type(params, in[0], in[1], &y, err));
    return hr_expect_type("the gradient", in[2], &y, err);
}

static hr_status infer_input_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    *out = *in[0];
    return check_backward(params, in, err);
}

static hr_status infer_weight_grad(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    *out = *in[1];
    return check_backward(params, in, err);
}

static hr_ref conv2d_gradient(const hr_backward *use, size_t input) {
    hr_ref x = use->in[0], weight = use->in[1], dy = use->out_gradient[0];
    switch (input) {
    case 0: return HR_APPLY(use->builder, &hr_op_conv2d_input_grad, use->params, x, weight, dy);
    case 1: return HR_APPLY(use->builder, &hr_op_conv2d_weight_grad, use->params, x, weight, dy);
    default: return HR_APPLY(use->builder, &hr_op_channel_sum, NULL, dy);
    }
}

static const hr_param params[] = {
    {HR_WINDOW_PARAM(hr_conv2d_params, stride, 1), .fallback = "1", .doc = "The step between windows."},
    {HR_WINDOW_PARAM(hr_conv2d_params, padding, 0), .fallback = "0", .doc = "Zeros added on each side."},
};

const hr_op hr_op_conv2d = {
    {"conv2d", "Cross-correlates images with filters and adds a bias.", HR_PARAMS(hr_conv2d_params, params)},
    .inputs = "x weight bias?",
    .infer = infer_conv2d,
    .gradient = conv2d_gradient,
};

const hr_op hr_op_conv2d_input_grad = {
    {"conv2d_input_grad", "The gradient of conv2d's input.", HR_PARAMS(hr_conv2d_params, params)},
    .inputs = "x weight dy",
    .is_internal = true,
    .infer = infer_input_grad,
};

const hr_op hr_op_conv2d_weight_grad = {
    {"conv2d_weight_grad", "The gradient of conv2d's weight.", HR_PARAMS(hr_conv2d_params, params)},
    .inputs = "x weight dy",
    .is_internal = true,
    .infer = infer_weight_grad,
};

hr_op_family hr_convolution_ops = {&hr_op_conv2d, &hr_op_conv2d_input_grad, &hr_op_conv2d_weight_grad, NULL};
