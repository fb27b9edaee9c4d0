/* The parts of well-known networks for pictures. Weights have torchvision's names. */
#include "ops/arrays/concat.h"
#include "ops/arrays/transpose.h"
#include "train/layers/layers.h"

#include <stdio.h>

/* A convolution that keeps the size but for its stride, and the normalisation after it. */
typedef struct {
    const char *conv, *norm;
    int64_t filters, size, stride;
    bool is_depthwise;
    bool ends_branch; /* its weight starts at zero, so that a new block passes its input on */
} unit;

static hr_ref add_unit(hr_trace *trace, unit u, hr_ref x) {
    hr_conv2d_layer conv = {.filters = u.filters,
                            .size = {&u.size, 1},
                            .stride = {&u.stride, 1},
                            .padding = {&(int64_t){u.size / 2}, 1},
                            .groups = u.is_depthwise ? u.filters : 1,
                            .init = {HR_INIT_HE_UNIFORM, 1}};
    hr_batch_norm_layer norm = {HR_NORM_EPSILON, HR_NORM_MOMENTUM, u.ends_branch ? 0 : 1};
    x = hr_sublayer(trace, u.conv, &hr_layer_conv2d, &conv, x);
    return hr_sublayer(trace, u.norm, &hr_layer_batch_norm, &norm, x);
}

typedef struct {
    int64_t filters, blocks, stride;
    bool bottleneck, zero_init;
} stage_params;

static hr_ref build_resnet_block(const hr_layer_use *use) {
    const stage_params *p = use->params;
    hr_trace *trace = use->trace;
    hr_builder *b = use->builder;
    int64_t outputs = p->bottleneck ? 4 * p->filters : p->filters;
    hr_ref y, shortcut = use->x;
    if (p->bottleneck) {
        y = HR_OP(b, relu, add_unit(trace, (unit){"conv1", "bn1", p->filters, 1, .stride = 1}, use->x));
        y = HR_OP(b, relu, add_unit(trace, (unit){"conv2", "bn2", p->filters, 3, .stride = p->stride}, y));
        y = add_unit(trace, (unit){"conv3", "bn3", outputs, 1, 1, .ends_branch = p->zero_init}, y);
    } else {
        y = HR_OP(b, relu, add_unit(trace, (unit){"conv1", "bn1", outputs, 3, .stride = p->stride}, use->x));
        y = add_unit(trace, (unit){"conv2", "bn2", outputs, 3, 1, .ends_branch = p->zero_init}, y);
    }
    if (p->stride > 1 || outputs != use->type.shape.dims[1])
        shortcut =
            add_unit(trace, (unit){"downsample.0", "downsample.1", outputs, 1, .stride = p->stride}, use->x);
    return HR_OP(b, relu, HR_OP(b, add, y, shortcut));
}

static const hr_layer resnet_block = {{.name = "resnet_stage"}, .build = build_resnet_block};

static hr_ref build_resnet_stage(const hr_layer_use *use) {
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    stage_params block = *(const stage_params *)use->params;
    hr_ref x = use->x;
    for (int64_t i = 0; i < block.blocks; i++, block.stride = 1) {
        char name[24];
        snprintf(name, sizeof name, "%" PRId64, i);
        x = hr_sublayer(use->trace, name, &resnet_block, &block, x);
    }
    return x;
}

#define STRIDE_PARAM(owner) HR_PARAM(owner, stride, INT), .fallback = "1", .min = 1, .max = 64

static const hr_param stage_param_list[] = {
    {HR_WIDTH_PARAM(stage_params, filters), .doc = "The channels of the 3 x 3 convolutions."},
    {HR_PARAM(stage_params, blocks, INT), .min = 1, .max = 1000, .doc = "The number of blocks."},
    {STRIDE_PARAM(stage_params), .doc = "Of the first block."},
    {HR_PARAM(stage_params, bottleneck, BOOL), .fallback = "false",
     .doc = "Uses the blocks of ResNet-50, which give four times as many channels."},
    {HR_PARAM(stage_params, zero_init, BOOL), .fallback = "false",
     .doc = "Starts the last normalisation of each block at zero."},
};

const hr_layer hr_layer_resnet_stage = {
    {"resnet_stage", "Residual blocks of one width, as in torchvision's ResNets.",
     HR_PARAMS(stage_params, stage_param_list)},
    .build = build_resnet_stage,
};

typedef struct {
    int64_t filters, stride, expansion;
} inverted_params;

static hr_ref build_inverted_residual(const hr_layer_use *use) {
    static const char *const names[][4] = {{"conv.0.0", "conv.0.1", "conv.1", "conv.2"},
                                           {"conv.1.0", "conv.1.1", "conv.2", "conv.3"}};
    const inverted_params *p = use->params;
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    hr_trace *trace = use->trace;
    hr_builder *b = use->builder;
    int64_t channels = use->type.shape.dims[1], wide = channels * p->expansion;
    const char *const *name = names[p->expansion > 1];
    hr_ref y = use->x;
    if (p->expansion > 1)
        y = HR_OP(b, relu6, add_unit(trace, (unit){"conv.0.0", "conv.0.1", wide, 1, .stride = 1}, y));
    y = HR_OP(b, relu6,
              add_unit(trace, (unit){name[0], name[1], wide, 3, p->stride, .is_depthwise = true}, y));
    y = add_unit(trace, (unit){name[2], name[3], p->filters, 1, .stride = 1}, y);
    return p->stride == 1 && channels == p->filters ? HR_OP(b, add, y, use->x) : y;
}

static const hr_param inverted_param_list[] = {
    {HR_WIDTH_PARAM(inverted_params, filters), .doc = "The output's channels."},
    {STRIDE_PARAM(inverted_params), .doc = "Of the depthwise convolution."},
    {HR_PARAM(inverted_params, expansion, INT), .fallback = "6", .min = 1, .max = 64,
     .doc = "How many times as wide it is inside."},
};

const hr_layer hr_layer_inverted_residual = {
    {"inverted_residual", "A block of MobileNetV2, as in torchvision.",
     HR_PARAMS(inverted_params, inverted_param_list)},
    .build = build_inverted_residual,
};

typedef struct {
    int64_t size, features;
    bool class_token;
} patches_params;

static hr_ref build_patches(const hr_layer_use *use) {
    const patches_params *p = use->params;
    if (!hr_layer_takes(use, 4, 4, HR_PICTURES)) return HR_NO_REF;
    hr_builder *b = use->builder;
    const int64_t *dims = use->type.shape.dims;
    if (dims[2] % p->size != 0 || dims[3] % p->size != 0)
        return hr_refuse(b, "patches of [%" PRId64 ", %" PRId64 "] do not tile %s", p->size, p->size,
                         hr_type_format(&use->type).text);
    hr_conv2d_layer conv = {.filters = p->features,
                            .size = {&p->size, 1},
                            .stride = {&p->size, 1},
                            .padding = {&(int64_t){0}, 1},
                            .groups = 1,
                            .bias = true,
                            .init = {HR_INIT_LECUN_UNIFORM, 1}};
    hr_ref planes = hr_sublayer(use->trace, "conv_proj", &hr_layer_conv2d, &conv, use->x);
    hr_shape flat = {3, {dims[0], p->features, (dims[2] / p->size) * (dims[3] / p->size)}};
    hr_ref tokens = hr_swap_axes(b, hr_reshape(b, planes, &flat), 1, 2);
    if (!p->class_token) return tokens;
    hr_ref first = hr_layer_weight(use, "class_token", (hr_shape){3, {1, 1, p->features}}, (hr_fill){0});
    first = hr_broadcast(b, first, &(hr_shape){3, {dims[0], 1, p->features}});
    return hr_concat(b, (const hr_ref[]){first, tokens}, 2, 1);
}

static const hr_param patches_param_list[] = {
    {HR_PARAM(patches_params, size, INT), .min = 1, .max = 65536, .doc = "The side of a patch."},
    {HR_WIDTH_PARAM(patches_params, features), .doc = "The length of its vector."},
    {HR_PARAM(patches_params, class_token, BOOL), .fallback = "false", .doc = "Puts a learnt vector first."},
};

const hr_layer hr_layer_patches = {
    {"patches", "Cuts pictures into squares and maps each to a vector, as [batch, patches, features].",
     HR_PARAMS(patches_params, patches_param_list)},
    .build = build_patches,
};
