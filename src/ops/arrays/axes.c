#include "ops/arrays/axes.h"

hr_around hr_around_axis(const hr_shape *shape, int64_t axis) {
    int at = (int)(axis < 0 ? axis + shape->rank : axis);
    return (hr_around){hr_shape_span(shape, 0, at), (size_t)shape->dims[at],
                       hr_shape_span(shape, at + 1, shape->rank)};
}

hr_status hr_splice_axes(const hr_shape *shape, int first, int end, const hr_shape *inserted, hr_shape *out,
                         hr_error *err) {
    int rank = shape->rank - (end - first) + inserted->rank;
    if (rank > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_TYPE, "the result would have %d axes, and the most is %d", rank,
                       HR_MAX_RANK);
    hr_shape result = {0};
    for (int axis = 0; axis < first; axis++) result.dims[result.rank++] = shape->dims[axis];
    for (int axis = 0; axis < inserted->rank; axis++) result.dims[result.rank++] = inserted->dims[axis];
    for (int axis = end; axis < shape->rank; axis++) result.dims[result.rank++] = shape->dims[axis];
    *out = result;
    return HR_OK;
}

hr_status hr_expect_number(const char *role, const hr_type *type, hr_error *err) {
    if (hr_dtype_is_real(type->dtype) || type->dtype == HR_I32 || type->dtype == HR_I64) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s is %s, expected floats, int32 or int64", role,
                   hr_type_format(type).text);
}

bool hr_find_axis(hr_builder *builder, int64_t axis, int rank, int *out) {
    hr_error cause;
    return hr_require(builder, hr_resolve_axis(axis, rank, out, &cause), &cause);
}

bool hr_require_floats(const hr_use *use, size_t input, const char *role, int rank) {
    hr_error cause;
    return hr_require(use->builder, hr_expect_float(role, &use->in_type[input], rank, &cause), &cause);
}

bool hr_require_like_first(const hr_use *use, size_t input, const char *role) {
    hr_error cause;
    return hr_require(use->builder, hr_expect_type(role, &use->in_type[input], use->in_type, &cause), &cause);
}

hr_ref hr_replace_axes(hr_builder *builder, hr_ref x, int first, int end, const hr_shape *inserted) {
    if (x == HR_NO_REF) return x;
    hr_shape shape = hr_type_of(builder, x).shape;
    hr_error cause;
    if (!hr_require(builder, hr_splice_axes(&shape, first, end, inserted, &shape, &cause), &cause))
        return HR_NO_REF;
    return hr_reshape(builder, x, &shape);
}

hr_ref hr_tabulate(hr_builder *builder, hr_dtype dtype, int64_t length, hr_element_fn element,
                   const void *context) {
    assert(dtype == HR_F32 || dtype == HR_I64);
    enum { LONGEST_TABLE = 1 << 24 }; /* a few bytes of a model file could otherwise ask for gigabytes */
    if (length > LONGEST_TABLE)
        return hr_refuse(builder, "an axis of %" PRId64 " is longer than the %d that it takes", length,
                         LONGEST_TABLE);
    hr_tensor table;
    hr_error cause;
    hr_status status = hr_tensor_alloc(&table, dtype, &(hr_shape){1, {length}}, builder->arena, &cause);
    if (!hr_require(builder, status, &cause)) return HR_NO_REF;
    for (int64_t i = 0; i < length; i++) {
        if (dtype == HR_F32)
            ((float *)table.data)[i] = (float)element(context, i);
        else
            ((int64_t *)table.data)[i] = (int64_t)element(context, i);
    }
    return builder->constant(builder, &table);
}

static double multiple(const void *step, int64_t position) {
    return (double)(position * *(const int64_t *)step);
}

hr_ref hr_multiples(hr_builder *builder, int64_t length, int64_t step) {
    return hr_tabulate(builder, HR_I64, length, multiple, &step);
}
