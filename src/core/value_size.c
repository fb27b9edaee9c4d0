#include "core/value_size.h"

#include "core/limits.h"
#include "core/tensor.h"

hr_status hr_check_value_size(hr_dtype dtype, const hr_shape *shape, hr_error *err) {
    uint64_t bytes = hr_dtype_size(dtype);
    for (int axis = 0; axis < shape->rank; axis++)
        if (__builtin_mul_overflow(bytes, (uint64_t)HR_MAX(shape->dims[axis], 1), &bytes)) bytes = UINT64_MAX;
    if (!hr_is_past_limit(HR_LIMIT_ROW_BYTES, bytes)) return HR_OK;
    return hr_fail_limit(err, HR_LIMIT_ROW_BYTES, "a value of %s %s has too many bytes", hr_dtype_name(dtype),
                         hr_shape_format(shape).text);
}

hr_status hr_check_column_size(const hr_column *column, hr_error *err) {
    hr_status status = hr_check_value_size(column->dtype, &column->shape, err);
    if (status != HR_OK) hr_error_prefix(err, "column \"%s\"", column->name);
    return status;
}
