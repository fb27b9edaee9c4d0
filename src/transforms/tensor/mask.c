#include "core/cast.h"
#include "transforms/tensor/compare.h"
#include "transforms/transform.h"

typedef struct {
    int comparison, dtype;
    double constant;
} mask_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_numbers(column, err));
    column->dtype = (hr_dtype)((const mask_params *)params)->dtype;
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const mask_params *params = call->params;
    HR_TRY(hr_call_output(call, (hr_dtype)params->dtype, &in->shape, out, err));
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++)
        hr_store_number(out, i,
                        hr_compare(hr_tensor_number(in, i), in->dtype, params->comparison, params->constant));
    return HR_OK;
}

static const hr_param params[] = {
    {HR_OPERATOR_PARAM(mask_params), .doc = "The comparison."},
    {HR_PARAM(mask_params, constant, NUMBER), .min = -9e15, .max = 9e15,
     .doc = "What each element is compared with."},
    {HR_PARAM(mask_params, dtype, CHOICE), .fallback = "\"bool\"", .choices = hr_number_type_names,
     .doc = "The type of the result."},
};

const hr_transform hr_transform_mask = {
    .descriptor = {"mask", "Gives 1 where an element passes a comparison, and otherwise 0.",
                   HR_PARAMS(mask_params, params)},
    .revision = 1,
    .infer = infer,
    .apply = apply,
};
