/* ONNX's operators whose results do not depend on the elements of a batch. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/axes.h"

#include <math.h>

enum { LONGEST_RANGE = 1 << 24 };

static hr_ref float_constant(const hr_conversion *c, hr_number_list numbers, hr_shape shape) {
    hr_tensor doubles = {HR_F64, shape, (void *)numbers.values};
    return hr_cast_to(c->builder, hr_graph_constant(c->graph, &doubles), HR_F32);
}

static void constant(const hr_conversion *c) {
    if (c->node->attribute_count != 1) {
        hr_malformed(c, "it needs one value");
        return;
    }
    const hr_attribute *value = &c->node->attributes[0];
    hr_shape list = {1, {(int64_t)(value->ints.count + value->floats.count)}}, scalar = {0};
    switch (value->kind) {
    case HR_ATTRIBUTE_TENSOR: c->out[0] = hr_graph_constant(c->graph, &value->tensor); break;
    case HR_ATTRIBUTE_INT: c->out[0] = hr_int64_constant(c, value->ints.values, scalar); break;
    case HR_ATTRIBUTE_INTS: c->out[0] = hr_int64_constant(c, value->ints.values, list); break;
    case HR_ATTRIBUTE_FLOAT: c->out[0] = float_constant(c, value->floats, scalar); break;
    case HR_ATTRIBUTE_FLOATS: c->out[0] = float_constant(c, value->floats, list); break;
    default: hr_malformed(c, "its value is of the wrong kind");
    }
}

static void constant_of_shape(const hr_conversion *c) {
    const hr_attribute *given = hr_attribute_of(c, "value", HR_ATTRIBUTE_TENSOR);
    hr_ref value = given ? hr_graph_constant(c->graph, &given->tensor) : hr_scalar(c->builder, HR_F32, 0);
    hr_shape shape = hr_shape_from(c, hr_ints_input(c, 0));
    c->out[0] = hr_broadcast(c->builder, hr_reshape(c->builder, value, &(hr_shape){0}), &shape);
}

static int clamped_axis(int64_t axis, int rank) {
    return (int)HR_MIN(HR_MAX(axis < 0 ? axis + rank : axis, 0), rank);
}

static void shape(const hr_conversion *c) {
    hr_shape whole = hr_shape_of(c, c->in[0]);
    int start = clamped_axis(hr_int_attribute(c, "start", 0), whole.rank);
    int end = clamped_axis(hr_int_attribute(c, "end", whole.rank), whole.rank);
    c->out[0] = hr_int64_constant(c, whole.dims + start, (hr_shape){1, {HR_MAX(end - start, 0)}});
}

static void size(const hr_conversion *c) {
    hr_shape whole = hr_shape_of(c, c->in[0]);
    c->out[0] = hr_int64_constant(c, &(int64_t){(int64_t)hr_shape_count(&whole)}, (hr_shape){0});
}

static void range(const hr_conversion *c) {
    hr_builder *b = c->builder;
    double start = hr_number_input(c, 0, 0), limit = hr_number_input(c, 1, 0),
           step = hr_number_input(c, 2, 1);
    double count = fmax(ceil((limit - start) / step), 0);
    if (step == 0 || count > LONGEST_RANGE) {
        hr_unsupported(c, "the range has more than %d elements", LONGEST_RANGE);
        return;
    }
    hr_ref positions = hr_cast_to(b, hr_multiples(b, (int64_t)count, 1), hr_dtype_of(c, c->in[0]));
    c->out[0] = HR_OP(b, add, c->in[0], HR_OP(b, mul, positions, c->in[2]));
}

const hr_converter hr_constant_converters[] = {
    {"Constant", constant, .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, 1, 1, .attributes = "value"},
    {"Shape", shape, 1, 1, .attributes = "start end"},
    {"Size", size, 1, .most_inputs = 1},
    {"Range", range, 3, .most_inputs = 3},
    {0},
};
