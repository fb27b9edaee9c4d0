#include "ops/convolution.h"
#include "ops/pooling.h"
#include "train/layers/layers.h"

static hr_ref build_conv2d(const hr_layer_use *use) {
    const hr_conv2d_layer *p = use->params;
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    hr_conv2d_params window = {.stride = p->stride, .padding = p->padding};
    hr_shape shape = {4, {p->filters, use->type.shape.dims[1], hr_height_of(p->size), hr_width_of(p->size)}};
    hr_ref weight = hr_layer_weight(use, "weight", shape, hr_init_fill(p->init, &shape));
    if (!p->bias) return HR_APPLY(use->builder, &hr_op_conv2d, &window, use->x, weight);
    hr_ref bias = hr_layer_bias(use, "bias", p->filters);
    return HR_APPLY(use->builder, &hr_op_conv2d, &window, use->x, weight, bias);
}

static const hr_param conv2d_params[] = {
    {HR_WIDTH_PARAM(hr_conv2d_layer, filters), .doc = "The output's channels."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, size, 1), .doc = "The side of a filter, or [height, width]."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, stride, 1), .fallback = "1", .doc = "The step between windows."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, padding, 0), .fallback = "0", .doc = "Zeros added on each side."},
    {HR_PARAM(hr_conv2d_layer, bias, BOOL), .fallback = "true",
     .doc = "Adds a learnt value to each channel."},
    HR_INIT_PARAMS(hr_conv2d_layer, "he_uniform", "1"),
};

const hr_layer hr_layer_conv2d = {
    {"conv2d", "Convolves [batch, channels, height, width] with learnt filters.",
     HR_PARAMS(hr_conv2d_layer, conv2d_params)},
    .build = build_conv2d,
};

const hr_layer hr_layer_max_pool2d = {
    {"max_pool2d", "Keeps the largest value of each window of [batch, channels, height, width].",
     HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    hr_build_plain,
    &hr_op_max_pool2d,
};
