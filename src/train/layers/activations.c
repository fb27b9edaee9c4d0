#include "ops/activation.h"
#include "ops/sequences/softmax.h"
#include "train/layers/layers.h"

#define DEFINE(op, ...)                                                                                      \
    const hr_layer hr_layer_##op = {{.name = #op, .doc = __VA_ARGS__}, hr_build_plain, &hr_op_##op}

DEFINE(relu, "Replaces negative values with zero.");
DEFINE(relu6, "Limits values to the range from 0 to 6.");
DEFINE(leaky_relu, "Scales negative values down.", HR_PARAMS(hr_alpha_params, hr_leaky_relu_param_list));
DEFINE(elu, "Bends negative values towards -alpha.", HR_PARAMS(hr_alpha_params, hr_elu_param_list));
DEFINE(gelu, "The Gaussian error linear unit.", HR_PARAMS(hr_gelu_params, hr_gelu_param_list));
DEFINE(silu, "x * sigmoid(x).");
DEFINE(softplus, "log(1 + exp(x)).");
DEFINE(hswish, "x * hsigmoid(x).");
DEFINE(hsigmoid, "relu6(x + 3) / 6.");
DEFINE(sigmoid, "1 / (1 + exp(-x)).");
DEFINE(tanh, "The hyperbolic tangent.");

static const hr_param axis_params[] = {
    {HR_AXIS_PARAM(hr_softmax_params, axis), .fallback = "-1", .doc = "The axis of the classes."},
};

DEFINE(softmax, "Turns scores into chances.", HR_PARAMS(hr_softmax_params, axis_params));
DEFINE(log_softmax, "Turns scores into the logarithms of chances.",
       HR_PARAMS(hr_softmax_params, axis_params));

typedef struct {
    bool per_channel;
    double slope;
} prelu_params;

static hr_ref build_prelu(const hr_layer_use *use) {
    const prelu_params *p = use->params;
    if (!hr_layer_takes(use, 2, HR_MAX_RANK, "floats of [batch, channels, ...]")) return HR_NO_REF;
    hr_shape shape = {1, {p->per_channel ? use->type.shape.dims[1] : 1}};
    hr_ref slopes = hr_layer_weight(use, "weight", shape, (hr_fill){.scale = p->slope});
    return HR_OP(use->builder, prelu, use->x, slopes);
}

static const hr_param prelu_param_list[] = {
    {HR_PARAM(prelu_params, per_channel, BOOL), .fallback = "false", .doc = "Gives each channel a slope."},
    {HR_PARAM(prelu_params, slope, NUMBER), .fallback = "0.25", .doc = "The first slope."},
};

const hr_layer hr_layer_prelu = {
    {"prelu", "Scales negative values by a learnt slope.", HR_PARAMS(prelu_params, prelu_param_list)},
    .build = build_prelu,
};
