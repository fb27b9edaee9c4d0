/* Our operators on each element, as ONNX's. */
#include "engine/graph/formats/onnx_types.h"
#include "engine/graph/net/export/exporter.h"
#include "ops/activation.h"
#include "ops/shape.h"

#include <math.h>

static const char *number_like_input(const hr_writing *w, double value) {
    return hr_name_of(w->to, hr_scalar_like(w->use->builder, w->use->in[0], value));
}

static void relu6(const hr_writing *w) {
    const char *low = number_like_input(w, 0), *high = number_like_input(w, 6);
    w->out[0] = HR_EMIT(w->to, "Clip", HR_NO_ATTRIBUTES, w->in[0], low, high);
}

static void with_alpha(const hr_writing *w) {
    double alpha = ((const hr_alpha_params *)w->use->params)->alpha;
    w->out[0] = HR_EMIT(w->to, w->theirs, HR_ATTRIBUTES(HR_FLOAT_ATTRIBUTE("alpha", alpha)), w->in[0]);
}

static void hard_sigmoid(const hr_writing *w) {
    w->out[0] = HR_EMIT(w->to, "HardSigmoid", HR_ATTRIBUTES(HR_FLOAT_ATTRIBUTE("alpha", 1.0 / 6)), w->in[0]);
}

static void cast(const hr_writing *w) {
    w->out[0] = HR_EMIT(w->to, "Cast",
                        HR_ATTRIBUTES(HR_INT_ATTRIBUTE("to", hr_onnx_of_dtype(w->result->dtype))), w->in[0]);
}

/* ONNX does not order bools. */
static void order(const hr_writing *w) {
    const char *sides[2];
    for (size_t i = 0; i < 2; i++) {
        bool is_bool = w->use->in_type[i].dtype == HR_BOOL;
        sides[i] = is_bool ? hr_name_of(w->to, hr_cast_to(w->use->builder, w->use->in[i], HR_I32)) : w->in[i];
    }
    w->out[0] = HR_EMIT(w->to, w->theirs, HR_NO_ATTRIBUTES, sides[0], sides[1]);
}

static void not_equal(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, logical_not, HR_OP(use->builder, equal, use->in[0], use->in[1]));
}

static void square(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, mul, use->in[0], use->in[0]);
}

static void inverse_root(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, reciprocal, HR_OP(use->builder, sqrt, use->in[0]));
}

static void silu(const hr_use *use, hr_ref *out) {
    *out = HR_OP(use->builder, mul, use->in[0], HR_OP(use->builder, sigmoid, use->in[0]));
}

/* x * (curve + 1) / 2, in the form that other runtimes recognise. */
static hr_ref gated(hr_builder *b, hr_ref x, hr_ref curve) {
    return hr_scale(b, HR_OP(b, mul, x, hr_shift(b, curve, 1)), 0.5);
}

static void exact_gelu(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref x = use->in[0];
    *out = gated(b, x, HR_OP(b, erf, HR_OP(b, div, x, hr_scalar_like(b, x, M_SQRT2))));
}

static void tanh_gelu(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref x = use->in[0], cube = HR_OP(b, mul, x, HR_OP(b, mul, x, x));
    hr_ref sum = HR_OP(b, add, x, hr_scale(b, cube, HR_GELU_CUBIC));
    *out = gated(b, x, HR_OP(b, tanh, hr_scale(b, sum, HR_GELU_SCALE)));
}

static void unchanged(const hr_use *use, hr_ref *out) {
    *out = use->in[0];
}

#define SAME(ours, name) &hr_op_##ours, .theirs = name

const hr_writer hr_arithmetic_writers[] = {
    {SAME(abs, "Abs")},
    {SAME(acos, "Acos")},
    {SAME(acosh, "Acosh")},
    {SAME(add, "Add")},
    {SAME(cos, "Cos")},
    {SAME(div, "Div")},
    {SAME(equal, "Equal")},
    {SAME(erf, "Erf")},
    {SAME(exp, "Exp")},
    {SAME(floor, "Floor")},
    {&hr_op_greater, "Greater", .write = order},
    {&hr_op_greater_equal, "GreaterOrEqual", .write = order},
    {SAME(hswish, "HardSwish")},
    {&hr_op_less, "Less", .write = order},
    {&hr_op_less_equal, "LessOrEqual", .write = order},
    {SAME(log, "Log")},
    {SAME(logical_and, "And")},
    {SAME(logical_not, "Not")},
    {SAME(logical_or, "Or")},
    {SAME(maximum, "Max")},
    {SAME(minimum, "Min")},
    {SAME(mul, "Mul")},
    {SAME(neg, "Neg")},
    {SAME(pow, "Pow")},
    {SAME(reciprocal, "Reciprocal")},
    {SAME(relu, "Relu")},
    {SAME(round, "Round")},
    {SAME(select, "Where")},
    {SAME(sigmoid, "Sigmoid")},
    {SAME(sign, "Sign")},
    {SAME(sin, "Sin")},
    {SAME(softplus, "Softplus")},
    {SAME(sqrt, "Sqrt")},
    {SAME(sub, "Sub")},
    {SAME(tanh, "Tanh")},
    {&hr_op_relu6, .write = relu6},
    {&hr_op_elu, "Elu", .write = with_alpha},
    {&hr_op_leaky_relu, "LeakyRelu", .write = with_alpha},
    {&hr_op_hsigmoid, .write = hard_sigmoid},
    {&hr_op_cast, .write = cast},
    {&hr_op_not_equal, .lower = not_equal},
    {&hr_op_square, .lower = square},
    {&hr_op_rsqrt, .lower = inverse_root},
    {&hr_op_silu, .lower = silu},
    {&hr_op_exact_gelu, .lower = exact_gelu},
    {&hr_op_tanh_gelu, .lower = tanh_gelu},
    {&hr_op_identity, .lower = unchanged},
    {&hr_op_stop_gradient, .lower = unchanged},
    {0},
};
