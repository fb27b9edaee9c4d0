/* Passes make these from operators whose inputs were checked, so the shape rules here only give the types. */
#include "ops/channels_last.h"

const hr_op *hr_convolution_op_last(const hr_op *op) {
    if (op == &hr_op_conv2d) return &hr_op_conv2d_last;
    return op == &hr_op_conv2d_input_grad ? &hr_op_conv2d_input_grad_last : &hr_op_conv2d_weight_grad_last;
}

hr_convolution hr_convolution_of_last(const hr_op *op, const hr_conv2d_params *params, const hr_shape *first,
                                      const hr_shape *second) {
    hr_shape pictures = hr_shape_channels_first(first);
    if (op == &hr_op_conv2d_last) return hr_convolution_of(&hr_op_conv2d, params, &pictures, second);
    if (op == &hr_op_conv2d_input_grad_last)
        return hr_convolution_of(&hr_op_conv2d_input_grad, params, &pictures, second);
    hr_shape dy = hr_shape_channels_first(second);
    return hr_convolution_of(&hr_op_conv2d_weight_grad, params, &pictures, &dy);
}

bool hr_convolution_prefers_last(const hr_convolution *c) {
    if (c->batch == 0 || c->channels == 0 || c->filters == 0) return false;
    if (c->groups > 1 || c->window.y.dilation > 1 || c->window.x.dilation > 1) return true;
    return c->filters > 16 || c->channels >= 16;
}

static hr_type pictures_like(const hr_type *like, int64_t height, int64_t width, int64_t channels) {
    return (hr_type){like->dtype, {4, {like->shape.dims[0], height, width, channels}}};
}

static hr_type one_a_channel(hr_dtype dtype, const hr_type *x) {
    return (hr_type){dtype, {1, {x->shape.dims[3]}}};
}

#define SHAPE_RULE(name)                                                                                     \
    static void types_of_##name(const void *params, const hr_type *const *in, hr_type *out);                 \
    static hr_status infer_##name(const void *params, const hr_type *const *in, hr_type *out,                \
                                  hr_error *err) {                                                           \
        HR_TRY(hr_expect_float("the input", in[0], 4, err));                                                 \
        types_of_##name(params, in, out);                                                                    \
        return HR_OK;                                                                                        \
    }                                                                                                        \
    static void types_of_##name(__attribute__((unused)) const void *params, const hr_type *const *in,        \
                                hr_type *out)

SHAPE_RULE(conv2d_last) {
    hr_convolution c = hr_convolution_of_last(&hr_op_conv2d_last, params, &in[0]->shape, &in[1]->shape);
    *out = pictures_like(in[0], c.window.y.output, c.window.x.output, (int64_t)c.filters);
}

SHAPE_RULE(conv2d_input_grad_last) {
    hr_convolution c =
        hr_convolution_of_last(&hr_op_conv2d_input_grad_last, params, &in[0]->shape, &in[1]->shape);
    *out = pictures_like(in[0], c.window.y.input, c.window.x.input, (int64_t)c.channels);
}

SHAPE_RULE(conv2d_weight_grad_last) {
    hr_convolution c =
        hr_convolution_of_last(&hr_op_conv2d_weight_grad_last, params, &in[0]->shape, &in[1]->shape);
    hr_shape weight = {
        4, {(int64_t)c.filters, (int64_t)(c.channels / c.groups), c.window.y.size, c.window.x.size}};
    *out = (hr_type){in[0]->dtype, weight};
}

SHAPE_RULE(channel_sum_last) {
    *out = one_a_channel(in[0]->dtype, in[0]);
}

SHAPE_RULE(moments_last) {
    out[0] = out[1] = one_a_channel(HR_F32, in[0]);
}

SHAPE_RULE(normalize_last) {
    *out = *in[0];
}

SHAPE_RULE(batch_norm_grad_last) {
    out[0] = *in[0];
    out[1] = out[2] = *in[2];
}

SHAPE_RULE(avg_pool2d_last) {
    hr_window window = hr_pool2d_window(params, (hr_int_list){&in[0]->shape.dims[1], 2});
    *out = pictures_like(in[0], window.y.output, window.x.output, in[0]->shape.dims[3]);
}

SHAPE_RULE(avg_pool2d_grad_last) {
    hr_int_list sides = ((const hr_pool2d_params *)params)->input_size;
    *out = pictures_like(in[0], hr_height_of(sides), hr_width_of(sides), in[0]->shape.dims[3]);
}

SHAPE_RULE(max_pool2d_last) {
    types_of_avg_pool2d_last(params, in, out);
    out[1] = (hr_type){HR_U8, out[0].shape};
}

SHAPE_RULE(max_pool2d_grad_last) {
    types_of_avg_pool2d_grad_last(params, in, out);
}

static hr_status infer_norm_coefficients(const void *params, const hr_type *const *in, hr_type *out,
                                         hr_error *err) {
    (void)params;
    *out = (hr_type){HR_F32, {2, {2, in[0]->shape.dims[0]}}};
    return hr_expect_float("the weight", in[0], 1, err);
}

static const char *const clamps[] = {"none", "relu", "relu6", NULL};

#define ACTIVATION_PARAM(owner) HR_PARAM(owner, activation, CHOICE), .choices = clamps, .fallback = "\"none\""

/* clang-format off */
#define INPUT_NORM_PARAMS(owner) \
    {HR_PARAM(owner, input_norm.is_on, BOOL), .fallback = "false"}, \
    {HR_PARAM(owner, input_norm.activation, CHOICE), .choices = clamps, .fallback = "\"none\""}
/* clang-format on */

static const hr_param convolution_params[] = {
    HR_CONVOLUTION_LAST_PARAMS,
    {HR_SIDES_PARAM(hr_conv2d_params, size), .fallback = "null"},
    {ACTIVATION_PARAM(hr_conv2d_last_params)},
    INPUT_NORM_PARAMS(hr_conv2d_last_params),
    {HR_PARAM(hr_conv2d_last_params, has_constant_weight, BOOL), .fallback = "false"},
};

static const hr_param norm_params[] = {
    {HR_PARAM(hr_batch_norm_params, epsilon, NUMBER), .fallback = "1e-5"},
    {ACTIVATION_PARAM(hr_norm_last_params)},
};

static const hr_param max_pool_params[] = {HR_POOL_LAST_PARAMS, INPUT_NORM_PARAMS(hr_max_pool2d_last_params)};

static const hr_param pool_params[] = {
    HR_POOL_LAST_PARAMS,
    {HR_PARAM(hr_pool2d_params, count_include_pad, BOOL), .fallback = "false"},
    {HR_SIDES_PARAM(hr_pool2d_params, input_size), .fallback = "null"},
};

#define NO_PARAMS .params = NULL
#define CONVOLUTION HR_PARAMS(hr_conv2d_last_params, convolution_params)
#define NORM HR_PARAMS(hr_norm_last_params, norm_params)
#define MAX_POOL HR_PARAMS(hr_max_pool2d_last_params, max_pool_params)
#define POOL HR_PARAMS(hr_pool2d_params, pool_params)

/* clang-format off */
#define EACH_OP(DO) \
    DO(conv2d_last, "x weight shift? scale? addend? coefficients?", 1, CONVOLUTION) \
    DO(conv2d_input_grad_last, "dy weight", 1, CONVOLUTION) \
    DO(conv2d_weight_grad_last, "x dy coefficients?", 1, CONVOLUTION) \
    DO(channel_sum_last, "x", 1, NO_PARAMS) \
    DO(moments_last, "x", 2, NO_PARAMS) \
    DO(normalize_last, "x weight bias mean variance addend?", 1, NORM) \
    DO(norm_coefficients, "weight bias mean variance", 1, NORM) \
    DO(batch_norm_grad_last, "x dy weight mean variance bias?", 3, NORM) \
    DO(max_pool2d_last, "x coefficients?", 2, MAX_POOL) \
    DO(max_pool2d_grad_last, "dy taps", 1, POOL) \
    DO(avg_pool2d_last, "x", 1, POOL) \
    DO(avg_pool2d_grad_last, "dy", 1, POOL)
/* clang-format on */

#define DEFINE(op, names, count, ...)                                                                        \
    const hr_op hr_op_##op = {{#op, "For pictures with their channels last.", __VA_ARGS__},                  \
                              .inputs = (names),                                                             \
                              .outputs = (count),                                                            \
                              .is_internal = true,                                                           \
                              .infer = infer_##op};
EACH_OP(DEFINE)

#define LIST(op, ...) &hr_op_##op,
hr_op_family hr_channels_last_ops = {EACH_OP(LIST) NULL};
