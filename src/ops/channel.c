#include "ops/channel.h"

#include "ops/build.h"

hr_status hr_expect_channels(const hr_type *x, hr_error *err) {
    if (x->shape.rank >= 2) return hr_expect_float("the input", x, HR_ANY_RANK, err);
    return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected [batch, channels, ...]",
                   hr_type_format(x).text);
}

hr_status hr_expect_by_channel(const char *role, const hr_type *values, const hr_type *x, hr_error *err) {
    HR_TRY(hr_expect_float(role, values, 1, err));
    if (values->shape.dims[0] == x->shape.dims[1]) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s %s does not match axis 1 of %s", role,
                   hr_shape_format(&values->shape).text, hr_shape_format(&x->shape).text);
}

hr_ref hr_by_channel(hr_builder *builder, hr_ref values, const hr_type *x) {
    hr_shape shape = {.rank = x->shape.rank - 1};
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = axis == 0 ? x->shape.dims[1] : 1;
    return hr_reshape(builder, values, &shape);
}

static hr_status infer_bias_add(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    HR_TRY(hr_expect_channels(in[0], err));
    *out = *in[0];
    return hr_expect_by_channel("the bias", in[1], in[0], err);
}

static hr_status infer_channel_sum(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    (void)params;
    HR_TRY(hr_expect_channels(in[0], err));
    *out = (hr_type){in[0]->dtype, {1, {in[0]->shape.dims[1]}}};
    return HR_OK;
}

static hr_ref bias_add_gradient(const hr_backward *use, size_t input) {
    hr_ref dy = use->out_gradient[0];
    if (input == 0) return dy;
    return hr_cast_to(use->builder, HR_OP(use->builder, channel_sum, dy), use->in_type[1].dtype);
}

static hr_ref channel_sum_gradient(const hr_backward *use, size_t input) {
    const hr_type *x = &use->in_type[input];
    return hr_broadcast(use->builder, hr_by_channel(use->builder, use->out_gradient[0], x), &x->shape);
}

const hr_op hr_op_bias_add = {
    {.name = "bias_add", .doc = "Adds one value to each channel."},
    .inputs = "x bias",
    .infer = infer_bias_add,
    .gradient = bias_add_gradient,
};

const hr_op hr_op_channel_sum = {
    {.name = "channel_sum", .doc = "Sums over every axis but the second."},
    .inputs = "x",
    .is_internal = true,
    .infer = infer_channel_sum,
    .gradient = channel_sum_gradient,
};

hr_op_family hr_channel_ops = {&hr_op_bias_add, &hr_op_channel_sum, NULL};
