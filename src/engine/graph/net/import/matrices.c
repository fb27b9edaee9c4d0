/* ONNX's matrix products. */
#include "engine/graph/net/import/converter.h"
#include "ops/matrix.h"

/* A vector counts as a row on the left and as a column on the right, and that axis then goes. */
static void matmul(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_shape left = hr_shape_of(c, c->in[0]), right = hr_shape_of(c, c->in[1]);
    hr_ref x = left.rank == 1 ? hr_reshape(b, c->in[0], &(hr_shape){2, {1, left.dims[0]}}) : c->in[0];
    hr_ref y = right.rank == 1 ? hr_reshape(b, c->in[1], &(hr_shape){2, {right.dims[0], 1}}) : c->in[1];
    hr_ref product = hr_matmul(b, x, false, y, false);
    if (hr_has_failed(c)) return;
    hr_shape shape = hr_shape_of(c, product);
    if (left.rank == 1) {
        shape.dims[shape.rank - 2] = shape.dims[shape.rank - 1];
        shape.rank--;
    }
    shape.rank -= right.rank == 1;
    c->out[0] = hr_reshape(b, product, &shape);
}

static hr_ref times_attribute(const hr_conversion *c, hr_ref x, const char *name) {
    double factor = hr_float_attribute(c, name, 1);
    return factor == 1 ? x : hr_scale(c->builder, x, factor);
}

static void gemm(const hr_conversion *c) {
    hr_ref product = hr_matmul(c->builder, c->in[0], hr_int_attribute(c, "transA", 0), c->in[1],
                               hr_int_attribute(c, "transB", 0));
    c->out[0] = times_attribute(c, product, "alpha");
    if (c->in[2] != HR_NO_REF)
        c->out[0] = HR_OP(c->builder, add, c->out[0], times_attribute(c, c->in[2], "beta"));
}

const hr_converter hr_matrix_converters[] = {
    {"MatMul", matmul, 2, .most_inputs = 2},
    {"Gemm", gemm, 2, 3, .attributes = "alpha beta transA transB broadcast"},
    {0},
};
