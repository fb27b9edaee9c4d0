#include "ops/op.h"

#include <stdio.h>

bool hr_type_equal(const hr_type *a, const hr_type *b) {
    return a->dtype == b->dtype && hr_shape_equal(&a->shape, &b->shape);
}

hr_type_text hr_type_format(const hr_type *type) {
    hr_type_text out;
    snprintf(out.text, sizeof out.text, "%s %s", hr_dtype_name(type->dtype),
             hr_shape_format(&type->shape).text);
    return out;
}

static hr_status expect(bool has_type, const char *expected, const char *role, const hr_type *type, int rank,
                        hr_error *err) {
    if (has_type && (rank == HR_ANY_RANK || type->shape.rank == rank)) return HR_OK;
    hr_error_set(err, "%s is %s, expected %s", role, hr_type_format(type).text, expected);
    if (rank != HR_ANY_RANK) hr_error_append(err, " with %d %s", rank, rank == 1 ? "axis" : "axes");
    return HR_ERR_TYPE;
}

hr_status hr_expect_float(const char *role, const hr_type *type, int rank, hr_error *err) {
    return expect(hr_dtype_is_real(type->dtype), "float32", role, type, rank, err);
}

hr_status hr_expect_integer(const char *role, const hr_type *type, int rank, hr_error *err) {
    return expect(hr_dtype_is_integer(type->dtype), "integers", role, type, rank, err);
}

hr_status hr_expect_type(const char *role, const hr_type *type, const hr_type *expected, hr_error *err) {
    if (hr_type_equal(type, expected)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s is %s, expected %s", role, hr_type_format(type).text,
                   hr_type_format(expected).text);
}

hr_status hr_resolve_axis(int64_t axis, int rank, int *out, hr_error *err) {
    *out = (int)(axis < 0 ? axis + rank : axis);
    if (axis >= -rank && axis < rank) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "there is no axis %" PRId64 " among %d", axis, rank);
}

hr_status hr_broadcast_shapes(const hr_shape *a, const hr_shape *b, hr_shape *out, hr_error *err) {
    hr_shape result = a->rank >= b->rank ? *a : *b;
    const hr_shape *shorter = a->rank >= b->rank ? b : a;
    for (int axis = 0; axis < shorter->rank; axis++) {
        int64_t *length = &result.dims[result.rank - shorter->rank + axis];
        if (*length == 1)
            *length = shorter->dims[axis];
        else if (shorter->dims[axis] != 1 && shorter->dims[axis] != *length)
            return hr_fail(err, HR_ERR_TYPE, "the shapes %s and %s do not broadcast", hr_shape_format(a).text,
                           hr_shape_format(b).text);
    }
    *out = result;
    return HR_OK;
}

size_t hr_shape_span(const hr_shape *shape, int first, int end) {
    size_t count = 1;
    for (int axis = first; axis < end; axis++) count *= (size_t)shape->dims[axis];
    return count;
}

hr_arity hr_op_arity(const hr_op *op) {
    hr_arity arity = {0};
    for (const char *name = op->inputs; name && *name; name += strspn(name, " ")) {
        name += strcspn(name, " ");
        arity.named++;
        arity.least += name[-1] != '?';
        arity.most = name[-1] == '.' ? SIZE_MAX : arity.named;
    }
    return arity;
}

size_t hr_op_input_slots(const hr_op *op, size_t given) {
    size_t named = hr_op_arity(op).named;
    return HR_MAX(given, named);
}

size_t hr_op_output_count(const hr_op *op, const void *params, size_t input_count) {
    return op->count_outputs ? op->count_outputs(params, input_count) : HR_MAX(op->outputs, 1);
}
