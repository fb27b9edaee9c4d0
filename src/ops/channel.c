#include "ops/channel.h"

#include "ops/build.h"

static hr_status expect_channels(const hr_type *x, hr_error *err) {
    if (x->shape.rank >= 2) return hr_expect_float("the input", x, HR_ANY_RANK, err);
    return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected [batch, channels, ...]",
                   hr_type_format(x).text);
}

hr_status hr_expect_bias(const hr_type *bias, const hr_type *x, hr_error *err) {
    HR_TRY(hr_expect_float("the bias", bias, 1, err));
    if (bias->shape.dims[0] == x->shape.dims[1]) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the bias %s does not match axis 1 of %s",
                   hr_shape_format(&bias->shape).text, hr_shape_format(&x->shape).text);
}

static hr_status infer_bias_add(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    HR_TRY(expect_channels(in[0], err));
    *out = *in[0];
    return hr_expect_bias(in[1], in[0], err);
}

static hr_status infer_channel_sum(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    (void)params;
    HR_TRY(expect_channels(in[0], err));
    *out = (hr_type){in[0]->dtype, {1, {in[0]->shape.dims[1]}}};
    return HR_OK;
}

static hr_ref bias_add_gradient(const hr_backward *use, size_t input) {
    hr_ref dy = use->out_gradient[0];
    return input == 0 ? dy : HR_APPLY(use->builder, &hr_op_channel_sum, NULL, dy);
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
};

hr_op_family hr_channel_ops = {&hr_op_bias_add, &hr_op_channel_sum, NULL};
