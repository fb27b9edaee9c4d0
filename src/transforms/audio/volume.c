/* Making a waveform louder or quieter. */
#include "transforms/audio/signal.h"

#include <math.h>

static hr_status amplify(const hr_call *call, const hr_tensor *in, float factor, float limit, hr_tensor *out,
                         hr_error *err) {
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    const float *from = in->data;
    float *to = out->data;
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++) {
        float value = from[i] * factor;
        value = value > limit ? limit : value;
        to[i] = value < -limit ? -limit : value;
    }
    return HR_OK;
}

static float factor_of_decibels(double decibels) {
    return (float)pow(10, decibels / 20);
}

typedef struct {
    double gain_db;
} gain_params;

static hr_status apply_gain(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const gain_params *params = call->params;
    return amplify(call, in, factor_of_decibels(params->gain_db), INFINITY, out, err);
}

static const hr_param gain_list[] = {
    {HR_PARAM(gain_params, gain_db, NUMBER), .fallback = "1", .min = -600, .max = 600, .doc = "In decibels."},
};

const hr_transform hr_transform_gain = {
    .descriptor = {"gain", "Multiplies a waveform by 10^(gain_db / 20). Within 1e-6 of torchaudio.",
                   HR_PARAMS(gain_params, gain_list)},
    .infer = hr_infer_same_signal,
    .apply = apply_gain,
};

enum { AMPLITUDE, POWER, DECIBELS };

typedef struct {
    double gain;
    int gain_type;
} vol_params;

static hr_status check_vol(const void *bound, hr_error *err) {
    const vol_params *params = bound;
    if (params->gain >= 0 || params->gain_type == DECIBELS) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"gain\" may be negative only if \"gain_type\" is \"db\"");
}

static hr_status apply_vol(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const vol_params *params = call->params;
    float factor = (float)params->gain;
    if (params->gain_type == POWER) factor = (float)sqrt(params->gain);
    if (params->gain_type == DECIBELS) factor = factor_of_decibels(params->gain);
    return amplify(call, in, factor, 1, out, err);
}

static const char *const gain_types[] = {
    [AMPLITUDE] = "amplitude", [POWER] = "power", [DECIBELS] = "db", NULL};

static const hr_param vol_list[] = {
    {HR_PARAM(vol_params, gain, NUMBER), .doc = "A factor, or decibels."},
    {HR_PARAM(vol_params, gain_type, CHOICE), .fallback = "\"amplitude\"", .choices = gain_types,
     .doc = "What gain measures."},
};

const hr_transform hr_transform_vol = {
    .descriptor = {"vol", "Changes a waveform's volume and clips it to [-1, 1]. Within 1e-6 of torchaudio.",
                   HR_PARAMS(vol_params, vol_list), check_vol},
    .infer = hr_infer_same_signal,
    .apply = apply_vol,
};
