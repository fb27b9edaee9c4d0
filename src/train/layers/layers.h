/* Every layer, and the parameters of those that others are made of. */
#ifndef HR_TRAIN_LAYERS_LAYERS_H
#define HR_TRAIN_LAYERS_LAYERS_H

#include "train/layers/initialisers.h"
#include "train/layers/layer.h"

/* In the order of the reference. */
/* clang-format off */
#define HR_EACH_LAYER(DO) \
    DO(sequential) DO(repeat) DO(residual) \
    DO(dense) DO(flatten) \
    DO(conv2d) DO(max_pool2d) \
    DO(relu) DO(relu6) DO(leaky_relu) DO(prelu) DO(elu) DO(gelu) DO(silu) DO(softplus) DO(hswish) DO(hsigmoid) \
    DO(sigmoid) DO(tanh)
/* clang-format on */

#define HR_DECLARE_LAYER(name) extern const hr_layer hr_layer_##name;
HR_EACH_LAYER(HR_DECLARE_LAYER)

typedef struct {
    int64_t units;
    bool bias;
    hr_init init;
} hr_dense_layer;

typedef struct {
    int64_t filters;
    hr_int_list size, stride, padding;
    bool bias;
    hr_init init;
} hr_conv2d_layer;

#endif
