#include "core/cast.h"
#include "transforms/transform.h"

typedef struct {
    int dtype;
} type_cast_params;

static hr_dtype target(const void *params) {
    return (hr_dtype)((const type_cast_params *)params)->dtype;
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_numbers(column, err));
    column->dtype = target(params);
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    HR_TRY(hr_call_output(call, target(call->params), &in->shape, out, err));
    hr_cast(out, in);
    return HR_OK;
}

static bool fold(const void *params, hr_pixel_format *format) {
    hr_dtype dtype = target(params);
    if (dtype == format->dtype) return true;
    bool is_unrounded = format->dtype == HR_U8 || format->dtype == HR_F32;
    if (!is_unrounded || (dtype != HR_F32 && dtype != HR_F16 && dtype != HR_BF16)) return false;
    format->dtype = dtype;
    return true;
}

static const hr_param params[] = {
    {HR_PARAM(type_cast_params, dtype, CHOICE), .choices = hr_number_type_names,
     .doc = "The type of the result."},
};

const hr_transform hr_transform_type_cast = {
    .descriptor = {"type_cast",
                   "Converts numbers without scaling. Fractions are dropped and integers wrap, as in C.",
                   HR_PARAMS(type_cast_params, params)},
    .infer = infer,
    .apply = apply,
    .fold = fold,
};
