#include "core/cast.h"
#include "transforms/transform.h"

#include <string.h>

typedef struct {
    hr_number_list prepend, append;
} concatenate_params;

static hr_status check_numbers(const char *key, hr_number_list numbers, const hr_column *column,
                               hr_error *err) {
    for (size_t i = 0; i < numbers.count; i++)
        if (!hr_dtype_can_hold(column->dtype, numbers.values[i]))
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" has %.15g, which %s cannot hold", key,
                           numbers.values[i], hr_dtype_name(column->dtype));
    return HR_OK;
}

static hr_status infer_columns(const void *bound, hr_column *columns, size_t *count, hr_error *err) {
    const concatenate_params *params = bound;
    int64_t length = (int64_t)(params->prepend.count + params->append.count);
    for (const hr_column *column = columns; column < columns + *count; column++) {
        if (column->shape.rank != 1 || column->dtype != columns->dtype)
            return hr_refuse_input(column, "arrays of one axis and one type", err);
        length = length < 0 || column->shape.dims[0] < 0 ? -1 : length + column->shape.dims[0];
    }
    HR_TRY(check_numbers("prepend", params->prepend, columns, err));
    HR_TRY(check_numbers("append", params->append, columns, err));
    columns->shape.dims[0] = length;
    *count = 1;
    return HR_OK;
}

static hr_status apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err) {
    const concatenate_params *params = call->params;
    hr_shape shape = {1, {(int64_t)(params->prepend.count + params->append.count)}};
    for (size_t i = 0; i < values->count; i++) shape.dims[0] += values->in[i].shape.dims[0];
    hr_tensor *out = values->out;
    HR_TRY(hr_tensor_alloc(out, values->in->dtype, &shape, values->arena, err));
    size_t next = 0;
    for (size_t i = 0; i < params->prepend.count; i++)
        hr_store_number(out, next++, params->prepend.values[i]);
    for (const hr_tensor *in = values->in; in < values->in + values->count; in++) {
        if (in->shape.dims[0])
            memcpy((uint8_t *)out->data + next * hr_dtype_size(out->dtype), in->data, hr_tensor_bytes(in));
        next += (size_t)in->shape.dims[0];
    }
    for (size_t i = 0; i < params->append.count; i++) hr_store_number(out, next++, params->append.values[i]);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(concatenate_params, prepend, NUMBERS), .fallback = "null", .doc = "Numbers to put first."},
    {HR_PARAM(concatenate_params, append, NUMBERS), .fallback = "null", .doc = "Numbers to put last."},
};

const hr_transform hr_transform_concatenate = {
    .descriptor = {"concatenate",
                   "Joins its columns, arrays of one axis, into one that has the first's name.",
                   HR_PARAMS(concatenate_params, params)},
    .infer_columns = infer_columns,
    .apply_columns = apply_columns,
};
