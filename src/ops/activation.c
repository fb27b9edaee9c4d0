#include "ops/activation.h"

#include "ops/build.h"

static hr_ref exceeds(hr_builder *b, hr_ref x, double bound) {
    return HR_OP(b, greater, x, hr_scalar_like(b, x, bound));
}

static void expand_gelu(const hr_use *use, hr_ref *out) {
    const hr_gelu_params *params = use->params;
    *out =
        HR_APPLY(use->builder, params->approximate ? &hr_op_tanh_gelu : &hr_op_exact_gelu, NULL, use->in[0]);
}

/* The branch that is not taken must not overflow, or its zero gradient would turn into NaN. */
static hr_ref zero_where(hr_builder *b, hr_ref condition, hr_ref x) {
    return HR_OP(b, select, condition, hr_scalar_like(b, x, 0), x);
}

static void expand_elu(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref x = use->in[0], is_positive = exceeds(b, x, 0);
    hr_ref curve = HR_OP(b, expm1, zero_where(b, is_positive, x));
    *out =
        HR_OP(b, select, is_positive, x, hr_scale(b, curve, ((const hr_alpha_params *)use->params)->alpha));
}

static void expand_softplus(const hr_use *use, hr_ref *out) {
    const double linear_above = 10; /* exp() of more would overflow float16; the difference is under 5e-5 */
    hr_builder *b = use->builder;
    hr_ref x = use->in[0];
    hr_ref is_large = exceeds(b, x, use->in_type[0].dtype == HR_F16 ? linear_above : 2 * linear_above);
    *out = HR_OP(b, select, is_large, x, HR_OP(b, log1p, HR_OP(b, exp, zero_where(b, is_large, x))));
}

static hr_ref leak(hr_builder *b, hr_ref x, hr_ref slope) {
    return HR_OP(b, select, exceeds(b, x, 0), x, HR_OP(b, mul, x, slope));
}

static void expand_leaky_relu(const hr_use *use, hr_ref *out) {
    double alpha = ((const hr_alpha_params *)use->params)->alpha;
    *out = leak(use->builder, use->in[0], hr_scalar_like(use->builder, use->in[0], alpha));
}

static void expand_prelu(const hr_use *use, hr_ref *out) {
    const hr_shape *x = &use->in_type[0].shape, *weight = &use->in_type[1].shape;
    int64_t slopes = (int64_t)hr_shape_count(weight);
    if (weight->rank > 1 || (slopes != 1 && (x->rank < 2 || slopes != x->dims[1]))) {
        hr_refuse(use->builder, "the weight %s must have one slope, or one for each of axis 1 of %s",
                  hr_shape_format(weight).text, hr_shape_format(x).text);
        return;
    }
    hr_shape by_channel = {.rank = HR_MAX(x->rank - 1, 0)};
    for (int axis = 0; axis < by_channel.rank; axis++) by_channel.dims[axis] = axis == 0 ? slopes : 1;
    *out = leak(use->builder, use->in[0], hr_reshape(use->builder, use->in[1], &by_channel));
}

static void expand_hsigmoid(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    *out = hr_scale(b, HR_OP(b, relu6, hr_shift(b, use->in[0], 3)), 1.0 / 6);
}

static void expand_hswish(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, mul, use->in[0], HR_OP(use->builder, hsigmoid, use->in[0]));
}

static void expand_clip(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref x = use->in[0], low = use->in[1], high = use->in[2];
    hr_ref raised = HR_OP(b, select, HR_OP(b, less, x, low), low, x);
    *out = HR_OP(b, select, HR_OP(b, greater, raised, high), high, raised);
}

static void expand_add_n(const hr_use *use, hr_ref *out) {
    *out = use->in[0];
    for (size_t i = 1; i < use->input_count; i++) *out = HR_OP(use->builder, add, *out, use->in[i]);
}

const hr_param hr_gelu_param_list[] = {
    {HR_PARAM(hr_gelu_params, approximate, BOOL), .fallback = "false", .doc = "Uses the formula with tanh."},
};

const hr_param hr_elu_param_list[] = {
    {HR_PARAM(hr_alpha_params, alpha, NUMBER), .fallback = "1", .doc = "Scales the part below zero."},
};

const hr_param hr_leaky_relu_param_list[] = {
    {HR_PARAM(hr_alpha_params, alpha, NUMBER), .fallback = "0.01", .doc = "The slope below zero."},
};

const hr_op hr_op_gelu = {
    {"gelu", "x times the chance that a standard normal draw is below x.",
     HR_PARAMS(hr_gelu_params, hr_gelu_param_list)},
    .inputs = "x",
    .expand = expand_gelu,
};

const hr_op hr_op_elu = {
    {"elu", "x above zero, and alpha * (exp(x) - 1) below.", HR_PARAMS(hr_alpha_params, hr_elu_param_list)},
    .inputs = "x",
    .expand = expand_elu,
};

const hr_op hr_op_leaky_relu = {
    {"leaky_relu", "x above zero, and alpha * x below.",
     HR_PARAMS(hr_alpha_params, hr_leaky_relu_param_list)},
    .inputs = "x",
    .expand = expand_leaky_relu,
};

#define DEFINE(op, names, text)                                                                              \
    const hr_op hr_op_##op = {{.name = #op, .doc = (text)}, .inputs = (names), .expand = expand_##op}

DEFINE(softplus, "x", "log(1 + exp(x)).");
DEFINE(prelu, "x weight", "x above zero, and weight * x below, with one weight or one for each of axis 1.");
DEFINE(hsigmoid, "x", "relu6(x + 3) / 6.");
DEFINE(hswish, "x", "x * hsigmoid(x).");
DEFINE(clip, "x low high", "x, limited to the range from low to high.");
DEFINE(add_n, "values...", "The sum of the values.");

hr_op_family hr_activation_ops = {
    &hr_op_gelu,   &hr_op_elu,  &hr_op_leaky_relu, &hr_op_softplus,   &hr_op_prelu, &hr_op_hsigmoid,
    &hr_op_hswish, &hr_op_clip, &hr_op_add_n,      &hr_op_gelu_slope, NULL};
