#include "core/cast.h"
#include "transforms/transform.h"

typedef struct {
    hr_number_list mean, std;
    bool is_hwc;
} normalize_params;

static float for_channel(hr_number_list list, size_t channel) {
    return (float)list.values[list.count == 1 ? 0 : channel];
}

static size_t channels_given(const normalize_params *params) {
    return HR_MAX(params->mean.count, params->std.count);
}

static hr_status check(const void *bound, hr_error *err) {
    const normalize_params *params = bound;
    if (params->mean.count != params->std.count && HR_MIN(params->mean.count, params->std.count) != 1)
        return hr_fail(err, HR_ERR_INVALID, "\"mean\" has %zu values, but \"std\" has %zu",
                       params->mean.count, params->std.count);
    return HR_OK;
}

static hr_status check_channels(const normalize_params *params, const hr_shape *shape, hr_error *err) {
    size_t given = channels_given(params);
    if (given == 1) return HR_OK;
    if (shape->rank > 0) {
        int64_t channels = shape->dims[params->is_hwc ? shape->rank - 1 : 0];
        if (channels < 0 || (size_t)channels == given) return HR_OK;
    }
    return hr_fail(err, HR_ERR_TYPE,
                   "there are values for %zu channels, but the input is %s, with channels on its %s axis "
                   "(see \"is_hwc\")",
                   given, hr_shape_format(shape).text, params->is_hwc ? "last" : "first");
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_numbers(column, err));
    column->dtype = HR_F32;
    return check_channels(params, &column->shape, err);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const normalize_params *params = call->params;
    HR_TRY(check_channels(params, &in->shape, err));
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    hr_cast(out, in);
    size_t channels = channels_given(params), pixels = hr_shape_count(&in->shape) / channels;
    size_t step = params->is_hwc ? channels : 1;
    for (size_t channel = 0; channel < channels; channel++) {
        float *values = (float *)out->data + (params->is_hwc ? channel : channel * pixels);
        float mean = for_channel(params->mean, channel), std = for_channel(params->std, channel);
        for (size_t i = 0; i < pixels; i++) values[i * step] = (values[i * step] - mean) / std;
    }
    return HR_OK;
}

static bool fold(const void *bound, hr_pixel_format *format) {
    const normalize_params *params = bound;
    if (format->normalized || (format->dtype != HR_U8 && format->dtype != HR_F32)) return false;
    size_t given = channels_given(params);
    if (given > 1 && (given != (size_t)format->channels || params->is_hwc == format->planar)) return false;
    format->normalized = true;
    format->dtype = HR_F32;
    for (int channel = 0; channel < format->channels; channel++) {
        format->mean[channel] = for_channel(params->mean, (size_t)channel);
        format->std[channel] = for_channel(params->std, (size_t)channel);
    }
    return true;
}

static const hr_param params[] = {
    {HR_PARAM(normalize_params, mean, NUMBERS), .min = -1e30, .max = 1e30, .min_count = 1,
     .doc = "One for each channel, or one for all."},
    {HR_PARAM(normalize_params, std, NUMBERS), .min = 1e-30, .max = 1e30, .min_count = 1,
     .doc = "One for each channel, or one for all."},
    {HR_PARAM(normalize_params, is_hwc, BOOL), .fallback = "true",
     .doc = "Whether the channels are the last axis, rather than the first."},
};

const hr_transform hr_transform_normalize = {
    .descriptor = {"normalize", "Gives float32 as (x - mean) / std, with no division by 255.",
                   HR_PARAMS(normalize_params, params), check},
    .infer = infer,
    .apply = apply,
    .fold = fold,
};
