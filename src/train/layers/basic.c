/* Layers for data of any kind. */
#include "ops/arrays/concat.h"
#include "ops/arrays/gather.h"
#include "ops/matrix.h"
#include "ops/sequences/dropout.h"
#include "ops/shape.h"
#include "train/layers/layers.h"

static hr_ref build_dense(const hr_layer_use *use) {
    const hr_dense_layer *p = use->params;
    const hr_shape *input = &use->type.shape;
    /* Along the rows of a picture it would work, and seldom be what was meant. */
    const char *expected = input->rank > 3 ? "[batch, features]; put \"flatten\" before it"
                                           : "floats of [batch, features] or [batch, time, features]";
    if (!hr_layer_takes(use, 2, 3, expected)) return HR_NO_REF;
    hr_shape shape = {2, {p->units, input->dims[input->rank - 1]}};
    hr_ref weight = hr_layer_matrix(use, shape, hr_init_fill(p->init, &shape), use->type.dtype, p->shard);
    if (!p->bias) return HR_OP(use->builder, dense, use->x, weight);
    hr_ref bias = hr_layer_bias(use, "bias", p->units);
    return HR_OP(use->builder, dense, use->x, weight, bias);
}

static const hr_param dense_params[] = {
    {HR_WIDTH_PARAM(hr_dense_layer, units), .doc = "The output's features."},
    {HR_PARAM(hr_dense_layer, bias, BOOL), .fallback = "true", .doc = "Adds a learnt value to each feature."},
    HR_INIT_PARAMS(hr_dense_layer, "he_uniform", "1"),
    {HR_PARAM(hr_dense_layer, shard, BOOL), .fallback = "false", .doc = "Divides the units among the ranks."},
};

const hr_layer hr_layer_dense = {
    {"dense", "Multiplies [batch, features] or [batch, time, features] by a learnt matrix.",
     HR_PARAMS(hr_dense_layer, dense_params)},
    .build = build_dense,
};

const hr_layer hr_layer_flatten = {
    {.name = "flatten", .doc = "Joins every axis but the batch's."}, hr_build_plain, &hr_op_flatten};

hr_ref hr_layer_dropout_key(hr_trace *trace) {
    hr_graph *graph = trace->graph;
    hr_ref key = hr_trace_key(trace);
    if (graph->slice.rows == 0) return key;
    hr_ref rows = hr_scalar(&graph->builder, HR_I64, (double)graph->slice.rows);
    return HR_APPLY(&graph->builder, &hr_op_pack, &(hr_axis_params){0}, key, graph->first_row, rows);
}

hr_ref hr_layer_drop(hr_trace *trace, hr_ref x, double rate) {
    if (!trace->is_training || rate == 0) return x;
    hr_dropout_params params = {.rate = rate, .stream = trace->streams++};
    hr_ref key = hr_layer_dropout_key(trace);
    return HR_APPLY(&trace->graph->builder, &hr_op_dropout, &params, x, key);
}

static hr_ref build_dropout(const hr_layer_use *use) {
    return hr_layer_drop(use->trace, use->x, ((const hr_dropout_params *)use->params)->rate);
}

static const hr_param dropout_params[] = {HR_DROPOUT_RATE_PARAM(hr_dropout_params)};

const hr_layer hr_layer_dropout = {
    {"dropout", "In training, zeroes elements at random and scales the rest up.",
     HR_PARAMS(hr_dropout_params, dropout_params)},
    .build = build_dropout,
};

typedef struct {
    int64_t count, features;
    hr_init init;
    bool shard;
} embedding_params;

static hr_ref build_embedding(const hr_layer_use *use) {
    const embedding_params *p = use->params;
    if (!hr_dtype_is_integer(use->type.dtype))
        return hr_refuse(use->builder, "the input is %s, expected integers", hr_type_format(&use->type).text);
    hr_shape shape = {2, {p->count, p->features}};
    hr_ref table = hr_layer_matrix(use, shape, hr_init_fill(p->init, &shape), HR_F32, p->shard);
    return hr_cast_to(use->builder, hr_take(use->builder, table, use->x, 0), use->trace->compute);
}

static const hr_param embedding_param_list[] = {
    {HR_WIDTH_PARAM(embedding_params, count), .doc = "The number of ids."},
    {HR_WIDTH_PARAM(embedding_params, features), .doc = "The length of a vector."},
    HR_INIT_PARAMS(embedding_params, "normal", "1"),
    {HR_PARAM(embedding_params, shard, BOOL), .fallback = "false", .doc = "Divides the ids among the ranks."},
};

const hr_layer hr_layer_embedding = {
    {"embedding", "Replaces each id with a learnt vector, on a new last axis.",
     HR_PARAMS(embedding_params, embedding_param_list)},
    .build = build_embedding,
};

static hr_ref build_one_hot(const hr_layer_use *use) {
    hr_one_hot_params params = *(const hr_one_hot_params *)use->params;
    params.dtype = (int)use->trace->compute;
    return HR_APPLY(use->builder, &hr_op_one_hot, &params, use->x);
}

static const hr_param one_hot_params[] = {
    {HR_WIDTH_PARAM(hr_one_hot_params, depth), .doc = "The number of ids."},
};

const hr_layer hr_layer_one_hot = {
    {"one_hot", "Replaces each id with zeros and a one, on a new last axis.",
     HR_PARAMS(hr_one_hot_params, one_hot_params)},
    .build = build_one_hot,
};
