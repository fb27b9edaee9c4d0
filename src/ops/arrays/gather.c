#include "ops/arrays/gather.h"

#include "ops/arrays/scatter.h"
#include "ops/shape.h"

hr_ref hr_take(hr_builder *builder, hr_ref x, hr_ref indices, int64_t axis) {
    return HR_APPLY(builder, &hr_op_gather, &(hr_axis_params){axis}, x, indices);
}

static hr_status infer_gather(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    int axis;
    HR_TRY(hr_resolve_axis(((const hr_axis_params *)params)->axis, in[0]->shape.rank, &axis, err));
    HR_TRY(hr_expect_integer("the list of indices", in[1], HR_ANY_RANK, err));
    out->dtype = in[0]->dtype;
    return hr_splice_axes(&in[0]->shape, axis, axis + 1, &in[1]->shape, &out->shape, err);
}

static hr_ref gather_gradient(const hr_backward *use, size_t input) {
    const hr_shape *shape = &use->in_type[input].shape;
    int axis;
    if (!hr_find_axis(use->builder, ((const hr_axis_params *)use->params)->axis, shape->rank, &axis))
        return HR_NO_REF;
    hr_scatter_params params = {axis, shape->dims[axis]};
    return HR_APPLY(use->builder, &hr_op_scatter_sum, &params, use->out_gradient[0], use->in[1]);
}

static const hr_param gather_params[] = {
    {HR_AXIS_PARAM(hr_axis_params, axis), .fallback = "0", .doc = "The axis that the indices' axes replace."},
};

const hr_op hr_op_gather = {
    {"gather", "The slices of x at the indices, such as rows of a table. An index counts from 0.",
     HR_PARAMS(hr_axis_params, gather_params)},
    .inputs = "x indices",
    .infer = infer_gather,
    .gradient = gather_gradient,
};

hr_ref hr_take_along(hr_builder *b, hr_ref x, hr_ref indices, int axis) {
    if (x == HR_NO_REF || indices == HR_NO_REF) return HR_NO_REF;
    hr_shape shape = hr_type_of(b, x).shape, result = hr_type_of(b, indices).shape;
    hr_around from = hr_around_axis(&shape, axis);
    int64_t outer = (int64_t)from.outer, inner = (int64_t)from.inner, block = (int64_t)from.length * inner;
    hr_ref starts = hr_reshape(b, hr_multiples(b, outer, block), &(hr_shape){3, {outer, 1, 1}});
    hr_ref flat = hr_reshape(b, indices, &(hr_shape){3, {outer, result.dims[axis], inner}});
    if (inner != 1) flat = HR_OP(b, add, hr_scale(b, flat, (double)inner), hr_multiples(b, inner, 1));
    hr_ref elements = hr_reshape(b, x, &(hr_shape){1, {outer * block}});
    return hr_reshape(b, hr_take(b, elements, HR_OP(b, add, flat, starts), 0), &result);
}

static hr_status infer_flat_index(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = (hr_type){HR_I64, in[0]->shape};
    out->shape.dims[--out->shape.rank] = 0;
    return hr_expect_integer("the list of indices", in[0], HR_ANY_RANK, err);
}

static const hr_param flat_index_params[] = {
    {HR_SHAPE_PARAM(hr_shape_params, shape, 0), .doc = "What the positions lie in."},
};

const hr_op hr_op_flat_index = {
    {"flat_index", "Checks positions, and makes one number of each.",
     HR_PARAMS(hr_shape_params, flat_index_params)},
    .inputs = "indices",
    .is_internal = true,
    .infer = infer_flat_index,
};

hr_ref hr_flatten_positions(hr_builder *builder, hr_ref indices, const hr_shape *shape, int *axes) {
    hr_shape given = hr_type_of(builder, indices).shape;
    *axes = 0;
    if (given.rank == 0 || given.dims[given.rank - 1] > shape->rank)
        return hr_refuse(builder, "the last axis of the indices %s must hold a position in %s",
                         hr_shape_format(&given).text, hr_shape_format(shape).text);
    *axes = (int)given.dims[given.rank - 1];
    return HR_APPLY(builder, &hr_op_flat_index, (&(hr_shape_params){{shape->dims, (size_t)*axes}}), indices);
}

static void expand_gather_nd(const hr_use *use, hr_ref *out) {
    const hr_shape *shape = &use->in_type[0].shape;
    int axes;
    hr_ref flat = hr_flatten_positions(use->builder, use->in[1], shape, &axes);
    hr_shape joined = {1, {(int64_t)hr_shape_span(shape, 0, axes)}};
    *out = hr_take(use->builder, hr_replace_axes(use->builder, use->in[0], 0, axes, &joined), flat, 0);
}

static const hr_op gather_nd = {
    {.name = "gather_nd",
     .doc = "The slices of x at positions on its first axes, which the last axis of the indices holds."},
    .inputs = "x indices",
    .expand = expand_gather_nd,
};

static void expand_one_hot(const hr_use *use, hr_ref *out) {
    const hr_one_hot_params *params = use->params;
    hr_builder *b = use->builder;
    const hr_shape *shape = &use->in_type[0].shape, classes = {1, {params->depth}};
    int64_t count = (int64_t)hr_shape_count(shape), size;
    hr_shape result;
    hr_error cause;
    if (!hr_require(b, hr_splice_axes(shape, shape->rank, shape->rank, &classes, &result, &cause), &cause))
        return;
    if (__builtin_mul_overflow(count, params->depth, &size)) {
        hr_refuse(b, "%s is too large", hr_shape_format(&result).text);
        return;
    }
    int axes;
    hr_ref columns =
        hr_flatten_positions(b, hr_reshape(b, use->in[0], &(hr_shape){2, {count, 1}}), &classes, &axes);
    hr_ref places = HR_OP(b, add, columns, hr_multiples(b, count, params->depth));
    hr_ref ones = hr_full(b, &(hr_type){HR_F32, {1, {count}}}, 1);
    hr_ref flat = HR_APPLY(b, &hr_op_scatter_sum, (&(hr_scatter_params){0, size}), ones, places);
    *out = hr_cast_to(b, hr_reshape(b, flat, &result), (hr_dtype)params->dtype);
}

static const hr_param one_hot_params[] = {
    {HR_LENGTH_PARAM(hr_one_hot_params, depth, 1), .doc = "The number of classes."},
    HR_RESULT_TYPE_PARAM(hr_one_hot_params),
};

const hr_op hr_op_one_hot = {
    {"one_hot", "A new last axis, with 1 at each index and 0 elsewhere. An index outside it is an error.",
     HR_PARAMS(hr_one_hot_params, one_hot_params)},
    .inputs = "indices",
    .expand = expand_one_hot,
};

hr_op_family hr_gather_ops = {&hr_op_gather, &gather_nd, &hr_op_one_hot, &hr_op_flat_index, NULL};
