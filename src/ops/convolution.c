/* A convolution and its two gradients are each linear in both inputs, and are one another's gradients. */
#include "ops/convolution.h"

#include "ops/build.h"
#include "ops/channel.h"

hr_convolution hr_convolution_of(const hr_op *op, const hr_conv2d_params *params, const hr_shape *first,
                                 const hr_shape *second) {
    bool gives_input = op == &hr_op_conv2d_input_grad, gives_weight = op == &hr_op_conv2d_weight_grad;
    size_t groups = HR_MAX(params->groups, 1);
    hr_window_rule rule = {gives_weight ? params->size : hr_sides_of(second), params->stride, params->padding,
                           .dilation = params->dilation};
    return (hr_convolution){
        .window = hr_window_over(gives_input ? params->size : hr_sides_of(first), rule),
        .batch = first->dims[0],
        .channels = gives_input ? second->dims[1] * groups : (size_t)first->dims[1],
        .filters = second->dims[gives_weight ? 1 : 0],
        .groups = groups,
    };
}

/* Gives the types of x, the weight and y, in that order. */
static hr_status find_types(const hr_op *op, const void *params, const hr_type *const *in, hr_type *types,
                            hr_error *err) {
    HR_TRY(hr_expect_float(op == &hr_op_conv2d_input_grad ? "the gradient" : "the input", in[0], 4, err));
    HR_TRY(hr_expect_float(op == &hr_op_conv2d_weight_grad ? "the gradient" : "the weight", in[1], 4, err));
    hr_convolution c = hr_convolution_of(op, params, &in[0]->shape, &in[1]->shape);
    if (c.channels % c.groups != 0 || c.filters % c.groups != 0)
        return hr_fail(err, HR_ERR_TYPE, "%zu channels and %zu filters do not both divide into %zu groups",
                       c.channels, c.filters, c.groups);
    const hr_slide *y = &c.window.y, *x = &c.window.x;
    int64_t filters = (int64_t)c.filters, channels = (int64_t)c.channels;
    types[0] = (hr_type){in[0]->dtype, {4, {(int64_t)c.batch, channels, y->input, x->input}}};
    types[1] = (hr_type){in[0]->dtype, {4, {filters, channels / (int64_t)c.groups, y->size, x->size}}};
    return hr_window_output(&c.window, &types[0], filters, &types[2], err);
}

static hr_status infer_conv2d(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_type types[3];
    HR_TRY(find_types(&hr_op_conv2d, params, in, types, err));
    if (in[1]->shape.dims[1] != types[1].shape.dims[1])
        return hr_fail(err, HR_ERR_TYPE, "the input %s and the weight %s differ in their channels (axis 1)%s",
                       hr_shape_format(&in[0]->shape).text, hr_shape_format(&in[1]->shape).text,
                       ((const hr_conv2d_params *)params)->groups > 1 ? " for each group" : "");
    *out = types[2];
    return in[2] ? hr_expect_by_channel("the bias", in[2], out, err) : HR_OK;
}

static hr_status infer_input_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    hr_type types[3];
    HR_TRY(find_types(&hr_op_conv2d_input_grad, params, in, types, err));
    *out = types[0];
    return hr_expect_type("the gradient", in[0], &types[2], err);
}

static hr_status infer_weight_grad(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    hr_type types[3];
    HR_TRY(find_types(&hr_op_conv2d_weight_grad, params, in, types, err));
    *out = types[1];
    types[2].dtype = in[1]->dtype;
    return hr_expect_type("the gradient", in[1], &types[2], err);
}

/* The gradient of `input`, as `op` of two tensors. */
static hr_ref sibling(const hr_backward *use, size_t input, const hr_op *op, hr_ref first, hr_ref second) {
    hr_conv2d_params params = *(const hr_conv2d_params *)use->params;
    params.size = op == &hr_op_conv2d ? (hr_int_list){0} : hr_sides_of(&use->in_type[input].shape);
    hr_ref result = HR_APPLY(use->builder, op, &params, first, second);
    return hr_cast_to(use->builder, result, use->in_type[input].dtype);
}

static hr_ref conv2d_gradient(const hr_backward *use, size_t input) {
    hr_ref x = use->in[0], weight = use->in[1], dy = use->out_gradient[0];
    if (input == 0) return sibling(use, input, &hr_op_conv2d_input_grad, dy, weight);
    if (input == 1) return sibling(use, input, &hr_op_conv2d_weight_grad, x, dy);
    return hr_cast_to(use->builder, HR_OP(use->builder, channel_sum, dy), use->in_type[2].dtype);
}

static hr_ref input_grad_gradient(const hr_backward *use, size_t input) {
    const hr_op *op = input == 0 ? &hr_op_conv2d : &hr_op_conv2d_weight_grad;
    return sibling(use, input, op, use->out_gradient[0], use->in[1 - input]);
}

static hr_ref weight_grad_gradient(const hr_backward *use, size_t input) {
    const hr_op *op = input == 0 ? &hr_op_conv2d_input_grad : &hr_op_conv2d;
    return sibling(use, input, op, use->in[1 - input], use->out_gradient[0]);
}

static hr_status find_transposed_side(int64_t (*side_of)(hr_int_list), const hr_use *use, int64_t *side,
                                      hr_error *err) {
    const hr_conv2d_params *p = use->params;
    int64_t extra = p->output_padding.count ? side_of(p->output_padding) : 0;
    int64_t dilation = p->dilation.count ? side_of(p->dilation) : 1;
    int64_t reach = (side_of(hr_sides_of(&use->in_type[1].shape)) - 1) * dilation + 1;
    int64_t travel = (side_of(hr_sides_of(&use->in_type[0].shape)) - 1) * side_of(p->stride);
    if (extra >= side_of(p->stride))
        return hr_fail(err, HR_ERR_INVALID, "\"output_padding\" must be less than \"stride\"");
    *side = travel + reach + extra - 2 * side_of(p->padding);
    if (*side > 0 && travel >= 0) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the input %s leaves no result once the padding is taken off",
                   hr_shape_format(&use->in_type[0].shape).text);
}

static hr_status find_transposed_sides(const hr_use *use, int64_t *sides, hr_error *err) {
    const hr_type *x = &use->in_type[0], *weight = &use->in_type[1];
    HR_TRY(hr_expect_float("the input", x, 4, err));
    HR_TRY(hr_expect_float("the weight", weight, 4, err));
    if (x->shape.dims[1] != weight->shape.dims[0])
        return hr_fail(err, HR_ERR_TYPE, "axis 1 of the input %s differs from axis 0 of the weight %s",
                       hr_shape_format(&x->shape).text, hr_shape_format(&weight->shape).text);
    HR_TRY(find_transposed_side(hr_height_of, use, &sides[0], err));
    return find_transposed_side(hr_width_of, use, &sides[1], err);
}

static void expand_transpose(const hr_use *use, hr_ref *out) {
    int64_t sides[2];
    hr_error cause;
    if (!hr_require(use->builder, find_transposed_sides(use, sides, &cause), &cause)) return;
    hr_conv2d_params params = *(const hr_conv2d_params *)use->params;
    params.output_padding = (hr_int_list){0};
    params.size = (hr_int_list){sides, 2};
    *out = HR_APPLY(use->builder, &hr_op_conv2d_input_grad, &params, use->in[0], use->in[1]);
    if (use->input_count > 2) *out = HR_OP(use->builder, bias_add, *out, use->in[2]);
}

/* clang-format off */
#define SHARED_PARAMS(padding_doc) \
    {HR_WINDOW_PARAM(hr_conv2d_params, stride, 1), .fallback = "1", .doc = "The step between windows."}, \
    {HR_WINDOW_PARAM(hr_conv2d_params, padding, 0), .fallback = "0", .doc = (padding_doc)}, \
    {HR_WINDOW_PARAM(hr_conv2d_params, dilation, 1), .fallback = "1", .doc = "The step between a filter's taps."}, \
    {HR_PARAM(hr_conv2d_params, groups, INT), .min = 1, .max = 1 << 20, .fallback = "1", \
     .doc = "Splits channels and filters into this many separate convolutions."}
/* clang-format on */

static const hr_param forward_params[] = {SHARED_PARAMS("Zeros added on each side.")};

static const hr_param transpose_params[] = {
    SHARED_PARAMS("What is taken off each side of the result."),
    {HR_WINDOW_PARAM(hr_conv2d_params, output_padding, 0), .fallback = "0",
     .doc = "What is added below and to the right of the result; less than the stride."},
};

static const hr_param gradient_params[] = {
    {HR_SIDES_PARAM(hr_conv2d_params, size), .doc = "The side of the result, or [height, width]."},
    SHARED_PARAMS("The zeros that conv2d added on each side."),
};

const hr_op hr_op_conv2d = {
    {"conv2d", "Cross-correlates images with [filters, channels / groups, height, width] and adds a bias.",
     HR_PARAMS(hr_conv2d_params, forward_params)},
    .inputs = "x weight bias?",
    .infer = infer_conv2d,
    .gradient = conv2d_gradient,
};

const hr_op hr_op_conv2d_transpose = {
    {"conv2d_transpose",
     "Spreads each pixel over a window. The weight is [channels, filters / groups, height, width], as in "
     "PyTorch.",
     HR_PARAMS(hr_conv2d_params, transpose_params)},
    .inputs = "x weight bias?",
    .expand = expand_transpose,
};

const hr_op hr_op_conv2d_input_grad = {
    {"conv2d_backprop_input", "The gradient of conv2d's input; depthwise with a group for each channel.",
     HR_PARAMS(hr_conv2d_params, gradient_params)},
    .inputs = "dy weight",
    .infer = infer_input_grad,
    .gradient = input_grad_gradient,
};

const hr_op hr_op_conv2d_weight_grad = {
    {"conv2d_backprop_filter", "The gradient of conv2d's weight; depthwise with a group for each channel.",
     HR_PARAMS(hr_conv2d_params, gradient_params)},
    .inputs = "x dy",
    .infer = infer_weight_grad,
    .gradient = weight_grad_gradient,
};

hr_op_family hr_convolution_ops = {&hr_op_conv2d, &hr_op_conv2d_transpose, &hr_op_conv2d_input_grad,
                                   &hr_op_conv2d_weight_grad, NULL};
