/* ONNX's operators for arithmetic and shapes, as MindSpore's. The trace has already checked each node. */
#include "engine/graph/formats/mindir/writer.h"

int64_t hr_ms_node_int(const hr_ms_writing *n, const char *name, int64_t fallback) {
    const hr_attribute *attribute = hr_net_find_attribute(n->node, name);
    return attribute && attribute->ints.count ? attribute->ints.values[0] : fallback;
}

double hr_ms_node_float(const hr_ms_writing *n, const char *name, double fallback) {
    const hr_attribute *attribute = hr_net_find_attribute(n->node, name);
    return attribute && attribute->floats.count ? attribute->floats.values[0] : fallback;
}

const char *hr_ms_add_ints(hr_ms_writing *n, const int64_t *values, size_t count) {
    return hr_ms_add_constant(n->w, hr_ms_ints_setting(n->w, NULL, values, count));
}

const char *hr_ms_add_scalar(hr_ms_writing *n, double value) {
    n->is_declined |= n->out[0].type.dtype != HR_F32;
    return hr_ms_add_tensor(
        n->w, &(hr_tensor){.dtype = HR_F32, .data = hr_ms_copy(n->w, &(float){(float)value}, sizeof(float))});
}

static const char *add_int(hr_ms_writing *n, int64_t value) {
    return hr_ms_add_constant(n->w, hr_ms_int_setting(n->w, NULL, value));
}

const char *hr_ms_add_item(hr_ms_writing *n, const char *tuple, size_t index, const hr_type *type) {
    return HR_MS_APPLY(n, type, "TupleGetItem", HR_MS_NO_SETTINGS, tuple, add_int(n, (int64_t)index));
}

hr_ms_term hr_ms_reshaped(hr_ms_writing *n, hr_ms_term x, hr_shape shape) {
    x.type.shape = shape;
    x.name = HR_MS_APPLY(n, &x.type, "Reshape", HR_MS_NO_SETTINGS, x.name,
                         hr_ms_add_ints(n, shape.dims, (size_t)shape.rank));
    return x;
}

hr_ms_term hr_ms_padded(hr_ms_writing *n, hr_ms_term x, const int64_t *pads) {
    hr_ms_setting pairs[HR_MAX_RANK];
    int rank = x.type.shape.rank;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t pair[] = {pads[axis], pads[rank + axis]};
        n->is_declined |= pair[0] < 0 || pair[1] < 0;
        pairs[axis] = hr_ms_ints_setting(n->w, NULL, pair, 2);
        x.type.shape.dims[axis] += pair[0] + pair[1];
    }
    x.name = HR_MS_APPLY(n, &x.type, "Pad",
                         HR_MS_SETTINGS(hr_ms_tuple_setting(n->w, "paddings", pairs, (size_t)rank)), x.name);
    return x;
}

typedef struct {
    int64_t values[2 * HR_MAX_RANK];
    size_t count;
} short_list;

/* What older opsets have as an attribute, and newer ones as an input. */
static short_list list_of(hr_ms_writing *n, const char *name, size_t input) {
    const hr_attribute *attribute = hr_net_find_attribute(n->node, name);
    short_list list = {.count = attribute           ? attribute->ints.count
                                : n->in[input].name ? hr_shape_count(&n->known[input].shape)
                                                    : 0};
    if (list.count > HR_COUNTOF(list.values) || (list.count && !attribute && !n->known[input].data)) {
        n->is_declined = true;
        list.count = 0;
    }
    for (size_t i = 0; i < list.count; i++)
        list.values[i] = attribute ? attribute->ints.values[i] : hr_tensor_integer(&n->known[input], i);
    return list;
}

static int64_t axis_of(const hr_ms_writing *n, int64_t axis) {
    return axis < 0 ? axis + n->in[0].type.shape.rank : axis;
}

static void identity(hr_ms_writing *n) {
    n->out[0].name = n->in[0].name;
}

static void unary(hr_ms_writing *n) {
    HR_MS_GIVE(n, n->op, HR_MS_NO_SETTINGS, n->in[0].name);
}

static void binary(hr_ms_writing *n) {
    n->is_declined |= n->node->inputs.count != 2 || hr_net_find_attribute(n->node, "axis") ||
                      n->in[0].type.dtype != n->in[1].type.dtype;
    n->is_declined |= strcmp(n->op, "RealDiv") == 0 && !hr_dtype_is_float(n->in[0].type.dtype);
    if (!n->is_declined) HR_MS_GIVE(n, n->op, HR_MS_NO_SETTINGS, n->in[0].name, n->in[1].name);
}

static const char *broadcast(hr_ms_writing *n, hr_ms_term x) {
    hr_type type = {x.type.dtype, n->out[0].type.shape};
    if (hr_type_equal(&type, &x.type)) return x.name;
    return HR_MS_APPLY(
        n, &type, "BroadcastTo",
        HR_MS_SETTINGS(hr_ms_ints_setting(n->w, "shape", type.shape.dims, (size_t)type.shape.rank)), x.name);
}

static void expand(hr_ms_writing *n) {
    n->out[0].name = broadcast(n, n->in[0]);
}

static void choose(hr_ms_writing *n) {
    HR_MS_GIVE(n, "Select", HR_MS_NO_SETTINGS, broadcast(n, n->in[0]), broadcast(n, n->in[1]),
               broadcast(n, n->in[2]));
}

static void clip(hr_ms_writing *n) {
    static const char *const ops[] = {"Maximum", "Minimum"}, *const names[] = {"min", "max"};
    identity(n);
    for (size_t i = 0; i < HR_COUNTOF(ops); i++) {
        const char *limit = hr_net_find_attribute(n->node, names[i])
                                ? hr_ms_add_scalar(n, hr_ms_node_float(n, names[i], 0))
                                : n->in[1 + i].name;
        if (limit) HR_MS_GIVE(n, ops[i], HR_MS_NO_SETTINGS, n->out[0].name, limit);
    }
}

/* Only a cast that changes nothing: MindSpore's releases disagree on how a type is written. */
static void cast(hr_ms_writing *n) {
    if (n->in[0].type.dtype == n->out[0].type.dtype) identity(n);
}

static void reshape(hr_ms_writing *n) {
    n->out[0] = hr_ms_reshaped(n, n->in[0], n->out[0].type.shape);
}

static void transpose(hr_ms_writing *n) {
    short_list perm = list_of(n, "perm", 1);
    int64_t rank = n->in[0].type.shape.rank;
    for (int64_t axis = 0; perm.count == 0 && axis < rank; axis++) perm.values[axis] = rank - 1 - axis;
    HR_MS_GIVE(n, "Transpose", HR_MS_NO_SETTINGS, n->in[0].name,
               hr_ms_add_ints(n, perm.values, (size_t)rank));
}

static void concat(hr_ms_writing *n) {
    HR_MS_GIVE(n, "Concat",
               HR_MS_SETTINGS(hr_ms_int_setting(n->w, "axis", axis_of(n, hr_ms_node_int(n, "axis", 0)))),
               hr_ms_add_tuple(n->w, n->in, n->node->inputs.count));
}

/* The part of the first input that has the shape of `out`. */
static void cut(hr_ms_writing *n, const int64_t *begin, const int64_t *steps, hr_ms_term *out) {
    static const char *const masks[] = {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                                        "shrink_axis_mask"};
    hr_ms_setting settings[HR_COUNTOF(masks)];
    for (size_t i = 0; i < HR_COUNTOF(masks); i++) settings[i] = hr_ms_int_setting(n->w, masks[i], 0);
    int64_t end[HR_MAX_RANK];
    size_t rank = (size_t)out->type.shape.rank;
    for (size_t i = 0; i < rank; i++) {
        int64_t length = out->type.shape.dims[i];
        end[i] = length == 0 ? begin[i] : begin[i] + (length - 1) * steps[i] + 1;
    }
    out->name = HR_MS_APPLY(n, &out->type, "StridedSlice", ((hr_ms_settings){settings, HR_COUNTOF(settings)}),
                            n->in[0].name, hr_ms_add_ints(n, begin, rank), hr_ms_add_ints(n, end, rank),
                            hr_ms_add_ints(n, steps, rank));
}

static void slice(hr_ms_writing *n) {
    short_list starts = list_of(n, "starts", 1), axes = list_of(n, "axes", 3), given = list_of(n, "steps", 4);
    int64_t begin[HR_MAX_RANK] = {0}, steps[HR_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (size_t i = 0; i < starts.count; i++) {
        int64_t axis = axes.count ? axis_of(n, axes.values[i]) : (int64_t)i,
                length = n->in[0].type.shape.dims[axis];
        begin[axis] = HR_CLAMP(starts.values[i] + (starts.values[i] < 0 ? length : 0), 0, length);
        steps[axis] = given.count ? HR_MIN(given.values[i], length) : 1;
        n->is_declined |= steps[axis] <= 0;
    }
    if (!n->is_declined) cut(n, begin, steps, n->out);
}

static void split(hr_ms_writing *n) {
    int64_t axis = axis_of(n, hr_ms_node_int(n, "axis", 0)), begin[HR_MAX_RANK] = {0};
    for (size_t i = 0; i < n->node->outputs.count && !n->is_declined; i++) {
        n->is_declined |= !*n->node->outputs.values[i];
        cut(n, begin, (const int64_t[HR_MAX_RANK]){1, 1, 1, 1, 1, 1, 1, 1}, &n->out[i]);
        begin[axis] += n->out[i].type.shape.dims[axis];
    }
}

/* MindSpore has no indices that count from the end. */
static void gather(hr_ms_writing *n) {
    int64_t axis = axis_of(n, hr_ms_node_int(n, "axis", 0));
    const char *indices = n->in[1].name;
    if (n->known[1].data) {
        hr_tensor copy = n->known[1];
        copy.data = hr_ms_copy(n->w, copy.data, hr_tensor_bytes(&copy));
        for (size_t i = 0; copy.data && i < hr_shape_count(&copy.shape); i++)
            if (hr_tensor_integer(&copy, i) < 0)
                hr_tensor_set_integer(&copy, i, hr_tensor_integer(&copy, i) + n->in[0].type.shape.dims[axis]);
        indices = hr_ms_add_tensor(n->w, &copy);
    }
    HR_MS_GIVE(n, "Gather", HR_MS_SETTINGS(hr_ms_int_setting(n->w, "batch_dims", 0)), n->in[0].name, indices,
               add_int(n, axis));
}

static void pad(hr_ms_writing *n) {
    const hr_attribute *mode = hr_net_find_attribute(n->node, "mode");
    short_list pads = list_of(n, "pads", 1);
    bool adds_zeros = n->in[2].name ? n->known[2].data && hr_tensor_number(&n->known[2], 0) == 0
                                    : hr_ms_node_float(n, "value", 0) == 0;
    n->is_declined |=
        !adds_zeros || n->in[3].name || (mode && mode->text && strcmp(mode->text, "constant") != 0);
    if (!n->is_declined) n->out[0] = hr_ms_padded(n, n->in[0], pads.values);
}

/* Also the global pools, which keep the first two axes. */
static void reduce(hr_ms_writing *n) {
    short_list axes = list_of(n, "axes", 1);
    n->is_declined |=
        axes.count > HR_MAX_RANK || (!axes.count && hr_ms_node_int(n, "noop_with_empty_axes", 0));
    if (axes.count == 0)
        for (int axis = strstr(n->node->op, "Pool") ? 2 : 0; axis < n->in[0].type.shape.rank; axis++)
            axes.values[axes.count++] = axis;
    const hr_ms_setting settings[] = {hr_ms_bool_setting(n->w, "keep_dims", hr_ms_node_int(n, "keepdims", 1)),
                                      hr_ms_bool_setting(n->w, "skip_mode", false)};
    if (!n->is_declined)
        HR_MS_GIVE(n, n->op, ((hr_ms_settings){settings, strcmp(n->op, "ReduceSum") == 0 ? 2 : 1}),
                   n->in[0].name, hr_ms_add_ints(n, axes.values, axes.count));
}

/* clang-format off */
const hr_ms_rule hr_ms_array_rules[] = {
    {"Identity", identity, NULL}, {"Dropout", identity, NULL}, {"Cast", cast, NULL},
    {"Relu", unary, "ReLU"}, {"Sigmoid", unary, "Sigmoid"}, {"Tanh", unary, "Tanh"}, {"HardSwish", unary, "HSwish"},
    {"Softplus", unary, "Softplus"}, {"Erf", unary, "Erf"}, {"Exp", unary, "Exp"}, {"Log", unary, "Log"},
    {"Sqrt", unary, "Sqrt"}, {"Neg", unary, "Neg"}, {"Abs", unary, "Abs"}, {"Sin", unary, "Sin"}, {"Cos", unary, "Cos"},
    {"Floor", unary, "Floor"}, {"Reciprocal", unary, "Reciprocal"}, {"Not", unary, "LogicalNot"},
    {"Add", binary, "Add"}, {"Sub", binary, "Sub"}, {"Mul", binary, "Mul"}, {"Div", binary, "RealDiv"},
    {"Pow", binary, "Pow"}, {"Max", binary, "Maximum"}, {"Min", binary, "Minimum"}, {"Equal", binary, "Equal"},
    {"Less", binary, "Less"}, {"LessOrEqual", binary, "LessEqual"}, {"Greater", binary, "Greater"},
    {"GreaterOrEqual", binary, "GreaterEqual"}, {"And", binary, "LogicalAnd"}, {"Or", binary, "LogicalOr"},
    {"Where", choose, NULL}, {"Clip", clip, NULL}, {"Expand", expand, NULL},
    {"Reshape", reshape, NULL}, {"Flatten", reshape, NULL}, {"Squeeze", reshape, NULL}, {"Unsqueeze", reshape, NULL},
    {"Transpose", transpose, NULL}, {"Concat", concat, NULL}, {"Slice", slice, NULL}, {"Split", split, NULL},
    {"Gather", gather, NULL}, {"Pad", pad, NULL},
    {"ReduceMean", reduce, "ReduceMean"}, {"ReduceSum", reduce, "ReduceSum"}, {"ReduceMax", reduce, "ReduceMax"},
    {"ReduceMin", reduce, "ReduceMin"}, {"GlobalAveragePool", reduce, "ReduceMean"}, {"GlobalMaxPool", reduce, "ReduceMax"},
    {0},
};
/* clang-format on */
