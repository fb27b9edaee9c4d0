/* Our products, windows, norms and sequence operators, as ONNX's. */
#include "engine/graph/net/export/exporter.h"
#include "ops/arrays/axes.h"
#include "ops/arrays/concat.h"
#include "ops/arrays/transpose.h"
#include "ops/batch_norm.h"
#include "ops/channel.h"
#include "ops/convolution.h"
#include "ops/matrix.h"
#include "ops/pooling.h"
#include "ops/sequences/attention.h"
#include "ops/sequences/layer_norm.h"
#include "ops/sequences/lstm.h"
#include "ops/sequences/softmax.h"

#include <math.h>

static const char *factor(const hr_writing *w, size_t input, bool is_transposed) {
    return is_transposed ? hr_name_of(w->to, hr_swap_axes(w->use->builder, w->use->in[input], -1, -2))
                         : w->in[input];
}

static void matmul(const hr_writing *w) {
    const hr_matmul_params *params = w->use->params;
    const char *left = factor(w, 0, params->transpose_a), *right = factor(w, 1, params->transpose_b);
    w->out[0] = HR_EMIT(w->to, "MatMul", HR_NO_ATTRIBUTES, left, right);
}

static void dense(const hr_writing *w) {
    if (w->use->in_type[0].shape.rank == 2) {
        w->out[0] = HR_EMIT(w->to, "Gemm", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("transB", 1)), w->in[0], w->in[1],
                            w->in[2]);
        return;
    }
    w->out[0] = HR_EMIT(w->to, "MatMul", HR_NO_ATTRIBUTES, w->in[0], factor(w, 1, true));
    if (*w->in[2]) w->out[0] = HR_EMIT(w->to, "Add", HR_NO_ATTRIBUTES, w->out[0], w->in[2]);
}

static void bias_add(const hr_use *use, hr_ref *out) {
    hr_shape by_channel = {.rank = use->in_type[0].shape.rank - 1};
    for (int axis = 0; axis < by_channel.rank; axis++)
        by_channel.dims[axis] = axis ? 1 : use->in_type[0].shape.dims[1];
    *out = HR_OP(use->builder, add, use->in[0], hr_reshape(use->builder, use->in[1], &by_channel));
}

/* The height and the width, and the same again, as "pads" wants them. */
typedef struct {
    int64_t values[4];
} sides;

static sides sides_of(hr_int_list given, int64_t fallback) {
    int64_t height = given.count ? hr_height_of(given) : fallback,
            width = given.count ? hr_width_of(given) : fallback;
    return (sides){{height, width, height, width}};
}

static void convolution(const hr_writing *w) {
    const hr_conv2d_params *params = w->use->params;
    sides stride = sides_of(params->stride, 1), padding = sides_of(params->padding, 0);
    sides dilation = sides_of(params->dilation, 1), added = sides_of(params->output_padding, 0);
    hr_attributes attributes = HR_ATTRIBUTES(
        HR_INTS_ATTRIBUTE("kernel_shape", &w->use->in_type[1].shape.dims[2], 2),
        HR_INTS_ATTRIBUTE("strides", stride.values, 2), HR_INTS_ATTRIBUTE("pads", padding.values, 4),
        HR_INTS_ATTRIBUTE("dilations", dilation.values, 2),
        HR_INT_ATTRIBUTE("group", HR_MAX(params->groups, 1)),
        HR_INTS_ATTRIBUTE("output_padding", added.values, 2));
    attributes.count -= w->use->op == &hr_op_conv2d;
    w->out[0] = HR_EMIT(w->to, w->theirs, attributes, w->in[0], w->in[1], w->in[2]);
}

static void pool(const hr_writing *w) {
    const hr_pool2d_params *params = w->use->params;
    sides size = sides_of(params->size, 1), padding = sides_of(params->padding, 0);
    sides stride = params->stride.count ? sides_of(params->stride, 1) : size;
    hr_attributes attributes = HR_ATTRIBUTES(
        HR_INTS_ATTRIBUTE("kernel_shape", size.values, 2), HR_INTS_ATTRIBUTE("strides", stride.values, 2),
        HR_INTS_ATTRIBUTE("pads", padding.values, 4), HR_INT_ATTRIBUTE("ceil_mode", params->ceil_mode),
        HR_INT_ATTRIBUTE("count_include_pad", params->count_include_pad));
    attributes.count -= w->use->op == &hr_op_max_pool2d;
    w->out[0] = HR_EMIT(w->to, w->theirs, attributes, w->in[0]);
}

static void batch_norm(const hr_writing *w) {
    double epsilon = ((const hr_batch_norm_params *)w->use->params)->epsilon;
    w->out[0] = hr_emit(w->to, "BatchNormalization", HR_ATTRIBUTES(HR_FLOAT_ATTRIBUTE("epsilon", epsilon)),
                        (hr_text_list){w->in, 5});
}

static void layer_norm(const hr_writing *w) {
    const hr_layer_norm_params *params = w->use->params;
    hr_type inner = *w->result;
    while (inner.shape.rank > params->axes) inner.shape = hr_shape_drop_first(&inner.shape);
    const char *scale = *w->in[1] ? w->in[1] : hr_name_of(w->to, hr_full(w->use->builder, &inner, 1));
    hr_attributes attributes = HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", -params->axes),
                                             HR_FLOAT_ATTRIBUTE("epsilon", params->epsilon));
    w->out[0] = HR_EMIT(w->to, "LayerNormalization", attributes, w->in[0], scale, w->in[2]);
}

static void softmax(const hr_writing *w) {
    int64_t axis = w->use->params ? ((const hr_softmax_params *)w->use->params)->axis : -1;
    w->out[0] = HR_EMIT(w->to, w->theirs, HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", axis)), w->in[0]);
}

/* [batch, time, heads, width] */
static hr_ref by_head(const hr_use *use, size_t input) {
    const int64_t *dims = use->in_type[input].shape.dims;
    int64_t heads = ((const hr_attention_params *)use->params)->heads;
    return hr_reshape(use->builder, use->in[input],
                      &(hr_shape){4, {dims[0], dims[1], heads, dims[2] / heads}});
}

static hr_ref only_where(hr_builder *b, hr_ref is_seen, hr_ref scores) {
    return HR_OP(b, select, is_seen, scores, hr_scalar_like(b, scores, -INFINITY));
}

static hr_ref causal_mask(hr_builder *b, int64_t queries, int64_t keys) {
    hr_ref rows = hr_reshape(b, hr_multiples(b, queries, 1), &(hr_shape){2, {queries, 1}});
    return HR_OP(b, greater_equal, rows, hr_multiples(b, keys, 1));
}

static void attention(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    const hr_attention_params *params = use->params;
    const hr_shape *q = &use->in_type[0].shape, *v = &use->in_type[2].shape;
    hr_ref queries = HR_TRANSPOSE(b, by_head(use, 0), 0, 2, 1, 3),
           keys = HR_TRANSPOSE(b, by_head(use, 1), 0, 2, 3, 1);
    hr_ref scores = hr_scale(b, hr_matmul(b, queries, false, keys, false), hr_attention_scale(params, q));
    hr_ref mask = use->in[3];
    if (mask != HR_NO_REF)
        scores = use->in_type[3].dtype == HR_BOOL ? only_where(b, mask, scores) : HR_OP(b, add, scores, mask);
    if (params->causal) scores = only_where(b, causal_mask(b, q->dims[1], v->dims[1]), scores);
    hr_ref shares = hr_softmax(b, scores);
    if (mask != HR_NO_REF) /* a query that sees no key gives 0, not NaN */
        shares = HR_OP(b, select, HR_OP(b, equal, scores, hr_scalar_like(b, scores, -INFINITY)),
                       hr_scalar_like(b, shares, 0), shares);
    hr_ref mixed = hr_matmul(b, shares, false, HR_TRANSPOSE(b, by_head(use, 2), 0, 2, 1, 3), false);
    *out = hr_reshape(b, HR_TRANSPOSE(b, mixed, 0, 2, 1, 3),
                      &(hr_shape){3, {q->dims[0], q->dims[1], v->dims[2]}});
}

/* ONNX orders them input, output, forget, candidate. */
static hr_ref with_their_gates(hr_builder *b, hr_ref ours) {
    const hr_ref *gates = hr_split(b, ours, 0, HR_LSTM_GATES);
    return gates ? hr_concat(b, (const hr_ref[]){gates[0], gates[3], gates[1], gates[2]}, HR_LSTM_GATES, 0)
                 : HR_NO_REF;
}

static const char *about_directions(const hr_writing *w, const char *op, const char *value, int64_t axis) {
    return HR_EMIT(w->to, op, HR_NO_ATTRIBUTES, value, hr_emit_ints(w->to, &axis, 1));
}

static const char *of_one_direction(const hr_writing *w, hr_ref ref) {
    return ref == HR_NO_REF ? "" : about_directions(w, "Unsqueeze", hr_name_of(w->to, ref), 0);
}

static void lstm(const hr_writing *w) {
    enum { X, FIRST_H, FIRST_C, FROM_INPUT, FROM_STATE, BIAS, LENGTHS };
    hr_builder *b = w->use->builder;
    const hr_ref *in = w->use->in;
    hr_ref biases = in[BIAS];
    if (biases != HR_NO_REF) {
        biases = with_their_gates(b, biases);
        biases = hr_concat(b, (const hr_ref[]){biases, hr_full(b, &w->use->in_type[BIAS], 0)}, 2, 0);
    }
    const char *inputs[7] = {hr_name_of(w->to, hr_swap_axes(b, in[X], 0, 1))};
    inputs[1] = of_one_direction(w, with_their_gates(b, in[FROM_INPUT]));
    inputs[2] = of_one_direction(w, with_their_gates(b, in[FROM_STATE]));
    inputs[3] = of_one_direction(w, biases);
    inputs[4] = in[LENGTHS] == HR_NO_REF ? "" : hr_name_of(w->to, hr_cast_to(b, in[LENGTHS], HR_I32));
    inputs[5] = of_one_direction(w, in[FIRST_H]);
    inputs[6] = of_one_direction(w, in[FIRST_C]);
    bool reverse = ((const hr_lstm_params *)w->use->params)->reverse;
    hr_attributes attributes = HR_ATTRIBUTES(HR_INT_ATTRIBUTE("hidden_size", w->result->shape.dims[2]),
                                             HR_TEXT_ATTRIBUTE("direction", reverse ? "reverse" : "forward"));
    hr_emit_all(w->to, "LSTM", attributes, (hr_text_list){inputs, HR_COUNTOF(inputs)}, w->out, 3);
    for (size_t i = 0; i < 3; i++) w->out[i] = about_directions(w, "Squeeze", w->out[i], i == 0 ? 1 : 0);
    static const int64_t batch_first[] = {1, 0, 2};
    w->out[0] =
        HR_EMIT(w->to, "Transpose", HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("perm", batch_first, 3)), w->out[0]);
}

const hr_writer hr_layer_writers[] = {
    {&hr_op_matmul, .write = matmul},
    {&hr_op_dense, .write = dense},
    {&hr_op_bias_add, .lower = bias_add},
    {&hr_op_conv2d, "Conv", .write = convolution},
    {&hr_op_conv2d_transpose, "ConvTranspose", .write = convolution},
    {&hr_op_max_pool2d, "MaxPool", .write = pool},
    {&hr_op_avg_pool2d, "AveragePool", .write = pool},
    {&hr_op_batch_norm_inference, .write = batch_norm},
    {&hr_op_layer_norm, .write = layer_norm},
    {&hr_op_softmax, "Softmax", .write = softmax},
    {&hr_op_softmax_rows, "Softmax", .write = softmax},
    {&hr_op_log_softmax, "LogSoftmax", .write = softmax},
    {&hr_op_log_softmax_rows, "LogSoftmax", .write = softmax},
    {&hr_op_attention, .lower = attention},
    {&hr_op_lstm, .write = lstm},
    {0},
};
