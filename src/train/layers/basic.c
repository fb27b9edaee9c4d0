#include "ops/channel.h"
#include "ops/matrix.h"
#include "ops/shape.h"
#include "train/layers/layers.h"

static hr_ref build_dense(const hr_layer_use *use) {
    const hr_dense_layer *p = use->params;
    if (!hr_layer_takes(use, 2, 2, "[batch, features]; put \"flatten\" before it")) return HR_NO_REF;
    hr_shape shape = {2, {p->units, use->type.shape.dims[1]}};
    hr_ref weight = hr_layer_weight(use, "weight", shape, hr_init_fill(p->init, &shape));
    hr_ref y =
        HR_APPLY(use->builder, &hr_op_matmul, &(hr_matmul_params){.transpose_b = true}, use->x, weight);
    return p->bias ? HR_OP(use->builder, bias_add, y, hr_layer_bias(use, "bias", p->units)) : y;
}

static const hr_param dense_params[] = {
    {HR_WIDTH_PARAM(hr_dense_layer, units), .doc = "The output's features."},
    {HR_PARAM(hr_dense_layer, bias, BOOL), .fallback = "true", .doc = "Adds a learnt value to each feature."},
    HR_INIT_PARAMS(hr_dense_layer, "he_uniform", "1"),
};

const hr_layer hr_layer_dense = {
    {"dense", "Multiplies [batch, features] by a learnt matrix.", HR_PARAMS(hr_dense_layer, dense_params)},
    .build = build_dense,
};

const hr_layer hr_layer_flatten = {
    {.name = "flatten", .doc = "Joins every axis but the batch's."}, hr_build_plain, &hr_op_flatten};
