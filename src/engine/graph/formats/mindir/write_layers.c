/* ONNX's operators for layers, as MindSpore's. The trace has already checked each node. */
#include "engine/graph/formats/mindir/writer.h"

#include <float.h>

static hr_ms_setting channels_first(hr_ms_writing *n) {
    return hr_ms_text_setting(n->w, "format", "NCHW");
}

/* Each list has the batch and the channels too, as MindSpore's do. */
typedef struct {
    int64_t size[4], stride[4], dilation[4], pads[8];
} window;

static void read_pair(const hr_ms_writing *n, const char *name, size_t first, int64_t *out) {
    const hr_attribute *attribute = hr_net_find_attribute(n->node, name);
    if (attribute && attribute->ints.count >= first + 2)
        memcpy(out + 2, attribute->ints.values + first, 2 * sizeof *out);
}

static window window_of(hr_ms_writing *n) {
    const int64_t *x = n->in[0].type.shape.dims, *filter = n->in[1].type.shape.dims,
                  *y = n->out[0].type.shape.dims;
    window view = {{1, 1, filter[2], filter[3]}, {1, 1, 1, 1}, {1, 1, 1, 1}, {0}};
    n->is_declined |= n->in[0].type.shape.rank != 4;
    read_pair(n, "kernel_shape", 0, view.size);
    read_pair(n, "strides", 0, view.stride);
    read_pair(n, "dilations", 0, view.dilation);
    read_pair(n, "pads", 0, view.pads);
    read_pair(n, "pads", 2, view.pads + 4);
    const hr_attribute *mode = hr_net_find_attribute(n->node, "auto_pad");
    for (int i = 2; mode && mode->text && strstr(mode->text, "SAME") && i < 4; i++) {
        int64_t total =
            HR_MAX((y[i] - 1) * view.stride[i] + (view.size[i] - 1) * view.dilation[i] + 1 - x[i], 0);
        view.pads[i] = (total + (strcmp(mode->text, "SAME_LOWER") == 0)) / 2;
        view.pads[4 + i] = total - view.pads[i];
    }
    return view;
}

static void convolution(hr_ms_writing *n) {
    hr_ms_writer *w = n->w;
    window view = window_of(n);
    const int64_t sides[] = {view.pads[2], view.pads[6], view.pads[3], view.pads[7]};
    int64_t groups = hr_ms_node_int(n, "group", 1);
    HR_MS_GIVE(n, "Conv2D",
               HR_MS_SETTINGS(
                   hr_ms_ints_setting(w, "kernel_size", view.size + 2, 2), hr_ms_int_setting(w, "mode", 1),
                   hr_ms_int_setting(w, "out_channel", n->out[0].type.shape.dims[1]),
                   hr_ms_text_setting(w, "pad_mode", "pad"), hr_ms_ints_setting(w, "pad", sides, 4),
                   hr_ms_ints_setting(w, "pad_list", sides, 4),
                   hr_ms_ints_setting(w, "stride", view.stride, 4),
                   hr_ms_ints_setting(w, "dilation", view.dilation, 4), hr_ms_int_setting(w, "group", groups),
                   hr_ms_int_setting(w, "groups", groups), channels_first(n)),
               n->in[0].name, n->in[1].name);
    if (n->in[2].name)
        HR_MS_GIVE(n, "BiasAdd", HR_MS_SETTINGS(channels_first(n)), n->out[0].name, n->in[2].name);
}

/* MindSpore pads only with zeros, so a plane that is zero but for its rim is added to those. */
static hr_ms_term padded_with_lowest(hr_ms_writing *n, const int64_t *pads) {
    hr_ms_term x = hr_ms_padded(n, n->in[0], pads);
    int64_t height = x.type.shape.dims[2], width = x.type.shape.dims[3];
    float *rim = hr_arena_array(&n->w->arena, (size_t)(height * width), sizeof *rim);
    n->w->failed |= !rim;
    n->is_declined |= x.type.dtype != HR_F32;
    for (int64_t row = 0; rim && row < height; row++)
        for (int64_t column = 0; column < width; column++)
            if (row < pads[2] || row >= height - pads[6] || column < pads[3] || column >= width - pads[7])
                rim[row * width + column] = -FLT_MAX;
    x.name = HR_MS_APPLY(n, &x.type, "Add", HR_MS_NO_SETTINGS, x.name,
                         hr_ms_add_tensor(n->w, &(hr_tensor){HR_F32, {2, {height, width}}, rim}));
    return x;
}

/* Its pools have no padding of a given size, so that comes first. */
static void pool(hr_ms_writing *n) {
    hr_ms_writer *w = n->w;
    window view = window_of(n);
    bool is_max = strcmp(n->op, "MaxPool") == 0, is_padded = false;
    for (int i = 2; i < 4 && !n->is_declined; i++) {
        int64_t reach = (n->out[0].type.shape.dims[i] - 1) * view.stride[i] + view.size[i];
        int64_t overhang = reach - view.pads[i] - n->in[0].type.shape.dims[i];
        n->is_declined |= view.dilation[i] != 1 || (!is_max && overhang > view.pads[4 + i]);
        view.pads[4 + i] = HR_MAX(overhang, 0);
        is_padded |= view.pads[i] || view.pads[4 + i];
    }
    n->is_declined |= is_padded && !is_max && !hr_ms_node_int(n, "count_include_pad", 0);
    if (n->is_declined) return;
    size_t first = is_max ? 0 : 2; /* MindSpore 2.10 takes only the height and the width for AvgPool */
    hr_ms_term x = !is_padded ? n->in[0]
                   : is_max   ? padded_with_lowest(n, view.pads)
                              : hr_ms_padded(n, n->in[0], view.pads);
    HR_MS_GIVE(n, n->op,
               HR_MS_SETTINGS(hr_ms_ints_setting(w, "kernel_size", view.size + first, 4 - first),
                              hr_ms_ints_setting(w, "strides", view.stride + first, 4 - first),
                              hr_ms_text_setting(w, "pad_mode", "VALID"), channels_first(n)),
               x.name);
}

static const char *product(hr_ms_writing *n, const char *op, const char *a, const char *b,
                           const hr_type *type) {
    return HR_MS_APPLY(
        n, type, op,
        HR_MS_SETTINGS(hr_ms_bool_setting(n->w, "transpose_a", hr_ms_node_int(n, "transA", 0)),
                       hr_ms_bool_setting(n->w, "transpose_b", hr_ms_node_int(n, "transB", 0))),
        a, b);
}

static void gemm(hr_ms_writing *n) {
    n->is_declined |= hr_ms_node_float(n, "alpha", 1) != 1 || hr_ms_node_float(n, "beta", 1) != 1;
    n->out[0].name = product(n, "MatMul", n->in[0].name, n->in[1].name, &n->out[0].type);
    if (n->in[2].name) HR_MS_GIVE(n, "Add", HR_MS_NO_SETTINGS, n->out[0].name, n->in[2].name);
}

static void matmul(hr_ms_writing *n) {
    const hr_shape *a = &n->in[0].type.shape, *b = &n->in[1].type.shape;
    n->is_declined |= a->rank < 2 || b->rank < 2 || (b->rank > 2 && a->rank != b->rank);
    if (n->is_declined) return;
    if (a->rank == b->rank) {
        n->out[0].name = product(n, a->rank == 2 ? "MatMul" : "BatchMatMul", n->in[0].name, n->in[1].name,
                                 &n->out[0].type);
        return;
    }
    int64_t rows = (int64_t)hr_shape_span(a, 0, a->rank - 1);
    hr_ms_term x = hr_ms_reshaped(n, n->in[0], (hr_shape){2, {rows, b->dims[0]}});
    x.type.shape.dims[1] = b->dims[1];
    x.name = product(n, "MatMul", x.name, n->in[1].name, &x.type);
    n->out[0] = hr_ms_reshaped(n, x, n->out[0].type.shape);
}

/* On a CPU it takes only pictures. */
static void batch_norm(hr_ms_writing *n) {
    hr_ms_writer *w = n->w;
    const hr_ms_term *in = n->in;
    const hr_shape *shape = &in[0].type.shape;
    hr_shape picture = {4,
                        {shape->dims[0], shape->dims[1], (int64_t)hr_shape_span(shape, 2, shape->rank), 1}};
    hr_ms_term x = shape->rank == 4 ? in[0] : hr_ms_reshaped(n, in[0], picture);
    const char *all =
        hr_ms_add_node(w, "BatchNorm",
                       HR_MS_SETTINGS(hr_ms_bool_setting(w, "is_training", false),
                                      hr_ms_float_setting(w, "epsilon", hr_ms_node_float(n, "epsilon", 1e-5)),
                                      hr_ms_float_setting(w, "momentum", 0.1), channels_first(n)),
                       (hr_text_list)HR_NAMES(x.name, in[1].name, in[2].name, in[3].name, in[4].name),
                       hr_ms_tuple_type(w, (const hr_ms_term[]){x, in[1], in[1], in[1], in[1]}, 5));
    x.name = hr_ms_add_item(n, all, 0, &x.type);
    n->out[0] = shape->rank == 4 ? x : hr_ms_reshaped(n, x, *shape);
}

static void layer_norm(hr_ms_writing *n) {
    hr_ms_writer *w = n->w;
    hr_ms_term moment = n->in[0];
    int64_t rank = moment.type.shape.rank, axis = (hr_ms_node_int(n, "axis", -1) + rank) % rank;
    for (int64_t i = axis; i < rank; i++) moment.type.shape.dims[i] = 1;
    if (!n->in[2].name || n->in[1].type.shape.rank != rank - axis) return;
    const char *all = hr_ms_add_node(
        w, "LayerNorm",
        HR_MS_SETTINGS(hr_ms_int_setting(w, "begin_norm_axis", axis),
                       hr_ms_int_setting(w, "begin_params_axis", axis),
                       hr_ms_float_setting(w, "epsilon", hr_ms_node_float(n, "epsilon", 1e-5))),
        (hr_text_list)HR_NAMES(n->in[0].name, n->in[1].name, n->in[2].name),
        hr_ms_tuple_type(w, (const hr_ms_term[]){n->in[0], moment, moment}, 3));
    n->out[0].name = hr_ms_add_item(n, all, 0, &n->out[0].type);
}

/* Before opset 13 it spans all axes from its own on. */
static void softmax(hr_ms_writing *n) {
    int64_t axis = hr_ms_node_int(n, "axis", n->opset < 13 ? 1 : -1);
    n->is_declined |= n->opset < 13 && axis != -1 && axis != n->in[0].type.shape.rank - 1;
    hr_ms_setting setting = strcmp(n->op, "Softmax") == 0 ? hr_ms_ints_setting(n->w, "axis", &axis, 1)
                                                          : hr_ms_int_setting(n->w, "axis", axis);
    HR_MS_GIVE(n, n->op, HR_MS_SETTINGS(setting), n->in[0].name);
}

static void leaky_relu(hr_ms_writing *n) {
    double slope = hr_ms_node_float(n, "alpha", 0.01);
    HR_MS_GIVE(n, "Mul", HR_MS_NO_SETTINGS, n->in[0].name, hr_ms_add_scalar(n, slope));
    HR_MS_GIVE(n, slope <= 1 ? "Maximum" : "Minimum", HR_MS_NO_SETTINGS, n->out[0].name, n->in[0].name);
}

static void hard_sigmoid(hr_ms_writing *n) {
    HR_MS_GIVE(n, "Mul", HR_MS_NO_SETTINGS, n->in[0].name,
               hr_ms_add_scalar(n, hr_ms_node_float(n, "alpha", 0.2)));
    HR_MS_GIVE(n, "Add", HR_MS_NO_SETTINGS, n->out[0].name,
               hr_ms_add_scalar(n, hr_ms_node_float(n, "beta", 0.5)));
    HR_MS_GIVE(n, "ReLU", HR_MS_NO_SETTINGS, n->out[0].name);
    HR_MS_GIVE(n, "Minimum", HR_MS_NO_SETTINGS, n->out[0].name, hr_ms_add_scalar(n, 1));
}

static void elu(hr_ms_writing *n) {
    if (hr_ms_node_float(n, "alpha", 1) == 1)
        HR_MS_GIVE(n, "Elu", HR_MS_SETTINGS(hr_ms_float_setting(n->w, "alpha", 1)), n->in[0].name);
}

const hr_ms_rule hr_ms_layer_rules[] = {
    {"Conv", convolution, NULL},
    {"MaxPool", pool, "MaxPool"},
    {"AveragePool", pool, "AvgPool"},
    {"Gemm", gemm, NULL},
    {"MatMul", matmul, NULL},
    {"BatchNormalization", batch_norm, NULL},
    {"LayerNormalization", layer_norm, NULL},
    {"Softmax", softmax, "Softmax"},
    {"LogSoftmax", softmax, "LogSoftmax"},
    {"LeakyRelu", leaky_relu, NULL},
    {"HardSigmoid", hard_sigmoid, NULL},
    {"Elu", elu, NULL},
    {0},
};
