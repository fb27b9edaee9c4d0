/* Weights have PyTorch's names and layouts, so that a checkpoint is the state of the same nn.Sequential. */
#include "ops/channel.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matrix.h"
#include "ops/pooling.h"
#include "ops/shape.h"
#include "train/parts.h"
#include "train/registries.h"

#include <math.h>

enum { WIDEST_LAYER = 1 << 24 };

/* He's rule keeps the variance of activations steady from one rectified layer to the next. */
static hr_ref new_weight(hr_trace *trace, hr_shape shape) {
    hr_shape inputs = hr_shape_drop_first(&shape);
    return hr_trace_weight(trace, "weight", shape, sqrt(6.0 / (double)HR_MAX(hr_shape_count(&inputs), 1)));
}

static hr_ref new_bias(hr_trace *trace, int64_t outputs) {
    return hr_trace_weight(trace, "bias", (hr_shape){1, {outputs}}, 0);
}

static hr_ref refuse_input(hr_trace *trace, const hr_type *type, const char *expected) {
    hr_error cause;
    hr_error_set(&cause, "the input is %s, expected %s", hr_type_format(type).text, expected);
    return hr_graph_fail(trace->graph, HR_ERR_TYPE, &cause);
}

typedef struct {
    int64_t filters;
    hr_int_list size, stride, padding;
    bool bias;
} conv2d_params;

static hr_ref build_conv2d(hr_trace *trace, const void *params, hr_ref x, const hr_type *type) {
    const conv2d_params *p = params;
    if (type->dtype != HR_F32 || type->shape.rank != 4)
        return refuse_input(trace, type, "float32 [batch, channels, height, width]");
    hr_builder *builder = &trace->graph->builder;
    hr_conv2d_params window = {.stride = p->stride, .padding = p->padding};
    hr_shape shape = {4, {p->filters, type->shape.dims[1], hr_height_of(p->size), hr_width_of(p->size)}};
    hr_ref weight = new_weight(trace, shape);
    if (!p->bias) return HR_APPLY(builder, &hr_op_conv2d, &window, x, weight);
    hr_ref bias = new_bias(trace, p->filters);
    return HR_APPLY(builder, &hr_op_conv2d, &window, x, weight, bias);
}

static const hr_param conv2d_param_list[] = {
    {HR_PARAM(conv2d_params, filters, INT), .min = 1, .max = WIDEST_LAYER, .doc = "The output's channels."},
    {HR_WINDOW_PARAM(conv2d_params, size, 1), .doc = "The side of a filter, or [height, width]."},
    {HR_WINDOW_PARAM(conv2d_params, stride, 1), .fallback = "1", .doc = "The step between windows."},
    {HR_WINDOW_PARAM(conv2d_params, padding, 0), .fallback = "0", .doc = "Zeros added on each side."},
    {HR_PARAM(conv2d_params, bias, BOOL), .fallback = "true", .doc = "Adds a learnt value to each channel."},
};

static const hr_layer conv2d = {
    {"conv2d", "Convolves [batch, channels, height, width] with learnt filters.",
     HR_PARAMS(conv2d_params, conv2d_param_list)},
    build_conv2d,
};

typedef struct {
    int64_t units;
    bool bias;
} dense_params;

static hr_ref build_dense(hr_trace *trace, const void *params, hr_ref x, const hr_type *type) {
    const dense_params *p = params;
    if (type->shape.rank > 2)
        return refuse_input(trace, type, "[batch, features]; put \"flatten\" before it");
    if (type->dtype != HR_F32 || type->shape.rank != 2)
        return refuse_input(trace, type, "float32 [batch, features]");
    hr_builder *builder = &trace->graph->builder;
    hr_ref weight = new_weight(trace, (hr_shape){2, {p->units, type->shape.dims[1]}});
    hr_ref y = HR_APPLY(builder, &hr_op_matmul, &(hr_matmul_params){.transpose_b = true}, x, weight);
    return p->bias ? HR_APPLY(builder, &hr_op_bias_add, NULL, y, new_bias(trace, p->units)) : y;
}

static const hr_param dense_param_list[] = {
    {HR_PARAM(dense_params, units, INT), .min = 1, .max = WIDEST_LAYER, .doc = "The output's features."},
    {HR_PARAM(dense_params, bias, BOOL), .fallback = "true", .doc = "Adds a learnt value to each feature."},
};

static const hr_layer dense = {
    {"dense", "Multiplies [batch, features] by a learnt matrix.", HR_PARAMS(dense_params, dense_param_list)},
    build_dense,
};

/* Defines the `build` of a layer that is the operator of the same name, with the same parameters. */
#define DEFINE_PLAIN_BUILD(name)                                                                             \
    static hr_ref build_##name(hr_trace *trace, const void *params, hr_ref x, const hr_type *type) {         \
        (void)type;                                                                                          \
        return HR_APPLY(&trace->graph->builder, &hr_op_##name, params, x);                                   \
    }

DEFINE_PLAIN_BUILD(flatten)
DEFINE_PLAIN_BUILD(max_pool2d)
DEFINE_PLAIN_BUILD(relu)

static const hr_layer flatten = {{.name = "flatten", .doc = "Joins every axis but the batch's."},
                                 build_flatten};

static const hr_layer max_pool2d = {
    {"max_pool2d", "Keeps the largest value of each window of [batch, channels, height, width].",
     HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    build_max_pool2d,
};

static const hr_layer relu = {{.name = "relu", .doc = "Replaces negative values with zero."}, build_relu};

static const hr_descriptor *const layers[] = {
    &conv2d.descriptor, &dense.descriptor, &flatten.descriptor, &max_pool2d.descriptor, &relu.descriptor,
};

const hr_registry hr_layer_registry = {"layer", layers, HR_COUNTOF(layers)};
