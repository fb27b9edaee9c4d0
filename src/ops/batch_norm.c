#include "ops/batch_norm.h"

#include "ops/build.h"
#include "ops/channel.h"

static hr_status infer_inference(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    static const char *const roles[] = {"the weight", "the bias", "the mean", "the variance"};
    (void)params;
    HR_TRY(hr_expect_channels(in[0], err));
    for (size_t i = 0; i < HR_COUNTOF(roles) && in[i + 1]; i++)
        HR_TRY(hr_expect_by_channel(roles[i], in[i + 1], in[0], err));
    *out = *in[0];
    return HR_OK;
}

static hr_status infer_training(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    out[1] = out[2] = *in[1];
    return infer_inference(params, in, out, err);
}

static hr_status infer_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_type("the gradient", in[1], in[0], err));
    return infer_training(params, (const hr_type *const[]){in[0], in[2], in[2], in[3], in[4]}, out, err);
}

/* The formulas below compute in float32, with the values of the channels broadcast over x. */

static hr_ref wide(hr_builder *b, hr_ref x) {
    return hr_cast_to(b, x, HR_F32);
}

static hr_ref spread(hr_builder *b, hr_ref values, const hr_type *x) {
    return hr_by_channel(b, wide(b, values), x);
}

static hr_ref centred(hr_builder *b, hr_ref x, hr_ref mean, const hr_type *type) {
    return HR_OP(b, sub, wide(b, x), spread(b, mean, type));
}

static double share_of_one(const hr_type *x) {
    return 1 / ((double)x->shape.dims[0] * (double)hr_shape_span(&x->shape, 2, x->shape.rank));
}

hr_ref hr_inverse_deviation(hr_builder *b, const hr_batch_norm_params *params, hr_ref variance) {
    return HR_OP(b, rsqrt, hr_shift(b, wide(b, variance), params->epsilon));
}

static void expand_inference(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    const hr_type *x = &use->in_type[0];
    hr_ref scale = HR_OP(b, mul, wide(b, use->in[1]), hr_inverse_deviation(b, use->params, use->in[4]));
    hr_ref scaled = HR_OP(b, mul, centred(b, use->in[0], use->in[3], x), spread(b, scale, x));
    *out = hr_cast_to(b, HR_OP(b, add, scaled, spread(b, use->in[2], x)), x->dtype);
}

static void expand_grad(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    const hr_type *x = &use->in_type[0];
    if (((const hr_batch_norm_params *)use->params)->rows != HR_OWN_ROWS)
        hr_refuse(b, "batch_norm over several ranks has no second derivative");
    hr_ref dy = wide(b, use->in[1]), inverse = hr_inverse_deviation(b, use->params, use->in[4]);
    hr_ref normal = HR_OP(b, mul, centred(b, use->in[0], use->in[3], x), spread(b, inverse, x));
    hr_ref dweight = HR_OP(b, channel_sum, HR_OP(b, mul, dy, normal)), dbias = HR_OP(b, channel_sum, dy);
    hr_ref shared = HR_OP(b, add, HR_OP(b, mul, normal, spread(b, dweight, x)), spread(b, dbias, x));
    hr_ref rest = HR_OP(b, sub, dy, hr_scale(b, shared, share_of_one(x)));
    hr_ref scale = HR_OP(b, mul, wide(b, use->in[2]), inverse);
    out[0] = hr_cast_to(b, HR_OP(b, mul, rest, spread(b, scale, x)), x->dtype);
    out[1] = hr_cast_to(b, dweight, use->in_type[2].dtype);
    out[2] = hr_cast_to(b, dbias, use->in_type[2].dtype);
}

static hr_ref add_term(hr_builder *b, hr_ref sum, hr_ref term) {
    return sum == HR_NO_REF ? term : HR_OP(b, add, wide(b, sum), term);
}

/* Adds what reaches x through the mean and the variance as results. */
static hr_ref add_statistics_gradient(const hr_backward *use, hr_ref dx) {
    hr_builder *b = use->builder;
    const hr_type *x = &use->in_type[0];
    hr_ref dmean = use->out_gradient[1], dvariance = use->out_gradient[2];
    if (dmean != HR_NO_REF)
        dx = add_term(b, dx, hr_broadcast(b, hr_scale(b, spread(b, dmean, x), share_of_one(x)), &x->shape));
    if (dvariance == HR_NO_REF) return dx;
    hr_ref slope = hr_scale(b, spread(b, dvariance, x), 2 * share_of_one(x));
    return add_term(b, dx, HR_OP(b, mul, centred(b, use->in[0], use->out[1], x), slope));
}

static hr_ref training_gradient(const hr_backward *use, size_t input) {
    if (!*use->shared && use->out_gradient[0] != HR_NO_REF)
        *use->shared = HR_APPLY_ALL(use->builder, &hr_op_batch_norm_grad, use->params, use->in[0],
                                    use->out_gradient[0], use->in[1], use->out[1], use->out[2]);
    hr_ref gradient = hr_result(*use->shared, input);
    if (input == 0) gradient = add_statistics_gradient(use, gradient);
    return gradient == HR_NO_REF ? gradient : hr_cast_to(use->builder, gradient, use->in_type[input].dtype);
}

static hr_ref global_gradient(const hr_backward *use, size_t input) {
    if (input > 2) return HR_NO_REF; /* the gradient of x covers its statistics */
    if (!*use->shared)
        *use->shared = HR_APPLY_ALL(use->builder, &hr_op_batch_norm_grad, use->params, use->in[0],
                                    use->out_gradient[0], use->in[1], use->in[3], use->in[4]);
    return hr_cast_to(use->builder, hr_result(*use->shared, input), use->in_type[input].dtype);
}

static const hr_param params[] = {
    {HR_PARAM(hr_batch_norm_params, epsilon, NUMBER), .min = 0, .max = 1e9, .fallback = "1e-5",
     .doc = "Added to the variance."},
};

const hr_op hr_op_batch_norm = {
    {"batch_norm",
     "Normalises each channel of [batch, channels, ...] by its own mean and biased variance, and gives those "
     "too.",
     HR_PARAMS(hr_batch_norm_params, params)},
    .inputs = "x weight bias",
    .outputs = 3,
    .infer = infer_training,
    .gradient = training_gradient,
};

const hr_op hr_op_batch_norm_inference = {
    {"batch_norm_inference", "(x - mean) / sqrt(variance + epsilon) * weight + bias, for each channel.",
     HR_PARAMS(hr_batch_norm_params, params)},
    .inputs = "x weight bias mean variance",
    .infer = infer_inference,
    .expand = expand_inference,
};

const hr_op hr_op_global_batch_norm = {
    {"global_batch_norm", "batch_norm, by the statistics of all ranks.",
     HR_PARAMS(hr_batch_norm_params, params)},
    .inputs = "x weight bias mean variance",
    .is_internal = true,
    .infer = infer_inference,
    .gradient = global_gradient,
};

const hr_op hr_op_batch_norm_grad = {
    {"batch_norm_grad", "The gradients of batch_norm.", HR_PARAMS(hr_batch_norm_params, params)},
    .inputs = "x dy weight mean variance",
    .outputs = 3,
    .is_internal = true,
    .infer = infer_grad,
    .expand = expand_grad,
};

hr_op_family hr_batch_norm_ops = {&hr_op_batch_norm, &hr_op_batch_norm_inference, &hr_op_global_batch_norm,
                                  &hr_op_batch_norm_grad, NULL};
