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

hr_status hr_expect_float(const char *role, const hr_type *type, int rank, hr_error *err) {
    if (type->dtype == HR_F32 && (rank == HR_ANY_RANK || type->shape.rank == rank)) return HR_OK;
    hr_error_set(err, "%s is %s, expected float32", role, hr_type_format(type).text);
    if (rank != HR_ANY_RANK) hr_error_append(err, " with %d %s", rank, rank == 1 ? "axis" : "axes");
    return HR_ERR_TYPE;
}

hr_status hr_expect_type(const char *role, const hr_type *type, const hr_type *expected, hr_error *err) {
    if (hr_type_equal(type, expected)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s is %s, expected %s", role, hr_type_format(type).text,
                   hr_type_format(expected).text);
}
