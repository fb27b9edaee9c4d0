#include "transforms/transform.h"

#include "core/value_size.h"

hr_status hr_call_output(const hr_call *call, hr_dtype dtype, const hr_shape *shape, hr_tensor *out,
                         hr_error *err) {
    if (call->into) {
        *out = (hr_tensor){dtype, *shape, call->into};
        return HR_OK;
    }
    HR_TRY(hr_check_value_size(dtype, shape, err));
    return hr_tensor_alloc(out, dtype, shape, &call->work->scratch, err);
}

hr_status hr_refuse_input(const hr_column *column, const char *expected, hr_error *err) {
    hr_error_set(err, "the input is %s %s, expected %s", hr_dtype_name(column->dtype),
                 hr_shape_format(&column->shape).text, expected);
    if (column->dtype == HR_BYTES) hr_error_append(err, "; a picture needs \"decode\" first");
    return HR_ERR_INVALID;
}

hr_status hr_require_numbers(const hr_column *column, hr_error *err) {
    return hr_dtype_is_span(column->dtype) ? hr_refuse_input(column, "numbers", err) : HR_OK;
}

hr_status hr_require_columns(size_t given, size_t needed, hr_error *err) {
    if (given == needed) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "it takes %zu column%s, not %zu", needed, needed == 1 ? "" : "s",
                   given);
}
