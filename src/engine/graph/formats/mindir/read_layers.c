/* MindSpore's operators for layers. */
#include "engine/graph/formats/mindir/importer.h"

#include <math.h>

/* Newer files' numbers for what older ones say in words. */
enum { CHANNELS_FIRST = 0, PAD_SAME = 1, PAD_VALID = 2 };

static void require_channels_first(hr_ms_call *c) {
    const hr_ms_value *format = hr_ms_argument(c, "format");
    hr_ms_require(c, (!format->text && !format->is_number) || hr_ms_is(c, "format", "NCHW", CHANNELS_FIRST));
}

typedef struct {
    int64_t values[2];
} pair;

/* The height and the width end a list, which may also have the batch and the channels. */
static pair pair_of(hr_ms_call *c, const char *name, int64_t fallback) {
    hr_int_list list = hr_ms_ints(c, name);
    if (list.count == 0) return (pair){{fallback, fallback}};
    return (pair){{list.values[list.count - HR_MIN(list.count, 2)], list.values[list.count - 1]}};
}

/* Conv2D, or its transpose. */
static void convolution(hr_ms_call *c) {
    require_channels_first(c);
    pair stride = pair_of(c, "stride", 1), dilation = pair_of(c, "dilation", 1);
    hr_int_list sides = hr_ms_ints(c, "pad_list");
    hr_shape x = hr_ms_shape(c, "x"), w = hr_ms_shape(c, "w"), y = c->result.type.shape;
    hr_ms_require(c, sides.count == 4 && x.rank == 4 && w.rank == 4 && y.rank == 4);
    for (size_t i = 0; i < sides.count; i++) hr_ms_require(c, sides.values[i] >= 0);
    if (c->is_declined) return;
    int64_t pads[] = {sides.values[0], sides.values[2], sides.values[1], sides.values[3]}, extra[2];
    bool is_transposed = strcmp(c->translation->onnx, "ConvTranspose") == 0;
    /* In doubles, since the file's numbers could overflow. */
    for (int i = 0; is_transposed && i < 2; i++) {
        double reach = ((double)x.dims[2 + i] - 1) * (double)stride.values[i] +
                       ((double)w.dims[2 + i] - 1) * (double)dilation.values[i] + 1;
        double rest = (double)y.dims[2 + i] - (reach - (double)pads[i] - (double)pads[2 + i]);
        hr_ms_require(c, x.dims[2 + i] > 0 && rest >= 0 && rest <= INT32_MAX);
        extra[i] = c->is_declined ? 0 : (int64_t)rest;
    }
    /* Our transpose cuts both sides alike, so an uneven cut comes after it. */
    bool cuts_later = is_transposed && (pads[0] != pads[2] || pads[1] != pads[3]);
    const int64_t none[4] = {0};
    const hr_attribute attributes[] = {
        HR_INTS_ATTRIBUTE("strides", stride.values, 2), HR_INTS_ATTRIBUTE("dilations", dilation.values, 2),
        HR_INTS_ATTRIBUTE("pads", cuts_later ? none : pads, 4),
        HR_INT_ATTRIBUTE("group", hr_ms_int(c, "group", 1)), HR_INTS_ATTRIBUTE("output_padding", extra, 2)};
    hr_attributes used = {attributes, HR_COUNTOF(attributes) - !is_transposed};
    const char *planes =
        HR_MS_EMIT(c, c->translation->onnx, used, hr_ms_tensor(c, "x"), hr_ms_tensor(c, "w"));
    if (cuts_later)
        planes = HR_MS_PLAIN(c, "Slice", planes, HR_MS_INTS(c, pads[0], pads[1]),
                             HR_MS_INTS(c, pads[2] ? -pads[2] : INT64_MAX, pads[3] ? -pads[3] : INT64_MAX),
                             HR_MS_INTS(c, 2, 3));
    hr_ms_give(c, 0, planes);
}

static void pool(hr_ms_call *c) {
    require_channels_first(c);
    pair size = pair_of(c, "kernel_size", 1), stride = pair_of(c, "strides", 1);
    bool is_same = hr_ms_is(c, "pad_mode", "same", PAD_SAME);
    hr_ms_require(c, is_same || hr_ms_is(c, "pad_mode", "valid", PAD_VALID));
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, c->translation->onnx,
                          HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("kernel_shape", size.values, 2),
                                        HR_INTS_ATTRIBUTE("strides", stride.values, 2),
                                        HR_TEXT_ATTRIBUTE("auto_pad", is_same ? "SAME_UPPER" : "VALID")),
                          hr_ms_tensor(c, "x")));
}

/* What MaxPool2d becomes with a padding: a pool in three dimensions, of which the first has one step. */
static void padded_max_pool(hr_ms_call *c) {
    pair size = pair_of(c, "ksize", 1), stride = pair_of(c, "strides", 1), pad = pair_of(c, "pads", 0),
         dilation = pair_of(c, "dilation", 1);
    hr_shape x = hr_ms_shape(c, "x"), y = hr_ms_result_type(c, 0).shape;
    hr_ms_require(c, x.rank == 5 && x.dims[2] == 1 && y.rank == 5 && y.dims[2] == 1);
    const int64_t pads[] = {pad.values[0], pad.values[1], pad.values[0], pad.values[1]};
    const char *depth = HR_MS_INTS(c, 2), *planes = HR_MS_PLAIN(c, "Squeeze", hr_ms_tensor(c, "x"), depth);
    planes = HR_MS_EMIT(c, "MaxPool",
                        HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("kernel_shape", size.values, 2),
                                      HR_INTS_ATTRIBUTE("strides", stride.values, 2),
                                      HR_INTS_ATTRIBUTE("pads", pads, 4),
                                      HR_INTS_ATTRIBUTE("dilations", dilation.values, 2),
                                      HR_INT_ATTRIBUTE("ceil_mode", hr_ms_int(c, "ceil_mode", 0))),
                        planes);
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "Unsqueeze", planes, depth));
}

static void adaptive_pool(hr_ms_call *c) {
    hr_shape x = hr_ms_shape(c, "x"), y = c->result.type.shape;
    hr_ms_require(c, x.rank == 4 && y.rank == 4);
    int64_t size[2] = {0};
    for (int i = 0; i < 2 && !c->is_declined; i++) {
        hr_ms_require(c, y.dims[2 + i] > 0 && x.dims[2 + i] > 0 && x.dims[2 + i] % y.dims[2 + i] == 0);
        if (!c->is_declined) size[i] = x.dims[2 + i] / y.dims[2 + i];
    }
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "AveragePool",
                          HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("kernel_shape", size, 2),
                                        HR_INTS_ATTRIBUTE("strides", size, 2)),
                          hr_ms_tensor(c, "x")));
}

static void resize_nearest(hr_ms_call *c) {
    hr_shape y = c->result.type.shape;
    hr_ms_require(c, y.rank == 4 && hr_shape_is_known(&y) && !hr_ms_int(c, "align_corners", 0) &&
                         !hr_ms_int(c, "half_pixel_centers", 0));
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "Resize",
                          HR_ATTRIBUTES(HR_TEXT_ATTRIBUTE("coordinate_transformation_mode", "asymmetric"),
                                        HR_TEXT_ATTRIBUTE("nearest_mode", "floor")),
                          hr_ms_tensor(c, "x"), "", "", hr_ms_emit_ints(c, y.dims, 4)));
}

static const char *factor(hr_ms_call *c, const char *name, const char *flag) {
    if (!hr_ms_int(c, flag, 0)) return hr_ms_tensor(c, name);
    int64_t rank = hr_ms_shape(c, name).rank, perm[HR_MAX_RANK];
    for (int64_t axis = 0; axis < rank; axis++) perm[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return HR_MS_EMIT(c, "Transpose", HR_ATTRIBUTES(HR_INTS_ATTRIBUTE("perm", perm, (size_t)rank)),
                      hr_ms_tensor(c, name));
}

static void batch_matmul(hr_ms_call *c) {
    const char *a = factor(c, "a", "transpose_a"), *b = factor(c, "b", "transpose_b");
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "MatMul", a, b));
}

static void matmul(hr_ms_call *c) {
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "Gemm",
                          HR_ATTRIBUTES(HR_INT_ATTRIBUTE("transA", hr_ms_int(c, "transpose_a", 0)),
                                        HR_INT_ATTRIBUTE("transB", hr_ms_int(c, "transpose_b", 0))),
                          hr_ms_tensor(c, "a"), hr_ms_tensor(c, "b")));
}

/* BiasAdd, or PReLU. */
static void by_channel(hr_ms_call *c) {
    require_channels_first(c);
    int rank = hr_ms_shape(c, "x").rank;
    const int64_t dims[HR_MAX_RANK] = {-1, 1, 1, 1, 1, 1, 1, 1};
    const char *vector = hr_ms_tensor(c, "vector");
    if (rank > 2) vector = HR_MS_PLAIN(c, "Reshape", vector, hr_ms_emit_ints(c, dims, (size_t)rank - 1));
    hr_ms_give(c, 0, HR_MS_PLAIN(c, c->translation->onnx, hr_ms_tensor(c, "x"), vector));
}

static void batch_norm(hr_ms_call *c) {
    require_channels_first(c);
    hr_ms_require(c, !hr_ms_int(c, "is_training", 0));
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "BatchNormalization",
                          HR_ATTRIBUTES(HR_FLOAT_ATTRIBUTE("epsilon", hr_ms_number(c, "epsilon", 1e-5))),
                          hr_ms_tensor(c, "x"), hr_ms_tensor(c, "gamma"), hr_ms_tensor(c, "beta"),
                          hr_ms_tensor(c, "mean"), hr_ms_tensor(c, "variance")));
}

static void layer_norm(hr_ms_call *c) {
    int64_t axis = hr_ms_int(c, "begin_norm_axis", 1);
    hr_ms_require(c, hr_ms_int(c, "begin_params_axis", 1) == axis);
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, "LayerNormalization",
                          HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", axis),
                                        HR_FLOAT_ATTRIBUTE("epsilon", hr_ms_number(c, "epsilon", 1e-7))),
                          hr_ms_tensor(c, "x"), hr_ms_tensor(c, "gamma"), hr_ms_tensor(c, "beta")));
}

static void softmax(hr_ms_call *c) {
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, c->translation->onnx,
                          HR_ATTRIBUTES(HR_INT_ATTRIBUTE("axis", hr_ms_int(c, "axis", -1))),
                          hr_ms_tensor(c, "x")));
}

static void relu6(hr_ms_call *c) {
    hr_ms_give(
        c, 0, HR_MS_PLAIN(c, "Clip", hr_ms_tensor(c, "x"), hr_ms_emit_scalar(c, 0), hr_ms_emit_scalar(c, 6)));
}

static void with_alpha(hr_ms_call *c) {
    double alpha = hr_ms_number(c, "alpha", strcmp(c->translation->onnx, "HardSigmoid") == 0 ? 1.0 / 6 : 1);
    hr_ms_give(c, 0,
               HR_MS_EMIT(c, c->translation->onnx, HR_ATTRIBUTES(HR_FLOAT_ATTRIBUTE("alpha", alpha)),
                          hr_ms_tensor(c, "x")));
}

static void silu(hr_ms_call *c) {
    hr_ms_give(c, 0,
               HR_MS_PLAIN(c, "Mul", hr_ms_tensor(c, "x"), HR_MS_PLAIN(c, "Sigmoid", hr_ms_tensor(c, "x"))));
}

/* The approximation by tanh, as x sigmoid(2 sqrt(2 / pi) (x + 0.044715 x^3)). */
static void gelu(hr_ms_call *c) {
    const double scale = 2 * sqrt(2 / M_PI);
    const char *x = hr_ms_tensor(c, "x");
    const char *gain =
        HR_MS_PLAIN(c, "Mul", HR_MS_PLAIN(c, "Mul", x, x), hr_ms_emit_scalar(c, scale * 0.044715));
    gain = HR_MS_PLAIN(c, "Add", gain, hr_ms_emit_scalar(c, scale));
    hr_ms_give(c, 0, HR_MS_PLAIN(c, "Mul", x, HR_MS_PLAIN(c, "Sigmoid", HR_MS_PLAIN(c, "Mul", x, gain))));
}

/* The next [4 * hidden, width] of the packed weights. Its gates go from the order i, f, g, o to i, o, f, g.
 */
static const char *next_gates(hr_ms_call *c, const char *packed, int64_t *offset, int64_t hidden,
                              int64_t width) {
    int64_t end = *offset + 4 * hidden * width;
    const char *gates = HR_MS_PLAIN(c, "Slice", packed, HR_MS_INTS(c, *offset), HR_MS_INTS(c, end));
    *offset = end;
    gates = HR_MS_PLAIN(c, "Gather", HR_MS_PLAIN(c, "Reshape", gates, HR_MS_INTS(c, 4, -1)),
                        HR_MS_INTS(c, 0, 3, 1, 2));
    return HR_MS_PLAIN(c, "Reshape", gates, HR_MS_INTS(c, 1, 4 * hidden, width));
}

/* nn.LSTM uses it for one layer and one direction at a time. On a CPU it has one bias. */
static void lstm(hr_ms_call *c) {
    int64_t inputs = hr_ms_int(c, "input_size", 0), hidden = hr_ms_int(c, "hidden_size", 0), offset = 0;
    bool has_bias = hr_ms_int(c, "has_bias", 0);
    hr_ms_require(c, hr_ms_int(c, "num_layers", 1) == 1 && !hr_ms_int(c, "bidirectional", 0) &&
                         !hr_ms_int(c, "proj_size", 0));
    hr_ms_require(c, inputs > 0 && hidden > 0 && inputs < 1 << 24 && hidden < 1 << 24);
    if (c->is_declined) return;
    hr_ms_require(c, hr_ms_shape(c, "w").dims[0] == 4 * hidden * (inputs + hidden + has_bias));
    const char *packed = HR_MS_PLAIN(c, "Reshape", hr_ms_tensor(c, "w"), HR_MS_INTS(c, -1)), *bias = "",
               *results[3];
    const char *forward = next_gates(c, packed, &offset, hidden, inputs);
    const char *recurrent = next_gates(c, packed, &offset, hidden, hidden);
    if (has_bias) {
        bias = HR_MS_PLAIN(c, "Reshape", next_gates(c, packed, &offset, hidden, 1), HR_MS_INTS(c, 1, -1));
        bias = HR_MS_PLAIN(c, "Pad", bias, HR_MS_INTS(c, 0, 0, 0, 4 * hidden));
    }
    hr_ms_emit_all(c, "LSTM", HR_ATTRIBUTES(HR_INT_ATTRIBUTE("hidden_size", hidden)),
                   (hr_text_list)HR_NAMES(hr_ms_tensor(c, "x"), forward, recurrent, bias, "",
                                          hr_ms_tensor(c, "h"), hr_ms_tensor(c, "c")),
                   results, 3);
    results[0] = HR_MS_PLAIN(c, "Squeeze", results[0], HR_MS_INTS(c, 1));
    for (size_t i = 0; i < HR_COUNTOF(results); i++) hr_ms_give(c, i, results[i]);
}

const hr_ms_translation hr_ms_layer_translations[] = {
    {"Conv2D", convolution, "x w ", "Conv"},
    {"Conv2DTranspose", convolution, "x w ", "ConvTranspose"},
    {"MaxPool", pool, "x kernel_size strides pad_mode format ", "MaxPool"},
    {"AvgPool", pool, "x kernel_size strides pad_mode format ", "AveragePool"},
    {"MaxPool3DWithArgmax", padded_max_pool, "x ", NULL},
    {"AdaptiveAvgPool2D", adaptive_pool, "x ", NULL},
    {"ResizeNearestNeighborV2", resize_nearest, "x size align_corners half_pixel_centers ", NULL},
    {"MatMul", matmul, "a b transpose_a transpose_b ", NULL},
    {"BatchMatMul", batch_matmul, "a b transpose_a transpose_b ", NULL},
    {"BiasAdd", by_channel, "x vector format ", "Add"},
    {"PReLU", by_channel, "x vector ", "PRelu"},
    {"BatchNorm", batch_norm, "x gamma beta mean variance is_training epsilon momentum format ", NULL},
    {"LayerNorm", layer_norm, "x gamma beta begin_norm_axis begin_params_axis epsilon ", NULL},
    {"Softmax", softmax, "x axis ", "Softmax"},
    {"LogSoftmax", softmax, "x axis ", "LogSoftmax"},
    {"ReLU6", relu6, "x ", NULL},
    {"Elu", with_alpha, "x alpha ", "Elu"},
    {"LeakyReLUExt", with_alpha, "x alpha ", "LeakyRelu"},
    {"HSigmoid", with_alpha, "x ", "HardSigmoid"},
    {"SiLU", silu, "x ", NULL},
    {"GeLU", gelu, "x ", NULL},
    {"LSTM", lstm, "x h c w ", NULL},
    {0},
};
