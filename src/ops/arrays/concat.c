#include "ops/arrays/concat.h"

hr_ref hr_concat(hr_builder *builder, const hr_ref *values, size_t count, int64_t axis) {
    if (count == 1) return values[0];
    return hr_result(builder->apply(builder, &hr_op_concat, &(hr_axis_params){axis}, values, count), 0);
}

const hr_ref *hr_split(hr_builder *builder, hr_ref x, int64_t axis, size_t parts) {
    return HR_APPLY_ALL(builder, &hr_op_split, (&(hr_parts_params){axis, .parts = (int64_t)parts}), x);
}

static void *room_for(hr_builder *builder, size_t count, size_t size) {
    void *room = hr_arena_array(builder->arena, count, size);
    hr_error cause;
    if (!room) builder->fail(builder, hr_fail_memory(&cause), &cause);
    return room;
}

static hr_status infer_concat(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    int axis;
    HR_TRY(hr_resolve_axis(((const hr_axis_params *)params)->axis, in[0]->shape.rank, &axis, err));
    *out = *in[0];
    for (size_t i = 1; in[i]; i++) {
        hr_type expected = *in[0];
        expected.shape.dims[axis] = in[i]->shape.dims[axis];
        if (!hr_type_equal(in[i], &expected))
            return hr_fail(err, HR_ERR_TYPE, "value %zu is %s, which must differ from %s only on axis %d", i,
                           hr_type_format(in[i]).text, hr_type_format(in[0]).text, axis);
        if (__builtin_add_overflow(out->shape.dims[axis], expected.shape.dims[axis], &out->shape.dims[axis]))
            return hr_fail(err, HR_ERR_TYPE, "axis %d would be too long", axis);
    }
    return HR_OK;
}

static hr_ref concat_gradient(const hr_backward *use, size_t input) {
    if (*use->shared) return (*use->shared)[input];
    int64_t axis = ((const hr_axis_params *)use->params)->axis;
    int64_t *sizes = room_for(use->builder, use->input_count, sizeof *sizes);
    if (!sizes) return HR_NO_REF;
    for (size_t i = 0; i < use->input_count; i++)
        sizes[i] = (int64_t)hr_around_axis(&use->in_type[i].shape, axis).length;
    hr_parts_params params = {axis, .sizes = {sizes, use->input_count}};
    *use->shared = HR_APPLY_ALL(use->builder, &hr_op_split, &params, use->out_gradient[0]);
    return hr_result(*use->shared, input);
}

static const hr_param concat_params[] = {
    {HR_AXIS_PARAM(hr_axis_params, axis), .fallback = "0", .doc = "The axis that they are joined along."},
};

const hr_op hr_op_concat = {
    {"concat", "Joins tensors along one of their axes.", HR_PARAMS(hr_axis_params, concat_params)},
    .inputs = "values...",
    .infer = infer_concat,
    .gradient = concat_gradient,
};

static void expand_pack(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    int axis;
    if (!hr_find_axis(b, ((const hr_axis_params *)use->params)->axis, use->in_type[0].shape.rank + 1, &axis))
        return;
    hr_ref *raised = room_for(b, use->input_count, sizeof *raised);
    for (size_t i = 0; raised && i < use->input_count; i++) {
        if (!hr_require_like_first(use, i, "a value")) return;
        raised[i] = hr_replace_axes(b, use->in[i], axis, axis, &(hr_shape){1, {1}});
    }
    if (raised) *out = hr_concat(b, raised, use->input_count, axis);
}

const hr_op hr_op_pack = {
    {"pack", "Stacks tensors of one shape along a new axis.", HR_PARAMS(hr_axis_params, concat_params)},
    .inputs = "values...",
    .expand = expand_pack,
};

static size_t count_parts(const void *params, size_t input_count) {
    (void)input_count;
    const hr_parts_params *p = params;
    return p->sizes.values ? p->sizes.count : (size_t)p->parts;
}

static hr_status infer_split(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_parts_params *p = params;
    int axis;
    HR_TRY(hr_resolve_axis(p->axis, in[0]->shape.rank, &axis, err));
    int64_t length = in[0]->shape.dims[axis], rest = length;
    for (size_t i = 0; i < count_parts(p, 1) && rest >= 0; i++) {
        out[i] = *in[0];
        out[i].shape.dims[axis] = p->sizes.values ? p->sizes.values[i] : length / p->parts;
        rest -= out[i].shape.dims[axis];
    }
    if (rest == 0) return HR_OK;
    if (p->sizes.values)
        return hr_fail(err, HR_ERR_TYPE, "the sizes do not add up to axis %d of %s", axis,
                       hr_shape_format(&in[0]->shape).text);
    return hr_fail(err, HR_ERR_TYPE, "axis %d of %s does not divide into %" PRId64 " equal parts", axis,
                   hr_shape_format(&in[0]->shape).text, p->parts);
}

static hr_ref split_gradient(const hr_backward *use, size_t input) {
    (void)input;
    hr_ref *parts = room_for(use->builder, use->output_count, sizeof *parts);
    if (!parts) return HR_NO_REF;
    for (size_t i = 0; i < use->output_count; i++)
        parts[i] = hr_or_zeros(use->builder, use->out_gradient[i], use->out[i]);
    return hr_concat(use->builder, parts, use->output_count, ((const hr_parts_params *)use->params)->axis);
}

static hr_status check_split(const void *params, hr_error *err) {
    const hr_parts_params *p = params;
    if ((p->parts > 0) != (p->sizes.values != NULL)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "give either parts or sizes");
}

#define PARTS_PARAM HR_PARAM(hr_parts_params, parts, INT), .min = 1, .max = 1 << 20

static const hr_param split_params[] = {
    {HR_AXIS_PARAM(hr_parts_params, axis), .fallback = "0", .doc = "The axis that is cut."},
    {PARTS_PARAM, .fallback = "null", .doc = "The number of equal parts."},
    {HR_PARAM(hr_parts_params, sizes, INTS), .min = 0, .max = 0x1p48, .min_count = 1, .fallback = "null",
     .doc = "Instead, the length of each part."},
};

const hr_op hr_op_split = {
    {"split", "Cuts x into parts along an axis.", HR_PARAMS(hr_parts_params, split_params),
     .check = check_split},
    .inputs = "x",
    .count_outputs = count_parts,
    .infer = infer_split,
    .gradient = split_gradient,
};

static void expand_unpack(const hr_use *use, hr_ref *out) {
    const hr_parts_params *params = use->params;
    const hr_shape *shape = &use->in_type[0].shape;
    int axis;
    if (!hr_find_axis(use->builder, params->axis, shape->rank, &axis)) return;
    if (shape->dims[axis] != params->parts) {
        hr_refuse(use->builder, "parts is %" PRId64 ", expected the length of axis %d of %s", params->parts,
                  axis, hr_shape_format(shape).text);
        return;
    }
    const hr_ref *parts = hr_split(use->builder, use->in[0], axis, use->output_count);
    for (size_t i = 0; i < use->output_count; i++)
        out[i] = hr_replace_axes(use->builder, hr_result(parts, i), axis, axis + 1, &(hr_shape){0});
}

static const hr_param unpack_params[] = {
    {PARTS_PARAM, .doc = "The length of that axis, which is the number of results."},
    {HR_AXIS_PARAM(hr_parts_params, axis), .fallback = "0", .doc = "The axis that goes."},
};

static const hr_op unpack = {
    {"unpack", "The opposite of pack: a tensor for each position on an axis.",
     HR_PARAMS(hr_parts_params, unpack_params)},
    .inputs = "x",
    .count_outputs = count_parts,
    .expand = expand_unpack,
};

hr_op_family hr_concat_ops = {&hr_op_concat, &hr_op_split, &hr_op_pack, &unpack, NULL};
