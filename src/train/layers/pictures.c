/* Convolution and pooling. */
#include "ops/convolution.h"
#include "ops/pooling.h"
#include "ops/reduction.h"
#include "train/layers/layers.h"

static hr_ref build_convolution(const hr_layer_use *use) {
    const hr_conv2d_layer *p = use->params;
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    int64_t channels = use->type.shape.dims[1];
    if (channels % p->groups != 0 || p->filters % p->groups != 0)
        return hr_refuse(use->builder,
                         "%" PRId64 " groups must divide both the %" PRId64 " filters and the channels of %s",
                         p->groups, p->filters, hr_type_format(&use->type).text);
    bool is_transposed = use->layer->op == &hr_op_conv2d_transpose;
    hr_shape shape = {4,
                      {is_transposed ? channels : p->filters,
                       (is_transposed ? p->filters : channels) / p->groups, hr_height_of(p->size),
                       hr_width_of(p->size)}};
    hr_conv2d_params window = {.stride = p->stride,
                               .padding = p->padding,
                               .dilation = p->dilation,
                               .groups = p->groups,
                               .output_padding = p->output_padding};
    hr_ref weight = hr_layer_weight(use, "weight", shape, hr_init_fill(p->init, &shape));
    if (!p->bias) return HR_APPLY(use->builder, use->layer->op, &window, use->x, weight);
    hr_ref bias = hr_layer_bias(use, "bias", p->filters);
    return HR_APPLY(use->builder, use->layer->op, &window, use->x, weight, bias);
}

/* conv2d has all but the last. */
static const hr_param convolution_params[] = {
    {HR_WIDTH_PARAM(hr_conv2d_layer, filters), .doc = "The output's channels."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, size, 1), .doc = "The side of a filter, or [height, width]."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, stride, 1), .fallback = "1", .doc = "The step between windows."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, padding, 0), .fallback = "0",
     .doc = "Zeros added on each side; if transposed, what is cut from each side."},
    {HR_WINDOW_PARAM(hr_conv2d_layer, dilation, 1), .fallback = "1",
     .doc = "The step between a filter's taps."},
    {HR_WIDTH_PARAM(hr_conv2d_layer, groups), .fallback = "1",
     .doc = "Parts of the channels that are filtered apart."},
    {HR_PARAM(hr_conv2d_layer, bias, BOOL), .fallback = "true",
     .doc = "Adds a learnt value to each channel."},
    HR_INIT_PARAMS(hr_conv2d_layer, "he_uniform", "1"),
    {HR_WINDOW_PARAM(hr_conv2d_layer, output_padding, 0), .fallback = "0",
     .doc = "Further rows and columns at the end."},
};

const hr_layer hr_layer_conv2d = {
    {"conv2d", "Convolves [batch, channels, height, width] with learnt filters.", convolution_params,
     .param_count = HR_COUNTOF(convolution_params) - 1, .params_size = sizeof(hr_conv2d_layer)},
    build_convolution,
    &hr_op_conv2d,
};

const hr_layer hr_layer_conv2d_transpose = {
    {"conv2d_transpose", "The transpose of conv2d, whose stride enlarges pictures.",
     HR_PARAMS(hr_conv2d_layer, convolution_params)},
    build_convolution,
    &hr_op_conv2d_transpose,
};

const hr_layer hr_layer_max_pool2d = {
    {"max_pool2d", "Keeps the largest value of each window of [batch, channels, height, width].",
     HR_PARAMS(hr_pool2d_params, hr_pool2d_param_list)},
    hr_build_plain,
    &hr_op_max_pool2d,
};

const hr_layer hr_layer_avg_pool2d = {
    {"avg_pool2d", "The mean of each window of [batch, channels, height, width].",
     HR_PARAMS(hr_pool2d_params, hr_avg_pool2d_param_list)},
    hr_build_plain,
    &hr_op_avg_pool2d,
};

static hr_ref build_global_pool(const hr_layer_use *use) {
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    hr_reduce_params planes = {.axis = {(const int64_t[]){2, 3}, 2}};
    return HR_APPLY(use->builder, use->layer->op, &planes, use->x);
}

const hr_layer hr_layer_global_max_pool2d = {
    {.name = "global_max_pool2d", .doc = "The largest value of each plane, as [batch, channels]."},
    build_global_pool,
    &hr_op_reduce_max,
};

const hr_layer hr_layer_global_avg_pool2d = {
    {.name = "global_avg_pool2d", .doc = "The mean of each plane, as [batch, channels]."},
    build_global_pool,
    &hr_op_reduce_mean,
};
