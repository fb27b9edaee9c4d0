#include "transforms/transform.h"

#include <math.h>

typedef struct {
    hr_number_list missing;
} features_params;

static hr_status infer_columns(const void *bound, hr_column *columns, size_t *count, hr_error *err) {
    const features_params *params = bound;
    for (const hr_column *column = columns; column < columns + *count; column++)
        if (column->shape.rank != 0 || hr_dtype_is_span(column->dtype))
            return hr_refuse_input(column, "single numbers", err);
    if (params->missing.count > 1 && params->missing.count != *count)
        return hr_fail(err, HR_ERR_INVALID, "\"missing\" has %zu numbers for %zu columns",
                       params->missing.count, *count);
    columns->dtype = HR_F32;
    columns->shape = (hr_shape){1, {(int64_t)*count}};
    *count = 1;
    return HR_OK;
}

static hr_status apply_columns(hr_call *call, const hr_joint_values *values, hr_error *err) {
    hr_number_list missing = ((const features_params *)call->params)->missing;
    HR_TRY(
        hr_tensor_alloc(values->out, HR_F32, &(hr_shape){1, {(int64_t)values->count}}, values->arena, err));
    for (size_t i = 0; i < values->count; i++) {
        double number = hr_tensor_number(&values->in[i], 0);
        if (isnan(number) && missing.count) number = missing.values[HR_MIN(i, missing.count - 1)];
        ((float *)values->out->data)[i] = (float)number;
    }
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(features_params, missing, NUMBERS), .fallback = "null", .min_count = 1,
     .doc = "What NaN becomes: one number for all columns, or one for each. By default it stays."},
};

const hr_transform hr_transform_to_features = {
    .descriptor = {"to_features",
                   "Joins its columns, each a single number, into a float32 array that has the first's name.",
                   HR_PARAMS(features_params, params)},
    .infer_columns = infer_columns,
    .apply_columns = apply_columns,
};
