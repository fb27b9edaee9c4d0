/* Every layer, and the parameters of those that others are made of. */
#ifndef HR_TRAIN_LAYERS_LAYERS_H
#define HR_TRAIN_LAYERS_LAYERS_H

#include "train/layers/initialisers.h"
#include "train/layers/layer.h"

/* In the order of the reference. */
/* clang-format off */
#define HR_EACH_LAYER(DO) \
    DO(sequential) DO(repeat) DO(residual) \
    DO(dense) DO(flatten) DO(dropout) DO(embedding) DO(one_hot) \
    DO(relu) DO(relu6) DO(leaky_relu) DO(prelu) DO(elu) DO(gelu) DO(silu) DO(softplus) DO(hswish) DO(hsigmoid) \
    DO(sigmoid) DO(tanh) DO(softmax) DO(log_softmax) \
    DO(batch_norm) DO(group_norm) DO(layer_norm) DO(norm) DO(clip_by_norm) \
    DO(conv2d) DO(conv2d_transpose) DO(max_pool2d) DO(avg_pool2d) DO(global_max_pool2d) DO(global_avg_pool2d) \
    DO(resnet_stage) DO(inverted_residual) DO(patches) DO(image_gradients) DO(psnr) DO(ssim) \
    DO(lstm) DO(position_embedding) DO(attention) DO(transformer_block) DO(time_step) \
    DO(graph_conv) DO(imported)
/* clang-format on */

#define HR_DECLARE_LAYER(name) extern const hr_layer hr_layer_##name;
HR_EACH_LAYER(HR_DECLARE_LAYER)

typedef struct {
    int64_t units;
    bool bias;
    hr_init init;
    bool shard;
} hr_dense_layer;

typedef struct {
    int64_t filters;
    hr_int_list size, stride, padding, dilation, output_padding;
    int64_t groups;
    bool bias;
    hr_init init;
} hr_conv2d_layer;

typedef struct {
    double epsilon, momentum, init_scale;
} hr_batch_norm_layer;

/* The defaults of the normalisations. */
#define HR_NORM_EPSILON 1e-5
#define HR_NORM_MOMENTUM 0.1

/* Gives `x` itself in evaluation. */
hr_ref hr_layer_drop(hr_trace *trace, hr_ref x, double rate);

/* The trace's key, with the place of this rank's rows if it shares the batch. */
hr_ref hr_layer_dropout_key(hr_trace *trace);

/* Starts an hr_param for a chance of dropout. */
#define HR_RATE_PARAM(owner, field) HR_PARAM(owner, field, NUMBER), .max = 1

/* A whole hr_param. */
#define HR_LENGTHS_PARAM(owner)                                                                              \
    {                                                                                                        \
        HR_PARAM(owner, lengths, TEXT), .fallback = "null",                                                  \
                                        .doc = "A column of each sample's steps before its padding."         \
    }

#endif
