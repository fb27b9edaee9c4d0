/* Layers that normalise, and those that measure or limit a length. */
#include "ops/arrays/norms.h"
#include "ops/batch_norm.h"
#include "ops/ranks/collectives.h"
#include "ops/sequences/layer_norm.h"
#include "ops/shape.h"
#include "train/layers/layers.h"

#define CHANNELS "floats of [batch, channels, ...]"
#define EPSILON_PARAM(owner)                                                                                 \
    { HR_PARAM(owner, epsilon, NUMBER), .fallback = "1e-5", .max = 1, .doc = "Added to the variance." }

static void follow(const hr_layer_use *use, hr_ref running, hr_ref current, double correction) {
    hr_builder *b = use->builder;
    double momentum = ((const hr_batch_norm_layer *)use->params)->momentum;
    hr_ref part = hr_scale(b, HR_OP(b, stop_gradient, current), momentum * correction);
    hr_trace_update(use->trace, running, HR_OP(b, add, hr_scale(b, running, 1 - momentum), part));
}

/* Gives y, and the mean and the unbiased variance over the ranks. The passes drop the first normalisation. */
static void normalise_over_ranks(const hr_layer_use *use, hr_batch_norm_params params, hr_ref weight,
                                 hr_ref bias, int64_t count, hr_ref results[3]) {
    hr_builder *b = use->builder;
    bool is_stand_in = use->trace->graph->slice.is_stand_in;
    const hr_ref *own = HR_APPLY_ALL(b, &hr_op_batch_norm, &params, use->x, weight, bias);
    const hr_ref *pooled =
        HR_APPLY_ALL(b, &hr_op_pool_moments, &(hr_pool_moments_params){is_stand_in ? 0 : count},
                     hr_result(own, 1), hr_result(own, 2));
    params.rows = is_stand_in ? HR_OTHER_RANKS : HR_ALL_RANKS;
    results[0] = HR_APPLY(b, &hr_op_global_batch_norm, &params, use->x, weight, bias, hr_result(pooled, 0),
                          hr_result(pooled, 1));
    results[1] = hr_result(pooled, 0);
    results[2] = hr_result(pooled, 2);
}

static hr_ref build_batch_norm(const hr_layer_use *use) {
    const hr_batch_norm_layer *p = use->params;
    if (!hr_layer_takes(use, 2, HR_MAX_RANK, CHANNELS)) return HR_NO_REF;
    hr_trace *trace = use->trace;
    const hr_shape *input = &use->type.shape;
    hr_type by_channel = {HR_F32, {1, {input->dims[1]}}};
    hr_ref weight = hr_trace_weight(trace, "weight", by_channel.shape, (hr_fill){.scale = p->init_scale});
    hr_ref bias = hr_trace_weight(trace, "bias", by_channel.shape, (hr_fill){0});
    hr_ref mean = hr_trace_statistic(trace, "running_mean", by_channel, 0);
    hr_ref variance = hr_trace_statistic(trace, "running_var", by_channel, 1);
    hr_ref batches = hr_trace_statistic(trace, "num_batches_tracked", (hr_type){.dtype = HR_I64}, 0);
    hr_batch_norm_params params = {.epsilon = p->epsilon};
    if (!trace->is_training || hr_name_is_chosen(trace->frozen, hr_trace_join(trace, "running_mean")))
        return HR_APPLY(use->builder, &hr_op_batch_norm_inference, &params, use->x, weight, bias, mean,
                        variance);

    double count = (double)input->dims[0] * (double)hr_shape_span(input, 2, input->rank);
    bool is_global = trace->graph->slice.rows > 0;
    if (count < 2 && !is_global)
        return hr_refuse(use->builder, "training needs several values a channel, but the input is %s",
                         hr_type_format(&use->type).text);
    hr_ref global[3];
    if (is_global) normalise_over_ranks(use, params, weight, bias, (int64_t)count, global);
    const hr_ref *results =
        is_global ? global : HR_APPLY_ALL(use->builder, &hr_op_batch_norm, &params, use->x, weight, bias);
    follow(use, mean, hr_result(results, 1), 1);
    follow(use, variance, hr_result(results, 2), is_global ? 1 : count / (count - 1));
    hr_trace_update(trace, batches, hr_shift(use->builder, batches, 1));
    return hr_result(results, 0);
}

static const hr_param batch_norm_params[] = {
    {HR_PARAM(hr_batch_norm_layer, momentum, NUMBER), .fallback = "0.1", .max = 1,
     .doc = "The share of each batch in the running statistics, as in PyTorch."},
    EPSILON_PARAM(hr_batch_norm_layer),
    {HR_PARAM(hr_batch_norm_layer, init_scale, NUMBER), .fallback = "1", .doc = "The first weight."},
};

const hr_layer hr_layer_batch_norm = {
    {"batch_norm",
     "Normalises each channel of [batch, channels, ...]: by the batch's statistics in training, and by "
     "running "
     "ones in evaluation.",
     HR_PARAMS(hr_batch_norm_layer, batch_norm_params)},
    .build = build_batch_norm,
};

static hr_ref normalise(const hr_layer_use *use, hr_shape shape) {
    hr_ref weight = hr_layer_weight(use, "weight", shape, (hr_fill){.scale = 1});
    hr_ref bias = hr_layer_weight(use, "bias", shape, (hr_fill){0});
    return HR_APPLY(use->builder, use->layer->op, use->params, use->x, weight, bias);
}

static hr_ref build_group_norm(const hr_layer_use *use) {
    if (!hr_layer_takes(use, 2, HR_MAX_RANK, CHANNELS)) return HR_NO_REF;
    return normalise(use, (hr_shape){1, {use->type.shape.dims[1]}});
}

static const hr_param group_norm_params[] = {
    {HR_WIDTH_PARAM(hr_group_norm_params, groups), .doc = "It must divide the channels."},
    EPSILON_PARAM(hr_group_norm_params),
};

const hr_layer hr_layer_group_norm = {
    {"group_norm", "Normalises groups of channels within each sample of [batch, channels, ...].",
     HR_PARAMS(hr_group_norm_params, group_norm_params)},
    build_group_norm,
    &hr_op_group_norm,
};

static hr_ref build_layer_norm(const hr_layer_use *use) {
    int axes = (int)((const hr_layer_norm_params *)use->params)->axes;
    if (!hr_layer_takes(use, axes, HR_MAX_RANK, "floats on at least as many axes as are normalised"))
        return HR_NO_REF;
    hr_shape shape = use->type.shape;
    while (shape.rank > axes) shape = hr_shape_drop_first(&shape);
    return normalise(use, shape);
}

static const hr_param layer_norm_params[] = {
    {HR_PARAM(hr_layer_norm_params, axes, INT), .fallback = "1", .min = 1, .max = HR_MAX_RANK,
     .doc = "How many of the last axes."},
    EPSILON_PARAM(hr_layer_norm_params),
};

const hr_layer hr_layer_layer_norm = {
    {"layer_norm", "Normalises over the last axes.", HR_PARAMS(hr_layer_norm_params, layer_norm_params)},
    build_layer_norm,
    &hr_op_layer_norm,
};

#define AXES_DOC "The axes that a length is taken over; by default all."

static const hr_param norm_params[] = {
    {HR_AXES_PARAM(hr_reduce_params, axis), .fallback = "null", .doc = AXES_DOC},
    {HR_PARAM(hr_reduce_params, keep_dims, BOOL), .fallback = "false",
     .doc = "Keeps them, with a length of 1."},
};

const hr_layer hr_layer_norm = {
    {"norm", "The Euclidean length.", HR_PARAMS(hr_reduce_params, norm_params)},
    hr_build_plain,
    &hr_op_norm,
};

typedef struct {
    double clip_norm;
    hr_int_list axis;
} clip_params;

static hr_ref build_clip_by_norm(const hr_layer_use *use) {
    const clip_params *p = use->params;
    hr_ref limit = hr_scalar_like(use->builder, use->x, p->clip_norm);
    return HR_APPLY(use->builder, &hr_op_clip_by_norm, &(hr_rescaling_params){.axis = p->axis}, use->x,
                    limit);
}

static const hr_param clip_param_list[] = {
    {HR_PARAM(clip_params, clip_norm, NUMBER), .min = 1e-18, .max = 1e18, .doc = "The greatest length."},
    {HR_AXES_PARAM(clip_params, axis), .fallback = "null", .doc = AXES_DOC},
};

const hr_layer hr_layer_clip_by_norm = {
    {"clip_by_norm", "Scales down whatever has too great a Euclidean length.",
     HR_PARAMS(clip_params, clip_param_list)},
    .build = build_clip_by_norm,
};
