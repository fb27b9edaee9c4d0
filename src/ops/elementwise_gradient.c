/* The gradients of the operators on each element. Where it can, a rule reads the output rather than the
 * input, whose memory is then free for the rest of the step. */
#include "ops/activation.h"
#include "ops/build.h"

#include <math.h>

static hr_ref one_minus(hr_builder *b, hr_ref x) {
    return HR_OP(b, sub, hr_scalar_like(b, x, 1), x);
}

static hr_ref compare_with(hr_builder *b, const hr_op *op, hr_ref x, double bound) {
    return HR_APPLY(b, op, NULL, x, hr_scalar_like(b, x, bound));
}

/* height * exp(-steepness * x^2) */
static hr_ref bell(hr_builder *b, hr_ref x, double height, double steepness) {
    return hr_scale(b, HR_OP(b, exp, hr_scale(b, HR_OP(b, square, x), -steepness)), height);
}

static hr_ref normal_density(hr_builder *b, hr_ref x) {
    return bell(b, x, 1 / sqrt(2 * M_PI), 0.5);
}

/* The slope of x * sigmoid(u), where u has the slope `rise`. */
static hr_ref gated_slope(hr_builder *b, hr_ref x, hr_ref u, hr_ref rise) {
    hr_ref gate = HR_OP(b, sigmoid, u);
    hr_ref growth = HR_OP(b, mul, HR_OP(b, mul, x, rise), one_minus(b, gate));
    return HR_OP(b, mul, gate, hr_shift(b, growth, 1));
}

/* (1 + tanh(u)) / 2 is sigmoid(2u). */
static hr_ref tanh_gelu_slope(hr_builder *b, hr_ref x) {
    const double linear = 2 * HR_GELU_SCALE, cubic = linear * HR_GELU_CUBIC;
    hr_ref square = HR_OP(b, square, x);
    hr_ref u = HR_OP(b, mul, x, hr_shift(b, hr_scale(b, square, cubic), linear));
    return gated_slope(b, x, u, hr_shift(b, hr_scale(b, square, 3 * cubic), linear));
}

static void expand_gelu_slope(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref x = use->in[0];
    if (((const hr_gelu_params *)use->params)->approximate)
        *out = tanh_gelu_slope(b, x);
    else
        *out = HR_OP(b, add, HR_OP(b, normal_cdf, x), HR_OP(b, mul, x, normal_density(b, x)));
}

static hr_status infer_gelu_slope(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_expect_float("the input", in[0], HR_ANY_RANK, err);
}

const hr_op hr_op_gelu_slope = {
    {"gelu_slope", "The slope of gelu.", HR_PARAMS(hr_gelu_params, hr_gelu_param_list)},
    .inputs = "x",
    .is_internal = true,
    .infer = infer_gelu_slope,
    .expand = expand_gelu_slope,
};

/* dy/dx for y = f(x); HR_NO_REF where it is zero. */
static hr_ref slope_of(hr_builder *b, hr_function_code code, hr_ref x, hr_ref y) {
    switch (code) {
    case HR_FUNCTION_neg: return hr_scalar_like(b, x, -1);
    case HR_FUNCTION_abs: return HR_OP(b, sign, x);
    case HR_FUNCTION_square: return hr_scale(b, x, 2);
    case HR_FUNCTION_sqrt: return HR_OP(b, div, hr_scalar_like(b, y, 0.5), y);
    case HR_FUNCTION_rsqrt: return hr_scale(b, HR_OP(b, mul, HR_OP(b, square, y), y), -0.5);
    case HR_FUNCTION_reciprocal: return HR_OP(b, neg, HR_OP(b, square, y));
    case HR_FUNCTION_exp: return y;
    case HR_FUNCTION_expm1: return hr_shift(b, y, 1);
    case HR_FUNCTION_log1p: return HR_OP(b, reciprocal, hr_shift(b, x, 1));
    case HR_FUNCTION_sin: return HR_OP(b, cos, x);
    case HR_FUNCTION_cos: return HR_OP(b, neg, HR_OP(b, sin, x));
    case HR_FUNCTION_acos: return HR_OP(b, neg, HR_OP(b, rsqrt, one_minus(b, HR_OP(b, square, x))));
    case HR_FUNCTION_acosh: return HR_OP(b, rsqrt, hr_shift(b, HR_OP(b, square, x), -1));
    case HR_FUNCTION_erf: return bell(b, x, M_2_SQRTPI, 1);
    case HR_FUNCTION_erfc: return bell(b, x, -M_2_SQRTPI, 1);
    case HR_FUNCTION_tanh: return one_minus(b, HR_OP(b, square, y));
    case HR_FUNCTION_sigmoid: return HR_OP(b, mul, y, one_minus(b, y));
    case HR_FUNCTION_silu: return gated_slope(b, x, x, hr_scalar_like(b, x, 1));
    case HR_FUNCTION_normal_cdf: return normal_density(b, x);
    case HR_FUNCTION_exact_gelu:
    case HR_FUNCTION_tanh_gelu:
        return HR_APPLY(b, &hr_op_gelu_slope, &(hr_gelu_params){code == HR_FUNCTION_tanh_gelu}, x);
    default: return HR_NO_REF;
    }
}

static hr_ref unary_gradient(const hr_backward *use, hr_function_code code) {
    hr_builder *b = use->builder;
    hr_ref y = use->out[0], dy = use->out_gradient[0];
    if (code == HR_FUNCTION_log) return HR_OP(b, div, dy, use->in[0]); /* 1 / x alone may overflow */
    if (code == HR_FUNCTION_relu) return HR_OP(b, relu_grad, y, dy);
    if (code == HR_FUNCTION_relu6)
        return hr_keep_where(b, compare_with(b, &hr_op_less, y, 6), HR_OP(b, relu_grad, y, dy));
    hr_ref slope = slope_of(b, code, use->in[0], y);
    return slope == HR_NO_REF ? HR_NO_REF : HR_OP(b, mul, dy, slope);
}

/* Zero times an infinite slope counts as zero at the two places where the power does not change. */
static hr_ref pow_slope(hr_builder *b, hr_ref base, hr_ref power, hr_ref y, size_t input) {
    if (input == 0) {
        hr_ref slope = HR_OP(b, mul, power, HR_OP(b, pow, base, hr_shift(b, power, -1)));
        return hr_keep_where(b, compare_with(b, &hr_op_not_equal, power, 0), slope);
    }
    hr_ref varies = HR_OP(b, logical_or, compare_with(b, &hr_op_not_equal, base, 0),
                          compare_with(b, &hr_op_less, power, 0));
    return hr_keep_where(b, varies, HR_OP(b, mul, y, HR_OP(b, log, base)));
}

static hr_ref extreme_gradient(hr_builder *b, const hr_op *loses, hr_ref own, hr_ref other, hr_ref dy) {
    hr_ref share = HR_OP(b, select, HR_OP(b, equal, own, other), hr_scale(b, dy, 0.5), dy);
    return HR_OP(b, select, HR_APPLY(b, loses, NULL, own, other), hr_scalar_like(b, dy, 0), share);
}

static hr_ref binary_gradient(const hr_backward *use, hr_function_code code, size_t input) {
    hr_builder *b = use->builder;
    hr_ref own = use->in[input], other = use->in[1 - input], y = use->out[0], dy = use->out_gradient[0];
    bool is_first = input == 0;
    switch (code) {
    case HR_FUNCTION_add: return dy;
    case HR_FUNCTION_sub: return is_first ? dy : HR_OP(b, neg, dy);
    case HR_FUNCTION_mul: return HR_OP(b, mul, dy, other);
    case HR_FUNCTION_div:
        return is_first ? HR_OP(b, div, dy, other) : HR_OP(b, neg, HR_OP(b, mul, dy, HR_OP(b, div, y, own)));
    case HR_FUNCTION_floor_mod:
        return is_first ? dy : HR_OP(b, neg, HR_OP(b, mul, dy, HR_OP(b, floor_div, other, own)));
    case HR_FUNCTION_pow: return HR_OP(b, mul, dy, pow_slope(b, use->in[0], use->in[1], y, input));
    case HR_FUNCTION_atan2: {
        hr_ref radius_squared = HR_OP(b, add, HR_OP(b, square, own), HR_OP(b, square, other));
        hr_ref slope = HR_OP(b, div, is_first ? other : HR_OP(b, neg, other), radius_squared);
        return HR_OP(b, mul, dy,
                     hr_keep_where(b, compare_with(b, &hr_op_not_equal, radius_squared, 0), slope));
    }
    case HR_FUNCTION_minimum: return extreme_gradient(b, &hr_op_greater, own, other, dy);
    case HR_FUNCTION_maximum: return extreme_gradient(b, &hr_op_less, own, other, dy);
    case HR_FUNCTION_relu_grad: return is_first ? HR_NO_REF : HR_OP(b, relu_grad, other, dy);
    default: return HR_NO_REF;
    }
}

static hr_ref select_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    hr_ref dy = use->out_gradient[0], zero = hr_scalar_like(b, dy, 0);
    return HR_OP(b, select, use->in[0], input == 1 ? dy : zero, input == 1 ? zero : dy);
}

hr_ref hr_function_gradient(const hr_backward *use, size_t input) {
    hr_function_code code = hr_function_code_of(use->op);
    if (use->input_count == 1) return unary_gradient(use, code);
    hr_ref whole = use->input_count == 2 ? binary_gradient(use, code, input) : select_gradient(use, input);
    return whole == HR_NO_REF ? HR_NO_REF : hr_sum_to(use->builder, whole, &use->in_type[input].shape);
}
