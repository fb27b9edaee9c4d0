#include "ops/arrays/scatter.h"

#include "ops/arrays/gather.h"
#include "ops/shape.h"

static hr_status infer_scatter(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_scatter_params *p = params;
    const hr_shape *shape = &in[0]->shape, *indices = &in[1]->shape;
    out->dtype = in[0]->dtype;
    HR_TRY(hr_expect_number("the input", in[0], err));
    HR_TRY(hr_expect_integer("the list of indices", in[1], HR_ANY_RANK, err));
    int first = (int)p->axis, end = first + indices->rank;
    if (end > shape->rank || memcmp(shape->dims + first, indices->dims, indices->rank * sizeof(int64_t)) != 0)
        return hr_fail(err, HR_ERR_TYPE, "%s does not begin with the axes of the indices, %s",
                       hr_shape_format(shape).text, hr_shape_format(indices).text);
    return hr_splice_axes(shape, first, end, &(hr_shape){1, {p->length}}, &out->shape, err);
}

static hr_ref scatter_gradient(const hr_backward *use, size_t input) {
    const hr_scatter_params *params = use->params;
    hr_builder *b = use->builder;
    hr_ref indices = use->in[1], dy = hr_take(b, use->out_gradient[0], indices, params->axis);
    if (use->op == &hr_op_scatter_sum) return dy;
    hr_ref is_chosen = HR_OP(b, equal, use->in[input], hr_take(b, use->out[0], indices, params->axis));
    hr_ref flags = hr_cast_to(b, is_chosen, use->in_type[input].dtype);
    hr_ref ties = hr_take(b, HR_APPLY(b, &hr_op_scatter_sum, params, flags, indices), indices, params->axis);
    return hr_keep_where(b, is_chosen, HR_OP(b, div, dy, ties));
}

static const hr_param scatter_params[] = {
    {HR_AXIS_PARAM(hr_scatter_params, axis), .doc = "Where the indices' axes begin."},
    {HR_LENGTH_PARAM(hr_scatter_params, length, 0), .doc = "Of the axis that replaces them."},
};

#define DEFINE_SCATTER(op, text)                                                                             \
    const hr_op hr_op_##op = {{#op, text, HR_PARAMS(hr_scatter_params, scatter_params)},                     \
                              .inputs = "x indices",                                                         \
                              .is_internal = true,                                                           \
                              .infer = infer_scatter,                                                        \
                              .gradient = scatter_gradient}

DEFINE_SCATTER(scatter_sum, "Adds the slices that have one index.");
DEFINE_SCATTER(scatter_min, "The least of the slices that have one index.");

static void expand_segments(const hr_use *use, hr_ref *out) {
    hr_scatter_params params = {0, ((const hr_segment_params *)use->params)->segments};
    const hr_op *op = use->op == &hr_op_unsorted_segment_sum ? &hr_op_scatter_sum : &hr_op_scatter_min;
    *out = HR_APPLY(use->builder, op, &params, use->in[0], use->in[1]);
}

static const hr_param segment_params[] = {
    {HR_LENGTH_PARAM(hr_segment_params, segments, 0), .doc = "Their number. Each id is from 0 up to it."},
};

const hr_op hr_op_unsorted_segment_sum = {
    {"unsorted_segment_sum",
     "Row i is the sum of the slices of x whose id is i. x begins with the ids' axes.",
     HR_PARAMS(hr_segment_params, segment_params)},
    .inputs = "x ids",
    .expand = expand_segments,
};

const hr_op hr_op_unsorted_segment_min = {
    {"unsorted_segment_min",
     "Row i is the least of the slices of x whose id is i; without any, infinity or the largest integer.",
     HR_PARAMS(hr_segment_params, segment_params)},
    .inputs = "x ids",
    .expand = expand_segments,
};

/* The updates hold, for each index, a slice of `target` without its first `axes`. */
static hr_status check_updates(const hr_type *updates, const hr_type *target, int axes,
                               const hr_shape *indices, hr_error *err) {
    hr_type expected = *target;
    HR_TRY(hr_splice_axes(&target->shape, 0, axes, indices, &expected.shape, err));
    return hr_expect_type("the list of updates", updates, &expected, err);
}

static void expand_scatter_nd(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_type result = {use->in_type[1].dtype, hr_shape_of_list(((const hr_shape_params *)use->params)->shape)};
    size_t size;
    if (!hr_shape_bytes(&result.shape, result.dtype, &size)) {
        hr_refuse(b, "%s is too large", hr_type_format(&result).text);
        return;
    }
    int axes;
    hr_ref flat = hr_flatten_positions(b, use->in[0], &result.shape, &axes);
    hr_shape indices = hr_type_of(b, flat).shape;
    hr_error cause;
    if (!hr_require(b, check_updates(&use->in_type[1], &result, axes, &indices, &cause), &cause)) return;
    hr_scatter_params params = {0, (int64_t)hr_shape_span(&result.shape, 0, axes)};
    *out = hr_reshape(b, HR_APPLY(b, &hr_op_scatter_sum, &params, use->in[1], flat), &result.shape);
}

static const hr_param scatter_nd_params[] = {
    {HR_SHAPE_PARAM(hr_shape_params, shape, 0), .doc = "The result's shape."},
};

static const hr_op scatter_nd = {
    {"scatter_nd", "The opposite of gather_nd: zeros, with each update added at its position.",
     HR_PARAMS(hr_shape_params, scatter_nd_params)},
    .inputs = "indices updates",
    .expand = expand_scatter_nd,
};

static hr_status infer_overwrite(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    int axes = (int)((const hr_overwrite_params *)params)->axes;
    *out = *in[0];
    if (axes > out->shape.rank) return hr_fail(err, HR_ERR_TYPE, "the variable has no axis to index");
    HR_TRY(hr_expect_integer("the list of indices", in[1], HR_ANY_RANK, err));
    return check_updates(in[2], in[0], axes, &in[1]->shape, err);
}

/* A row's gradient goes to the last update that named it, and to the old value if none did. */
static hr_ref overwrite_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    const hr_shape *shape = &use->in_type[0].shape;
    int axes = (int)((const hr_overwrite_params *)use->params)->axes;
    int64_t rows = (int64_t)hr_shape_span(shape, 0, axes),
            count = (int64_t)hr_shape_count(&use->in_type[1].shape);
    hr_shape table = {2, {rows, (int64_t)hr_shape_span(shape, axes, shape->rank)}};
    hr_ref dy = hr_reshape(b, use->out_gradient[0], &table);
    hr_ref indices = hr_reshape(b, use->in[1], &(hr_shape){1, {count}});
    hr_ref lateness = hr_reshape(b, hr_multiples(b, count, -1), &(hr_shape){2, {count, 1}});
    hr_ref winners = HR_APPLY(b, &hr_op_scatter_min, (&(hr_scatter_params){0, rows}), lateness, indices);
    hr_ref is_kept = input == 0 ? HR_OP(b, greater, winners, hr_scalar(b, HR_I64, 0))
                                : HR_OP(b, equal, hr_take(b, winners, indices, 0), lateness);
    if (input != 0) dy = hr_take(b, dy, indices, 0);
    return hr_reshape(b, hr_keep_where(b, is_kept, dy), &use->in_type[input].shape);
}

const hr_op hr_op_overwrite = {
    {.name = "overwrite", .doc = "Replaces rows of a variable.", .params_size = sizeof(hr_overwrite_params)},
    .inputs = "variable indices updates",
    .storage = HR_STORAGE_UPDATE,
    .is_internal = true,
    .infer = infer_overwrite,
    .gradient = overwrite_gradient,
};

static void expand_update(const hr_use *use, hr_ref *out) {
    *out = HR_APPLY(use->builder, &hr_op_overwrite, &(hr_overwrite_params){1}, use->in[0], use->in[1],
                    use->in[2]);
}

static void expand_nd_update(const hr_use *use, hr_ref *out) {
    int axes;
    hr_ref flat = hr_flatten_positions(use->builder, use->in[1], &use->in_type[0].shape, &axes);
    *out =
        HR_APPLY(use->builder, &hr_op_overwrite, &(hr_overwrite_params){axes}, use->in[0], flat, use->in[2]);
}

static const hr_op scatter_update = {
    {.name = "scatter_update",
     .doc = "Overwrites rows of a variable, and gives its new value. Of equal indices, the last counts."},
    .inputs = "variable indices updates",
    .updates_first = true,
    .expand = expand_update,
};

static const hr_op scatter_nd_update = {
    {.name = "scatter_nd_update", .doc = "As scatter_update, at positions as gather_nd takes them."},
    .inputs = "variable indices updates",
    .updates_first = true,
    .expand = expand_nd_update,
};

hr_op_family hr_scatter_ops = {&hr_op_unsorted_segment_sum,
                               &hr_op_unsorted_segment_min,
                               &scatter_nd,
                               &scatter_update,
                               &scatter_nd_update,
                               &hr_op_scatter_sum,
                               &hr_op_scatter_min,
                               &hr_op_overwrite,
                               NULL};
