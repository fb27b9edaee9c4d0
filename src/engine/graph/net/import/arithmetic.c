/* ONNX's operators on each element. */
#include "engine/graph/formats/onnx_types.h"
#include "engine/graph/net/import/converter.h"

#include <math.h>

static void same(const hr_conversion *c) {
    c->out[0] = hr_graph_apply(c->graph, c->converter->ours, c->in, c->node->inputs.count, NULL);
}

static void in_turn(const hr_conversion *c) {
    c->out[0] = c->in[0];
    for (size_t i = 1; i < c->node->inputs.count; i++)
        c->out[0] = HR_BUILD(c, c->converter->ours, NULL, c->out[0], c->in[i]);
}

static void mean(const hr_conversion *c) {
    in_turn(c);
    c->out[0] = hr_scale(c->builder, c->out[0], 1 / (double)c->node->inputs.count);
}

/* With the sign of the dividend, as in C. */
static hr_ref truncated_remainder(hr_builder *b, hr_ref x, hr_ref y) {
    hr_ref size = HR_OP(b, floor_mod, HR_OP(b, abs, x), HR_OP(b, abs, y));
    return HR_OP(b, mul, HR_OP(b, sign, x), size);
}

/* Integers round towards zero. */
static void divide(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_ref x = c->in[0], y = c->in[1];
    if (hr_dtype_is_float(hr_dtype_of(c, x)))
        c->out[0] = HR_OP(b, div, x, y);
    else
        c->out[0] = HR_OP(b, floor_div, HR_OP(b, sub, x, truncated_remainder(b, x, y)), y);
}

static void modulo(const hr_conversion *c) {
    c->out[0] = hr_int_attribute(c, "fmod", 0) ? truncated_remainder(c->builder, c->in[0], c->in[1])
                                               : HR_OP(c->builder, floor_mod, c->in[0], c->in[1]);
}

static void power(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_dtype result = hr_dtype_of(c, c->in[0]), exponent = hr_dtype_of(c, c->in[1]);
    hr_dtype common = hr_dtype_is_float(exponent) && !hr_dtype_is_float(result) ? exponent : result;
    hr_ref raised = HR_OP(b, pow, hr_cast_to(b, c->in[0], common), hr_cast_to(b, c->in[1], common));
    c->out[0] = hr_cast_to(b, raised, result);
}

static void ceiling(const hr_conversion *c) {
    hr_builder *b = c->builder;
    c->out[0] = HR_OP(b, neg, HR_OP(b, floor, HR_OP(b, neg, c->in[0])));
}

static void is_nan(const hr_conversion *c) {
    c->out[0] = HR_OP(c->builder, not_equal, c->in[0], c->in[0]);
}

static void is_infinite(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_ref x = c->in[0];
    hr_ref high = hr_scalar_like(b, x, hr_int_attribute(c, "detect_positive", 1) ? INFINITY : NAN);
    hr_ref low = hr_scalar_like(b, x, hr_int_attribute(c, "detect_negative", 1) ? -INFINITY : NAN);
    c->out[0] = HR_OP(b, logical_or, HR_OP(b, equal, x, high), HR_OP(b, equal, x, low));
}

static void elu(const hr_conversion *c) {
    c->out[0] = HR_BUILD(c, "elu", HR_ARGS(hr_number("alpha", hr_float_attribute(c, "alpha", 1))), c->in[0]);
}

static void selu(const hr_conversion *c) {
    double alpha = hr_float_attribute(c, "alpha", 1.6732632423543772);
    hr_ref curve = HR_BUILD(c, "elu", HR_ARGS(hr_number("alpha", alpha)), c->in[0]);
    c->out[0] = hr_scale(c->builder, curve, hr_float_attribute(c, "gamma", 1.0507009873554805));
}

static void mish(const hr_conversion *c) {
    hr_builder *b = c->builder;
    c->out[0] = HR_OP(b, mul, c->in[0], HR_OP(b, tanh, HR_BUILD(c, "softplus", NULL, c->in[0])));
}

static void softsign(const hr_conversion *c) {
    hr_builder *b = c->builder;
    c->out[0] = HR_OP(b, div, c->in[0], hr_shift(b, HR_OP(b, abs, c->in[0]), 1));
}

static void leaky_relu(const hr_conversion *c) {
    double alpha = hr_float_attribute(c, "alpha", 0.01);
    c->out[0] = HR_BUILD(c, "leaky_relu", HR_ARGS(hr_number("alpha", alpha)), c->in[0]);
}

static void prelu(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_ref x = c->in[0], is_positive = HR_OP(b, greater, x, hr_scalar_like(b, x, 0));
    if (c->opset < 7) /* one slope for each channel, where later it broadcasts */
        c->out[0] = HR_BUILD(c, "prelu", NULL, x, c->in[1]);
    else
        c->out[0] = HR_OP(b, select, is_positive, x, HR_OP(b, mul, x, c->in[1]));
}

static void gelu(const hr_conversion *c) {
    bool approximate = hr_text_attribute_is(c, "approximate", "none", "tanh");
    if (!approximate && !hr_text_attribute_is(c, "approximate", "none", "none"))
        hr_unsupported(c, "the only approximation supported is tanh");
    c->out[0] = HR_BUILD(c, "gelu", HR_ARGS(hr_bool("approximate", approximate)), c->in[0]);
}

static void hard_sigmoid(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_ref line = hr_scale(b, c->in[0], hr_float_attribute(c, "alpha", 0.2));
    line = hr_shift(b, line, hr_float_attribute(c, "beta", 0.5));
    c->out[0] = HR_BUILD(c, "clip", NULL, line, hr_scalar_like(b, line, 0), hr_scalar_like(b, line, 1));
}

static hr_ref bound_of(const hr_conversion *c, const char *name, size_t input) {
    const hr_attribute *attribute = hr_attribute_of(c, name, HR_ATTRIBUTE_FLOAT);
    return attribute ? hr_scalar_like(c->builder, c->in[0], attribute->floats.values[0]) : c->in[input];
}

static bool is_constant(const hr_conversion *c, hr_ref ref, double value) {
    hr_tensor tensor;
    return hr_graph_peek(c->graph, ref, &tensor) && c->graph->refs[ref].origin == HR_FROM_CONSTANT &&
           tensor.shape.rank == 0 && hr_tensor_number(&tensor, 0) == value;
}

static void clip(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_ref x = c->in[0], low = bound_of(c, "min", 1), high = bound_of(c, "max", 2);
    if (hr_dtype_is_real(hr_dtype_of(c, x)) && is_constant(c, low, 0) && is_constant(c, high, 6)) {
        c->out[0] = HR_OP(b, relu6, x); /* which convolutions and products can take in */
        return;
    }
    if (low != HR_NO_REF) x = HR_OP(b, maximum, x, low);
    c->out[0] = high == HR_NO_REF ? x : HR_OP(b, minimum, x, high);
}

static void cast(const hr_conversion *c) {
    hr_dtype dtype = HR_F32;
    hr_error cause;
    if (hr_require(c->builder, hr_dtype_of_onnx(hr_int_attribute(c, "to", 0), &dtype, &cause), &cause))
        c->out[0] = hr_cast_to(c->builder, c->in[0], dtype);
}

static void cast_like(const hr_conversion *c) {
    c->out[0] = hr_cast_to(c->builder, c->in[0], hr_dtype_of(c, c->in[1]));
}

static void identity(const hr_conversion *c) {
    c->out[0] = c->in[0];
}

static void dropout(const hr_conversion *c) {
    if (hr_number_input(c, 2, 0) != 0) hr_unsupported(c, "it was exported in training mode");
    c->out[0] = c->in[0];
    if (c->node->outputs.count > 1)
        c->out[1] = hr_full(c->builder, &(hr_type){HR_BOOL, hr_shape_of(c, c->in[0])}, 1);
}

#define UNARY(theirs, name) theirs, same, 1, 1, .ours = name
#define BINARY(theirs, name) theirs, same, 2, 2, .ours = name

const hr_converter hr_arithmetic_converters[] = {
    {UNARY("Abs", "abs")},
    {UNARY("Acos", "acos")},
    {UNARY("Acosh", "acosh")},
    {UNARY("Cos", "cos")},
    {UNARY("Erf", "erf")},
    {UNARY("Exp", "exp")},
    {UNARY("Floor", "floor")},
    {UNARY("HardSwish", "hswish")},
    {UNARY("Log", "log")},
    {UNARY("Neg", "neg")},
    {UNARY("Not", "logical_not")},
    {UNARY("Reciprocal", "reciprocal")},
    {UNARY("Relu", "relu")},
    {UNARY("Round", "round")},
    {UNARY("Sigmoid", "sigmoid")},
    {UNARY("Sign", "sign")},
    {UNARY("Sin", "sin")},
    {UNARY("Softplus", "softplus")},
    {UNARY("Sqrt", "sqrt")},
    {UNARY("Tanh", "tanh")},
    {BINARY("Add", "add")},
    {BINARY("And", "logical_and")},
    {BINARY("Equal", "equal")},
    {BINARY("Greater", "greater")},
    {BINARY("GreaterOrEqual", "greater_equal")},
    {BINARY("Less", "less")},
    {BINARY("LessOrEqual", "less_equal")},
    {BINARY("Mul", "mul")},
    {BINARY("Or", "logical_or")},
    {BINARY("Sub", "sub")},
    {BINARY("Xor", "not_equal")},
    {"Where", same, 3, 3, .ours = "select"},
    {"Max", in_turn, 1, SIZE_MAX, .ours = "maximum"},
    {"Min", in_turn, 1, SIZE_MAX, .ours = "minimum"},
    {"Sum", in_turn, 1, SIZE_MAX, .ours = "add"},
    {"Mean", mean, 1, SIZE_MAX, .ours = "add"},
    {"Div", divide, 2, .most_inputs = 2},
    {"Mod", modulo, 2, 2, .attributes = "fmod"},
    {"Pow", power, 2, 2, .settings_from = 1},
    {"Ceil", ceiling, 1, .most_inputs = 1},
    {"IsNaN", is_nan, 1, .most_inputs = 1},
    {"IsInf", is_infinite, 1, 1, .attributes = "detect_negative detect_positive"},
    {"Elu", elu, 1, 1, .attributes = "alpha"},
    {"Selu", selu, 1, 1, .attributes = "alpha gamma"},
    {"Mish", mish, 1, .most_inputs = 1},
    {"Softsign", softsign, 1, .most_inputs = 1},
    {"LeakyRelu", leaky_relu, 1, 1, .attributes = "alpha"},
    {"PRelu", prelu, 2, .most_inputs = 2},
    {"Gelu", gelu, 1, 1, .attributes = "approximate"},
    {"HardSigmoid", hard_sigmoid, 1, 1, .attributes = "alpha beta"},
    {"Clip", clip, 1, 3, "min max", .settings_from = 1},
    {"Cast", cast, 1, 1, .attributes = "to saturate"},
    {"CastLike", cast_like, 2, 2, .attributes = "saturate"},
    {"Identity", identity, 1, .most_inputs = 1},
    {"Dropout", dropout, 1, 3, "ratio seed", .settings_from = 1},
    {0},
};
