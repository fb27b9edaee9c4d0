/* Attention and what goes with it. Weights have the names of PyTorch's TransformerEncoderLayer. */
#include "ops/activation.h"
#include "ops/arrays/slice.h"
#include "ops/matrix.h"
#include "ops/sequences/attention.h"
#include "ops/sequences/layer_norm.h"
#include "train/layers/layers.h"

typedef struct {
    int64_t length, position;
    hr_init init;
} time_params;

static hr_ref build_position_embedding(const hr_layer_use *use) {
    const time_params *p = use->params;
    if (!hr_layer_takes(use, 3, 3, HR_SEQUENCES)) return HR_NO_REF;
    const int64_t *dims = use->type.shape.dims;
    hr_shape shape = {2, {p->length, dims[2]}};
    if (dims[1] > p->length)
        return hr_refuse(use->builder, "the input %s has more steps than the table %s",
                         hr_shape_format(&use->type.shape).text, hr_shape_format(&shape).text);
    hr_ref table = hr_layer_weight(use, "weight", shape, hr_init_fill(p->init, &shape));
    return HR_OP(use->builder, add, use->x, hr_slice_axis(use->builder, table, 0, 0, dims[1]));
}

static const hr_param position_params[] = {
    {HR_WIDTH_PARAM(time_params, length), .doc = "The most steps."},
    HR_INIT_PARAMS(time_params, "normal", "0.02"),
};

const hr_layer hr_layer_position_embedding = {
    {"position_embedding", "Adds a learnt vector to each step of [batch, time, features].",
     HR_PARAMS(time_params, position_params)},
    .build = build_position_embedding,
};

static hr_ref build_time_step(const hr_layer_use *use) {
    int64_t position = ((const time_params *)use->params)->position;
    if (!hr_layer_takes(use, 3, 3, HR_SEQUENCES)) return HR_NO_REF;
    const int64_t *dims = use->type.shape.dims;
    if (position >= dims[1] || position < -dims[1])
        return hr_refuse(use->builder, "%s has no step %" PRId64, hr_type_format(&use->type).text, position);
    hr_ref step = hr_slice_axis(use->builder, use->x, 1, position < 0 ? position + dims[1] : position, 1);
    return hr_reshape(use->builder, step, &(hr_shape){2, {dims[0], dims[2]}});
}

static const hr_param time_step_params[] = {
    {HR_PARAM(time_params, position, INT), .fallback = "0", .doc = "A negative one counts from the end."},
};

const hr_layer hr_layer_time_step = {
    {"time_step", "One step of [batch, time, features], as [batch, features].",
     HR_PARAMS(time_params, time_step_params)},
    .build = build_time_step,
};

enum { ACTIVATION_GELU, ACTIVATION_RELU };

typedef struct {
    int64_t heads;
    bool causal;
    double dropout;
    const char *lengths;
    hr_init init;
    int64_t hidden; /* from here on, only of a block */
    int activation;
    bool norm_first;
    double epsilon;
} block_params;

/* [batch, 1, 1, time], true before the padding. */
static hr_ref padding_mask(const hr_layer_use *use, const char *column) {
    hr_builder *b = use->builder;
    const int64_t *dims = use->type.shape.dims;
    hr_ref lengths = hr_trace_column(use->trace, column);
    hr_type type = hr_type_of(b, lengths);
    if (!hr_dtype_is_integer(type.dtype) || type.shape.rank != 1 || type.shape.dims[0] != dims[0])
        return hr_refuse(b, "the lengths are %s, expected an integer for each sample of %s",
                         hr_type_format(&type).text, hr_type_format(&use->type).text);
    lengths = hr_reshape(b, hr_cast_to(b, lengths, HR_I64), &(hr_shape){4, {dims[0], 1, 1, 1}});
    return HR_OP(b, less, hr_multiples(b, dims[1], 1), lengths);
}

static hr_ref add_dense(const hr_layer_use *use, const char *name, int64_t units, hr_ref x) {
    hr_dense_layer dense = {units, true, .init = ((const block_params *)use->params)->init};
    return hr_sublayer(use->trace, name, &hr_layer_dense, &dense, x);
}

static hr_ref build_attention(const hr_layer_use *use) {
    const block_params *p = use->params;
    if (!hr_layer_takes(use, 3, 3, HR_SEQUENCES)) return HR_NO_REF;
    hr_builder *b = use->builder;
    int64_t features = use->type.shape.dims[2];
    hr_shape shape = {2, {3 * features, features}};
    hr_ref weight = hr_layer_weight(use, "in_proj_weight", shape, hr_init_fill(p->init, &shape));
    hr_ref bias = hr_layer_bias(use, "in_proj_bias", 3 * features);
    hr_ref inputs[5];
    size_t count = 0;
    for (; count < 3; count++) { /* cutting the weight moves less than cutting its product would */
        int64_t first = (int64_t)count * features;
        inputs[count] = HR_OP(b, dense, use->x, hr_slice_axis(b, weight, 0, first, features),
                              hr_slice_axis(b, bias, 0, first, features));
    }
    hr_attention_params params = {.heads = p->heads, .causal = p->causal};
    bool drops = use->trace->is_training && p->dropout > 0;
    if (drops) {
        params.rate = p->dropout;
        params.stream = use->trace->streams++;
        inputs[count++] = hr_layer_dropout_key(use->trace);
    }
    if (p->lengths) inputs[count++] = padding_mask(use, p->lengths);
    const hr_op *op = drops ? &hr_op_attention_with_dropout : &hr_op_attention;
    return add_dense(use, "out_proj", features, hr_result(b->apply(b, op, &params, inputs, count), 0));
}

static hr_ref attend(const hr_layer_use *use, hr_ref x) {
    return hr_sublayer(use->trace, "self_attn", &hr_layer_attention, use->params, x);
}

static hr_ref feed_forward(const hr_layer_use *use, hr_ref x) {
    const block_params *p = use->params;
    int64_t features = use->type.shape.dims[2];
    x = add_dense(use, "linear1", p->hidden ? p->hidden : 4 * features, x);
    x = p->activation == ACTIVATION_RELU ? HR_OP(use->builder, relu, x)
                                         : HR_APPLY(use->builder, &hr_op_gelu, &(hr_gelu_params){0}, x);
    return add_dense(use, "linear2", features, hr_layer_drop(use->trace, x, p->dropout));
}

static hr_ref add_branch(const hr_layer_use *use, hr_ref (*branch)(const hr_layer_use *use, hr_ref x),
                         const char *norm_name, hr_ref x) {
    const block_params *p = use->params;
    const hr_layer_norm_params norm = {.axes = 1, .epsilon = p->epsilon};
    hr_ref y = p->norm_first ? hr_sublayer(use->trace, norm_name, &hr_layer_layer_norm, &norm, x) : x;
    y = hr_layer_drop(use->trace, branch(use, y), p->dropout);
    y = HR_OP(use->builder, add, x, y);
    return p->norm_first ? y : hr_sublayer(use->trace, norm_name, &hr_layer_layer_norm, &norm, y);
}

static hr_ref build_block(const hr_layer_use *use) {
    if (!hr_layer_takes(use, 3, 3, HR_SEQUENCES)) return HR_NO_REF;
    return add_branch(use, feed_forward, "norm2", add_branch(use, attend, "norm1", use->x));
}

static const char *const activations[] = {[ACTIVATION_GELU] = "gelu", [ACTIVATION_RELU] = "relu", NULL};

enum { BLOCK_ONLY_PARAMS = 4 };

static const hr_param block_param_list[] = {
    {HR_WIDTH_PARAM(block_params, heads), .doc = "It must divide the features."},
    {HR_PARAM(block_params, causal, BOOL), .fallback = "false", .doc = "Hides later steps from each step."},
    {HR_RATE_PARAM(block_params, dropout), .fallback = "0", .doc = "The rate of dropout."},
    HR_LENGTHS_PARAM(block_params),
    HR_INIT_PARAMS(block_params, "xavier_uniform", "1"),
    {HR_WIDTH_PARAM(block_params, hidden), .fallback = "null",
     .doc = "The features between the two dense layers; by default four times the input's."},
    {HR_PARAM(block_params, activation, CHOICE), .fallback = "\"gelu\"", .choices = activations,
     .doc = "What lies between them."},
    {HR_PARAM(block_params, norm_first, BOOL), .fallback = "true",
     .doc = "Normalises what enters each branch, rather than each sum."},
    {HR_PARAM(block_params, epsilon, NUMBER), .fallback = "1e-5", .max = 1, .doc = "Of its normalisations."},
};

const hr_layer hr_layer_attention = {
    {"attention", "Self-attention with several heads, on [batch, time, features].", block_param_list,
     .param_count = HR_COUNTOF(block_param_list) - BLOCK_ONLY_PARAMS, .params_size = sizeof(block_params)},
    .build = build_attention,
};

const hr_layer hr_layer_transformer_block = {
    {"transformer_block", "Self-attention and then two dense layers, each as a normalised residual branch.",
     HR_PARAMS(block_params, block_param_list)},
    .build = build_block,
};
