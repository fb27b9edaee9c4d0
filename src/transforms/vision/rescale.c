#include "core/cast.h"
#include "transforms/transform.h"

typedef struct {
    double scale, shift;
} rescale_params;

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    HR_TRY(hr_require_numbers(column, err));
    column->dtype = HR_F32;
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const rescale_params *params = call->params;
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    hr_cast(out, in);
    float *values = out->data, scale = (float)params->scale, shift = (float)params->shift;
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++)
        values[i] = values[i] * scale + shift;
    return HR_OK;
}

static bool fold(const void *bound, hr_pixel_format *format) {
    const rescale_params *params = bound;
    if (format->rescaled || format->normalized || (format->dtype != HR_U8 && format->dtype != HR_F32))
        return false;
    format->rescaled = true;
    format->dtype = HR_F32;
    format->scale = (float)params->scale;
    format->shift = (float)params->shift;
    return true;
}

static const hr_param params[] = {
    {HR_PARAM(rescale_params, scale, NUMBER), .fallback = "0.00392156862745098", .min = -1e30, .max = 1e30,
     .doc = "Multiplies each element; 1/255 by default."},
    {HR_PARAM(rescale_params, shift, NUMBER), .fallback = "0", .min = -1e30, .max = 1e30,
     .doc = "Added after scaling."},
};

const hr_transform hr_transform_rescale = {
    .descriptor = {"rescale", "Gives float32 as x * scale + shift.", HR_PARAMS(rescale_params, params)},
    .infer = infer,
    .apply = apply,
    .fold = fold,
};
