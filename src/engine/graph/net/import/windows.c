/* ONNX's convolutions, pools and resizing. A sequence is taken as a picture of one row. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/pad.h"

#include <math.h>

enum { LARGEST_SETTING = 65536 };

/* Each by height, then width. */
typedef struct {
    bool is_sequence;
    int64_t size[2], stride[2], dilation[2], before[2], after[2];
} window;

static hr_ref as_picture(const hr_conversion *c, hr_ref x) {
    hr_shape shape = hr_shape_of(c, x);
    if (shape.rank == 3) shape = (hr_shape){4, {shape.dims[0], shape.dims[1], 1, shape.dims[2]}};
    if (shape.rank != 4) hr_unsupported(c, "only windows over one or two axes are supported");
    return hr_reshape(c->builder, x, &shape);
}

static hr_ref as_given(const hr_conversion *c, const window *w, hr_ref y) {
    hr_shape shape = hr_shape_of(c, y);
    return w->is_sequence
               ? hr_reshape(c->builder, y, &(hr_shape){3, {shape.dims[0], shape.dims[1], shape.dims[3]}})
               : y;
}

/* Overwrites `pair` from part `part` of an attribute that has `parts` values for each axis. */
static void read_pair(const hr_conversion *c, const window *w, const char *name, size_t part, size_t parts,
                      int64_t *pair) {
    hr_int_list given = hr_ints_attribute(c, name);
    size_t axes = w->is_sequence ? 1 : 2;
    if (given.values && given.count != axes * parts)
        hr_malformed(c, "\"%s\" has %zu values", name, given.count);
    for (size_t i = 0; given.values && !hr_has_failed(c) && i < axes; i++) {
        int64_t value = given.values[part * axes + i];
        if (value < 0 || value > LARGEST_SETTING)
            hr_malformed(c, "\"%s\" holds %" PRId64, name, value);
        else
            pair[2 - axes + i] = value;
    }
}

static bool pads_to_same_size(const hr_conversion *c) {
    return !hr_text_attribute_is(c, "auto_pad", "NOTSET", "NOTSET") &&
           !hr_text_attribute_is(c, "auto_pad", "", "VALID");
}

static void pad_to_same_size(const hr_conversion *c, const hr_shape *picture, window *w) {
    bool is_upper = hr_text_attribute_is(c, "auto_pad", "", "SAME_UPPER");
    if (!is_upper && !hr_text_attribute_is(c, "auto_pad", "", "SAME_LOWER"))
        hr_malformed(c, "\"auto_pad\" is unknown");
    for (int i = 0; i < 2; i++) {
        int64_t length = picture->dims[2 + i], stride = HR_MAX(w->stride[i], 1);
        int64_t reach = (HR_CEIL_DIV(length, stride) - 1) * stride + (w->size[i] - 1) * w->dilation[i] + 1;
        int64_t total = HR_MAX(reach - length, 0);
        w->before[i] = is_upper ? total / 2 : total - total / 2;
        w->after[i] = total - w->before[i];
    }
}

/* `filters` is absent for a pool. */
static window window_of(const hr_conversion *c, hr_ref picture, hr_ref filters) {
    window w = {hr_shape_of(c, c->in[0]).rank == 3, {1, 1}, {1, 1}, .dilation = {1, 1}};
    hr_shape shape = hr_shape_of(c, picture), taps = hr_shape_of(c, filters);
    if (filters == HR_NO_REF && !hr_ints_attribute(c, "kernel_shape").values)
        hr_malformed(c, "\"kernel_shape\" is missing");
    read_pair(c, &w, "kernel_shape", 0, 1, w.size);
    for (int i = 0; taps.rank == 4 && i < 2; i++) w.size[i] = HR_MIN(taps.dims[2 + i], LARGEST_SETTING);
    read_pair(c, &w, "strides", 0, 1, w.stride);
    read_pair(c, &w, "dilations", 0, 1, w.dilation);
    read_pair(c, &w, "pads", 0, 2, w.before);
    read_pair(c, &w, "pads", 1, 2, w.after);
    if (pads_to_same_size(c)) pad_to_same_size(c, &shape, &w);
    return w;
}

static bool is_padded_evenly(const window *w) {
    return w->before[0] == w->after[0] && w->before[1] == w->after[1];
}

/* Our windows reach equally far past both sides, so any other padding is made beforehand. */
static hr_ref pad_first(const hr_conversion *c, window *w, hr_ref x, double value) {
    int64_t paddings[] = {w->before[0], w->after[0], w->before[1], w->after[1]};
    w->before[0] = w->before[1] = w->after[0] = w->after[1] = 0;
    return HR_APPLY(c->builder, &hr_op_pad, (&(hr_pad_params){{paddings, 4}, .value = value}), x);
}

static hr_arg pair_arg(const hr_conversion *c, const char *name, const int64_t *pair) {
    return hr_ints_arg(c, name, (hr_int_list){pair, 2});
}

static hr_ref convolve(const hr_conversion *c, const window *w, hr_ref x, hr_ref filters, hr_arg more) {
    const hr_arg *args = HR_ARGS(pair_arg(c, "stride", w->stride), pair_arg(c, "padding", w->before),
                                 pair_arg(c, "dilation", w->dilation),
                                 hr_int("groups", hr_int_attribute(c, "group", 1)), more);
    hr_ref inputs[] = {x, filters, c->in[2]};
    return as_given(
        c, w, hr_graph_apply(c->graph, c->converter->ours, inputs, c->in[2] == HR_NO_REF ? 2 : 3, args));
}

static void convolution(const hr_conversion *c) {
    hr_ref x = as_picture(c, c->in[0]), filters = as_picture(c, c->in[1]);
    window w = window_of(c, x, filters);
    if (!is_padded_evenly(&w)) x = pad_first(c, &w, x, 0);
    c->out[0] = convolve(c, &w, x, filters, hr_int(NULL, 0));
}

static void transposed_convolution(const hr_conversion *c) {
    hr_ref x = as_picture(c, c->in[0]), filters = as_picture(c, c->in[1]);
    window w = window_of(c, x, filters);
    if (pads_to_same_size(c) || !is_padded_evenly(&w))
        hr_unsupported(c, "it must be padded alike on both sides");
    int64_t added[2] = {0};
    read_pair(c, &w, "output_padding", 0, 1, added);
    c->out[0] = convolve(c, &w, x, filters, pair_arg(c, "output_padding", added));
}

static bool needs_padding_first(const hr_conversion *c, const window *w) {
    if (w->dilation[0] != 1 || w->dilation[1] != 1)
        hr_unsupported(c, "a pool with dilation is not supported");
    bool is_needed = !is_padded_evenly(w) || 2 * w->before[0] > w->size[0] || 2 * w->before[1] > w->size[1];
    if (is_needed && hr_int_attribute(c, "ceil_mode", 0))
        hr_unsupported(c, "\"ceil_mode\" is not supported with this padding");
    return is_needed;
}

static hr_ref pool(const hr_conversion *c, const window *w, hr_ref x, hr_arg more) {
    const hr_arg *args = HR_ARGS(pair_arg(c, "size", w->size), pair_arg(c, "stride", w->stride),
                                 pair_arg(c, "padding", w->before),
                                 hr_bool("ceil_mode", hr_int_attribute(c, "ceil_mode", 0)), more);
    return as_given(c, w, HR_BUILD(c, c->converter->ours, args, x));
}

static void max_pool(const hr_conversion *c) {
    hr_ref x = as_picture(c, c->in[0]);
    window w = window_of(c, x, HR_NO_REF);
    if (needs_padding_first(c, &w)) x = pad_first(c, &w, x, -INFINITY);
    c->out[0] = pool(c, &w, x, hr_int(NULL, 0));
}

static void average_pool(const hr_conversion *c) {
    hr_ref x = as_picture(c, c->in[0]);
    window w = window_of(c, x, HR_NO_REF), of_ones = w;
    bool counts_padding = hr_int_attribute(c, "count_include_pad", 0), is_padded = needs_padding_first(c, &w);
    hr_arg counting = hr_bool("count_include_pad", counts_padding);
    hr_ref padded = is_padded ? pad_first(c, &w, x, 0) : x;
    c->out[0] = pool(c, &w, padded, counting);
    if (!is_padded || counts_padding) return;
    hr_type plane = hr_type_of(c->builder, x);
    plane.shape.dims[0] = plane.shape.dims[1] = 1;
    hr_ref inside = pad_first(c, &of_ones, hr_full(c->builder, &plane, 1), 0);
    c->out[0] = HR_OP(c->builder, div, c->out[0], pool(c, &of_ones, inside, counting));
}

/* Ours resize to a size, so a scale must give a whole one. */
static hr_shape resized_shape(const hr_conversion *c) {
    hr_shape shape = hr_shape_of(c, c->in[0]);
    hr_int_list sizes = hr_ints_input(c, 3);
    if (sizes.count) return hr_shape_from(c, sizes);
    hr_tensor scales;
    if (!hr_known_input(c, c->opset < 11 ? 1 : 2, &scales) ||
        hr_shape_count(&scales.shape) != (size_t)shape.rank)
        return (hr_shape){0};
    for (int axis = 0; axis < shape.rank; axis++) {
        double length = (double)shape.dims[axis] * hr_tensor_number(&scales, (size_t)axis);
        if (length != floor(length) || length < 0 || length > INT32_MAX) return (hr_shape){0};
        shape.dims[axis] = (int64_t)length;
    }
    return shape;
}

static bool places_by(const hr_conversion *c, const char *rule) {
    return hr_text_attribute_is(c, "coordinate_transformation_mode",
                                c->opset < 11 ? "asymmetric" : "half_pixel", rule);
}

static void resize(const hr_conversion *c) {
    hr_shape from = hr_shape_of(c, c->in[0]), to = resized_shape(c);
    if (from.rank != 4 || to.rank != 4 || from.dims[0] != to.dims[0] || from.dims[1] != to.dims[1])
        hr_unsupported(c, "only the last two of four axes can be resized, to whole lengths");
    bool is_linear = hr_text_attribute_is(c, "mode", "nearest", "linear"),
         at_corners = places_by(c, "align_corners");
    bool at_centres = places_by(c, "half_pixel") ||
                      (places_by(c, "pytorch_half_pixel") && to.dims[2] > 1 && to.dims[3] > 1);
    bool rounds_down =
        hr_text_attribute_is(c, "mode", "nearest", "nearest") &&
        hr_text_attribute_is(c, "nearest_mode", c->opset < 11 ? "floor" : "round_prefer_floor", "floor");
    bool is_known = is_linear ? at_corners || at_centres || places_by(c, "asymmetric")
                              : rounds_down && places_by(c, "asymmetric");
    if (!is_known || hr_int_attribute(c, "antialias", 0) ||
        !hr_text_attribute_is(c, "keep_aspect_ratio_policy", "stretch", "stretch"))
        hr_unsupported(c,
                       "only linear resizing, and nearest that is asymmetric and rounds down, are supported");
    const hr_arg *args = HR_ARGS(pair_arg(c, "size", &to.dims[2]), hr_bool("align_corners", at_corners),
                                 hr_bool("half_pixel_centers", at_centres));
    c->out[0] = HR_BUILD(c, is_linear ? "resize_bilinear" : "resize_nearest_neighbor", args, c->in[0]);
}

#define WINDOW "auto_pad dilations kernel_shape pads strides "

const hr_converter hr_window_converters[] = {
    {"Conv", convolution, 2, 3, WINDOW "group", .ours = "conv2d"},
    {"ConvTranspose", transposed_convolution, 2, 3, WINDOW "group output_padding",
     .ours = "conv2d_transpose"},
    {"MaxPool", max_pool, 1, 1, WINDOW "ceil_mode storage_order", .ours = "max_pool2d"},
    {"AveragePool", average_pool, 1, 1, WINDOW "ceil_mode count_include_pad", .ours = "avg_pool2d"},
    {"Resize", resize, 1, 4,
     "antialias coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
     "keep_aspect_ratio_policy mode nearest_mode",
     .settings_from = 1},
    {0},
};
