/* ONNX's matrix products, and its LSTM. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/concat.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/slice.h"
#include "ops/arrays/transpose.h"
#include "ops/matrix.h"
#include "ops/sequences/lstm.h"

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

enum { X, W, R, BIASES, LENGTHS, FIRST_H, FIRST_C, PEEPHOLES };

static hr_ref of_direction(hr_builder *b, hr_ref both, int64_t direction) {
    return hr_take(b, both, hr_scalar(b, HR_I64, (double)direction), 0);
}

/* ONNX orders them input, output, forget, candidate. */
static hr_ref with_our_gates(hr_builder *b, hr_ref theirs) {
    const hr_ref *gates = hr_split(b, theirs, 0, HR_LSTM_GATES);
    return gates ? hr_concat(b, (const hr_ref[]){gates[0], gates[2], gates[3], gates[1]}, HR_LSTM_GATES, 0)
                 : HR_NO_REF;
}

static hr_ref bias_of(const hr_conversion *c, int64_t direction, int64_t hidden) {
    hr_builder *b = c->builder;
    if (c->in[BIASES] == HR_NO_REF)
        return hr_full(b, &(hr_type){hr_dtype_of(c, c->in[X]), {1, {HR_LSTM_GATES * hidden}}}, 0);
    const hr_ref *halves = hr_split(b, of_direction(b, c->in[BIASES], direction), 0, 2);
    return with_our_gates(b, HR_OP(b, add, hr_result(halves, 0), hr_result(halves, 1)));
}

static const hr_ref *run_direction(const hr_conversion *c, int64_t direction, bool reverse) {
    hr_builder *b = c->builder;
    int64_t batch = hr_shape_of(c, c->in[X]).dims[1], hidden = hr_shape_of(c, c->in[R]).dims[2];
    hr_ref zeros = hr_full(b, &(hr_type){hr_dtype_of(c, c->in[X]), {2, {batch, hidden}}}, 0);
    hr_ref inputs[] = {
        hr_swap_axes(b, c->in[X], 0, 1),
        c->in[FIRST_H] == HR_NO_REF ? zeros : of_direction(b, c->in[FIRST_H], direction),
        c->in[FIRST_C] == HR_NO_REF ? zeros : of_direction(b, c->in[FIRST_C], direction),
        with_our_gates(b, of_direction(b, c->in[W], direction)),
        with_our_gates(b, of_direction(b, c->in[R], direction)),
        bias_of(c, direction, hidden),
        c->in[LENGTHS],
    };
    size_t count = HR_COUNTOF(inputs) - (c->in[LENGTHS] == HR_NO_REF);
    return b->apply(b, &hr_op_lstm, &(hr_lstm_params){.reverse = reverse}, inputs, count);
}

static void lstm(const hr_conversion *c) {
    if (c->in[PEEPHOLES] != HR_NO_REF || hr_int_attribute(c, "input_forget", 0) ||
        hr_int_attribute(c, "layout", 0))
        hr_unsupported(c, "peepholes, \"input_forget\" and \"layout\" are not supported");
    bool is_reversed = hr_text_attribute_is(c, "direction", "forward", "reverse");
    size_t directions = hr_text_attribute_is(c, "direction", "forward", "bidirectional") ? 2 : 1;
    hr_shape recurrent = hr_shape_of(c, c->in[R]);
    if (hr_shape_of(c, c->in[X]).rank != 3 || recurrent.rank != 3 || recurrent.dims[0] != (int64_t)directions)
        hr_malformed(c, "the input and the weights need three axes, and each direction its weights");
    if (hr_has_failed(c)) return;
    hr_ref results[3][2];
    for (size_t direction = 0; direction < directions; direction++) {
        const hr_ref *made = run_direction(c, (int64_t)direction, is_reversed || direction == 1);
        for (size_t i = 0; i < 3; i++) results[i][direction] = hr_result(made, i);
    }
    for (size_t i = 0; i < 3; i++) c->out[i] = hr_graph_apply(c->graph, "pack", results[i], directions, NULL);
    /* From [direction, batch, time, hidden]. */
    c->out[0] = HR_TRANSPOSE(c->builder, c->out[0], 2, 0, 1, 3);
}

const hr_converter hr_matrix_converters[] = {
    {"MatMul", matmul, 2, .most_inputs = 2},
    {"Gemm", gemm, 2, 3, .attributes = "alpha beta transA transB broadcast"},
    {"LSTM", lstm, 3, 8, "direction hidden_size input_forget layout", .settings_from = LENGTHS},
    {0},
};
