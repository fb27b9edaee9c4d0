/* ONNX's operators that pick elements by position. */
#include "engine/graph/net/import/converter.h"
#include "ops/arrays/axes.h"
#include "ops/arrays/gather.h"
#include "ops/arrays/scatter.h"
#include "ops/arrays/slice.h"

static int64_t within(int64_t position, int64_t length, int64_t least, int64_t most) {
    return HR_MAX(HR_MIN(position < 0 ? position + length : position, most), least);
}

static void narrow(hr_grid *grid, int axis, int64_t start, int64_t end, int64_t step) {
    int64_t length = grid->large.dims[axis];
    step = HR_MAX(HR_MIN(step, length + 1), -length - 1);
    start = step > 0 ? within(start, length, 0, length) : within(start, length, 0, length - 1);
    end = step > 0 ? within(end, length, 0, length) : within(end, length, -1, length - 1);
    int64_t distance = length == 0 ? 0 : step > 0 ? end - start : start - end;
    grid->small.dims[axis] = distance > 0 ? HR_CEIL_DIV(distance, step > 0 ? step : -step) : 0;
    grid->begin[axis] = distance > 0 ? start : 0;
    grid->step[axis] = step;
}

static void slice(const hr_conversion *c) {
    hr_shape shape = hr_shape_of(c, c->in[0]);
    hr_int_list starts = hr_ints_setting(c, "starts", 1), ends = hr_ints_setting(c, "ends", 2);
    hr_int_list axes = hr_ints_setting(c, "axes", 3), steps = hr_ints_input(c, 4);
    size_t count = starts.count;
    if (ends.count != count || (axes.values && axes.count != count) || (steps.values && steps.count != count))
        hr_malformed(c, "its lists differ in length");
    hr_grid grid = hr_whole_grid(&shape);
    for (size_t i = 0; !hr_has_failed(c) && i < count; i++) {
        int axis = hr_axis_within(c, axes.values ? axes.values[i] : (int64_t)i, shape.rank);
        int64_t step = steps.values ? steps.values[i] : 1;
        if (step == 0) hr_malformed(c, "a step is 0");
        if (!hr_has_failed(c)) narrow(&grid, axis, starts.values[i], ends.values[i], step);
    }
    c->out[0] = hr_extract(c->builder, c->in[0], &grid);
}

/* ONNX lets an index count from the end. `lengths` broadcasts to the indices. */
static hr_ref from_the_start(const hr_conversion *c, hr_ref indices, hr_ref lengths) {
    hr_builder *b = c->builder;
    if (!hr_dtype_is_integer(hr_dtype_of(c, indices))) hr_malformed(c, "the indices must be integers");
    indices = hr_cast_to(b, indices, HR_I64);
    hr_ref is_negative = HR_OP(b, less, indices, hr_scalar(b, HR_I64, 0));
    return HR_OP(b, select, is_negative, HR_OP(b, add, indices, lengths), indices);
}

static hr_ref indices_along(const hr_conversion *c, int *axis) {
    hr_shape shape = hr_shape_of(c, c->in[0]);
    *axis = hr_axis_within(c, hr_int_attribute(c, "axis", 0), shape.rank);
    return from_the_start(c, c->in[1], hr_int64_constant(c, &shape.dims[*axis], (hr_shape){0}));
}

static void gather(const hr_conversion *c) {
    int axis;
    hr_ref indices = indices_along(c, &axis);
    c->out[0] = hr_take(c->builder, c->in[0], indices, axis);
}

/* 0, 1, ... along `axis` of `shape`, broadcast to all of it. */
static hr_ref positions_along(hr_builder *b, const hr_shape *shape, int axis) {
    hr_shape line = {.rank = shape->rank};
    for (int i = 0; i < line.rank; i++) line.dims[i] = i == axis ? shape->dims[i] : 1;
    return hr_broadcast(b, hr_reshape(b, hr_multiples(b, shape->dims[axis], 1), &line), shape);
}

/* As a gather_nd, which checks each index. */
static void gather_elements(const hr_conversion *c) {
    int axis;
    hr_ref indices = indices_along(c, &axis), coordinates[HR_MAX_RANK];
    hr_shape shape = hr_shape_of(c, c->in[1]);
    if (shape.rank != hr_shape_of(c, c->in[0]).rank) hr_malformed(c, "the indices need the data's rank");
    for (int i = 0; i < shape.rank; i++)
        coordinates[i] = i == axis ? indices : positions_along(c->builder, &shape, i);
    hr_ref packed =
        hr_graph_apply(c->graph, "pack", coordinates, (size_t)shape.rank, HR_ARGS(hr_int("axis", -1)));
    c->out[0] = HR_BUILD(c, "gather_nd", NULL, c->in[0], packed);
}

/* The second input, whose last axis holds a position on the first axes of the first. */
static hr_ref positions(const hr_conversion *c) {
    hr_shape data = hr_shape_of(c, c->in[0]), indices = hr_shape_of(c, c->in[1]);
    int64_t axes = indices.rank ? indices.dims[indices.rank - 1] : 0;
    if (axes >= 1 && axes <= data.rank)
        return from_the_start(c, c->in[1], hr_int64_constant(c, data.dims, (hr_shape){1, {axes}}));
    hr_malformed(c, "the indices %s do not fit %s", hr_shape_format(&indices).text,
                 hr_shape_format(&data).text);
    return HR_NO_REF;
}

static void gather_nd(const hr_conversion *c) {
    if (hr_int_attribute(c, "batch_dims", 0) != 0) hr_unsupported(c, "\"batch_dims\" is not supported");
    c->out[0] = HR_BUILD(c, "gather_nd", NULL, c->in[0], positions(c));
}

/* The updates, with zeros for each whose place a later one names too. */
static hr_ref lasting_updates(const hr_conversion *c, hr_ref places) {
    hr_builder *b = c->builder;
    hr_shape data = hr_shape_of(c, c->in[0]);
    int axes;
    hr_ref rows = hr_flatten_positions(b, places, &data, &axes);
    hr_shape each = hr_shape_of(c, rows);
    hr_ref order = hr_reshape(b, hr_multiples(b, (int64_t)hr_shape_count(&each), -1), &each);
    hr_scatter_params by_row = {0, (int64_t)hr_shape_span(&data, 0, axes)};
    hr_ref latest = HR_APPLY(b, &hr_op_scatter_min, &by_row, order, rows);
    hr_ref is_last = HR_OP(b, equal, hr_take(b, latest, rows, 0), order);
    while (each.rank < hr_shape_of(c, c->in[2]).rank) each.dims[each.rank++] = 1;
    return hr_keep_where(b, hr_reshape(b, is_last, &each), c->in[2]);
}

static void scatter_nd(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_shape shape = hr_shape_of(c, c->in[0]);
    const hr_arg *args = HR_ARGS(hr_ints_arg(c, "shape", (hr_int_list){shape.dims, (size_t)shape.rank}));
    hr_ref places = positions(c);
    if (hr_text_attribute_is(c, "reduction", "none", "add")) {
        c->out[0] = HR_OP(b, add, c->in[0], HR_BUILD(c, "scatter_nd", args, places, c->in[2]));
        return;
    }
    if (!hr_text_attribute_is(c, "reduction", "none", "none"))
        hr_unsupported(c, "the only reduction supported is add");
    hr_ref ones = hr_full(b, &(hr_type){HR_I32, hr_shape_of(c, c->in[2])}, 1);
    hr_ref is_written = hr_cast_to(b, HR_BUILD(c, "scatter_nd", args, places, ones), HR_BOOL);
    hr_ref written = HR_BUILD(c, "scatter_nd", args, places, lasting_updates(c, places));
    c->out[0] = HR_OP(b, select, is_written, written, c->in[0]);
}

static void triangle(const hr_conversion *c) {
    hr_builder *b = c->builder;
    hr_shape shape = hr_shape_of(c, c->in[0]);
    int rows = hr_axis_within(c, -2, shape.rank);
    hr_shape plane = {2, {shape.dims[rows], shape.dims[rows + 1]}};
    hr_ref diagonals = HR_OP(b, sub, positions_along(b, &plane, 1), positions_along(b, &plane, 0));
    hr_ref edge = c->in[1] == HR_NO_REF ? hr_scalar(b, HR_I64, 0) : c->in[1];
    const char *comparison = hr_int_attribute(c, "upper", 1) ? "greater_equal" : "less_equal";
    c->out[0] = hr_keep_where(b, HR_BUILD(c, comparison, NULL, diagonals, edge), c->in[0]);
}

const hr_converter hr_indexing_converters[] = {
    {"Slice", slice, 1, 5, .attributes = "starts ends axes"},
    {"Gather", gather, 2, 2, .attributes = "axis"},
    {"GatherElements", gather_elements, 2, 2, .attributes = "axis"},
    {"GatherND", gather_nd, 2, 2, .attributes = "batch_dims"},
    {"ScatterND", scatter_nd, 3, 3, .attributes = "reduction"},
    {"Trilu", triangle, 1, 2, .attributes = "upper"},
    {0},
};
