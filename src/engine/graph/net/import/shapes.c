/* ONNX's operators that rearrange elements by rule. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/pad.h"
#include "ops/arrays/slice.h"

static void reshape(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]);
    hr_int_list asked = hr_ints_input(c, 1);
    int64_t *dims = hr_graph_array(c->graph, asked.count + 1, sizeof *dims);
    bool copies_at_zero = !hr_int_attribute(c, "allowzero", 0);
    for (size_t i = 0; dims && i < asked.count; i++) {
        bool is_copied = asked.values[i] == 0 && copies_at_zero && i < (size_t)from.rank;
        dims[i] = is_copied ? from.dims[i] : asked.values[i];
    }
    c->out[0] =
        HR_BUILD(c, "reshape", HR_ARGS(hr_ints_arg(c, "shape", (hr_int_list){dims, asked.count})), c->in[0]);
}

static void flatten(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]);
    int64_t given = hr_int_attribute(c, "axis", 1);
    int axis = given == from.rank ? from.rank : hr_axis_within(c, given, from.rank);
    hr_shape matrix = {
        2, {(int64_t)hr_shape_span(&from, 0, axis), (int64_t)hr_shape_span(&from, axis, from.rank)}};
    c->out[0] = hr_reshape(c->builder, c->in[0], &matrix);
}

static unsigned axis_set(const hr_conversion *c, hr_int_list axes, int rank) {
    unsigned set = 0;
    for (size_t i = 0; i < axes.count; i++) {
        unsigned bit = 1u << hr_axis_within(c, axes.values[i], rank);
        if (set & bit) hr_malformed(c, "an axis is given twice");
        set |= bit;
    }
    return set;
}

static void squeeze(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]), to = {0};
    hr_int_list axes = hr_ints_setting(c, "axes", 1);
    unsigned named = axis_set(c, axes, from.rank);
    for (int axis = 0; axis < from.rank; axis++) {
        bool goes = axes.values ? named >> axis & 1 : from.dims[axis] == 1;
        if (!goes) to.dims[to.rank++] = from.dims[axis];
    }
    c->out[0] = hr_reshape(c->builder, c->in[0], &to);
}

static void unsqueeze(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]);
    hr_int_list axes = hr_ints_setting(c, "axes", 1);
    if ((size_t)from.rank + axes.count > HR_MAX_RANK) {
        hr_unsupported(c, "the result has more than %d axes", HR_MAX_RANK);
        return;
    }
    hr_shape to = {.rank = from.rank + (int)axes.count};
    unsigned named = axis_set(c, axes, to.rank);
    for (int axis = 0, taken = 0; axis < to.rank; axis++)
        to.dims[axis] = named >> axis & 1 ? 1 : from.dims[taken++];
    c->out[0] = hr_reshape(c->builder, c->in[0], &to);
}

static void transpose(const hr_conversion *c) {
    c->out[0] =
        HR_BUILD(c, "transpose", HR_ARGS(hr_ints_arg(c, "perm", hr_ints_attribute(c, "perm"))), c->in[0]);
}

static void expand(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]), asked = hr_shape_from(c, hr_ints_input(c, 1)), to;
    hr_error cause;
    if (hr_require(c->builder, hr_broadcast_shapes(&from, &asked, &to, &cause), &cause))
        c->out[0] = hr_broadcast(c->builder, c->in[0], &to);
}

static void tile(const hr_conversion *c) {
    c->out[0] = HR_BUILD(c, "tile", HR_ARGS(hr_ints_arg(c, "multiples", hr_ints_input(c, 1))), c->in[0]);
}

static void concat(const hr_conversion *c) {
    c->out[0] = hr_graph_apply(c->graph, "concat", c->in, c->node->inputs.count,
                               HR_ARGS(hr_int("axis", hr_int_attribute(c, "axis", 1))));
}

/* Parts of one length, but for a shorter last one. */
static hr_int_list even_parts(const hr_conversion *c, int64_t length, size_t count) {
    int64_t *sizes = hr_graph_array(c->graph, count, sizeof *sizes);
    int64_t each = HR_CEIL_DIV(length, (int64_t)HR_MAX(count, 1));
    for (size_t i = 0; sizes && i < count; length -= sizes[i++]) sizes[i] = HR_MIN(each, length);
    return (hr_int_list){sizes, count};
}

static void split(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]);
    int axis = hr_axis_within(c, hr_int_attribute(c, "axis", 0), from.rank);
    size_t wanted = c->node->outputs.count, count;
    hr_int_list sizes = hr_ints_setting(c, "split", 1);
    if (!sizes.values) sizes = even_parts(c, from.dims[axis], wanted);
    if (sizes.count != wanted) hr_malformed(c, "it has %zu outputs for %zu parts", wanted, sizes.count);
    const hr_ref *parts = hr_graph_apply_all(
        c->graph, "split", c->in, 1, HR_ARGS(hr_int("axis", axis), hr_ints_arg(c, "sizes", sizes)), &count);
    for (size_t i = 0; i < HR_MIN(count, wanted); i++) c->out[i] = parts[i];
}

static hr_border border_of(const hr_conversion *c) {
    if (hr_text_attribute_is(c, "mode", "constant", "reflect")) return HR_BORDER_REFLECT;
    if (hr_text_attribute_is(c, "mode", "constant", "edge")) return HR_BORDER_EDGE;
    if (!hr_text_attribute_is(c, "mode", "constant", "constant"))
        hr_unsupported(c, "only the modes constant, reflect and edge are supported");
    return HR_BORDER_CONSTANT;
}

/* A negative pad cuts elements off. `paddings` is before and after each axis, and keeps the others. */
static hr_ref cropped(const hr_conversion *c, hr_ref x, int64_t *paddings) {
    hr_shape shape = hr_shape_of(c, x);
    for (int axis = 0; !hr_has_failed(c) && axis < shape.rank; axis++, paddings += 2) {
        int64_t first = -HR_MIN(paddings[0], 0), length = shape.dims[axis] - first + HR_MIN(paddings[1], 0);
        if (length < 0)
            hr_unsupported(c, "the pads cut off more than there is");
        else if (length < shape.dims[axis])
            x = hr_slice_axis(c->builder, x, axis, first, length);
        paddings[0] = HR_MAX(paddings[0], 0);
        paddings[1] = HR_MAX(paddings[1], 0);
    }
    return x;
}

static void pad(const hr_conversion *c) {
    int rank = hr_shape_of(c, c->in[0]).rank;
    hr_int_list pads = hr_ints_setting(c, "pads", 1), axes = hr_ints_input(c, 3);
    size_t count = axes.values ? axes.count : (size_t)rank;
    if (pads.count != 2 * count) {
        hr_malformed(c, "there are %zu pads for %zu axes", pads.count, count);
        return;
    }
    int64_t paddings[2 * HR_MAX_RANK] = {0};
    for (size_t i = 0; i < pads.count; i++) {
        size_t axis = axes.values ? (size_t)hr_axis_within(c, axes.values[i % count], rank) : i % count;
        paddings[2 * axis + i / count] = pads.values[i];
        if (pads.values[i] < -INT32_MAX || pads.values[i] > INT32_MAX)
            hr_unsupported(c, "a pad of %" PRId64 " is not supported", pads.values[i]);
    }
    double value = hr_number_input(c, 2, hr_float_attribute(c, "value", 0));
    hr_ref x = cropped(c, c->in[0], paddings);
    hr_pad_params params = {{paddings, 2 * (size_t)rank}, border_of(c), value};
    c->out[0] = HR_APPLY(c->builder, &hr_op_pad, &params, x);
}

static void move_blocks(const hr_conversion *c) {
    bool blocks_first = hr_text_attribute_is(c, "mode", "DCR", "DCR");
    if (!blocks_first && !hr_text_attribute_is(c, "mode", "DCR", "CRD"))
        hr_unsupported(c, "only the modes DCR and CRD are supported");
    const hr_arg *args = HR_ARGS(hr_int("block_size", hr_int_attribute(c, "blocksize", 0)),
                                 hr_bool("blocks_first", blocks_first));
    c->out[0] = HR_BUILD(c, c->converter->ours, args, c->in[0]);
}

const hr_converter hr_shape_converters[] = {
    {"Reshape", reshape, 2, 2, .attributes = "allowzero"},
    {"Flatten", flatten, 1, 1, .attributes = "axis"},
    {"Squeeze", squeeze, 1, 2, .attributes = "axes"},
    {"Unsqueeze", unsqueeze, 1, 2, .attributes = "axes"},
    {"Transpose", transpose, 1, 1, .attributes = "perm"},
    {"Expand", expand, 2, .most_inputs = 2},
    {"Tile", tile, 2, .most_inputs = 2},
    {"Concat", concat, 1, SIZE_MAX, .attributes = "axis"},
    {"Split", split, 1, 2, .attributes = "axis split num_outputs"},
    {"Pad", pad, 1, 4, "mode pads value", .settings_from = 1},
    {"DepthToSpace", move_blocks, 1, 1, "blocksize mode", .ours = "depth_to_space"},
    {"SpaceToDepth", move_blocks, 1, 1, "blocksize mode", .ours = "space_to_depth"},
    {0},
};
