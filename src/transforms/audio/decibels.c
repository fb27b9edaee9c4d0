#include "transforms/audio/decibels.h"

#include <math.h>

void hr_to_decibels(const hr_decibel_options *options, const hr_audio_kernels *kernels, const hr_tensor *in,
                    float *out) {
    double per_decade = options->stype == HR_OF_POWER ? 10 : 20;
    hr_log_curve curve = {.least = (float)options->amin,
                          .scale = (float)(per_decade / M_LN10),
                          .shift = (float)(-per_decade * log10(fmax(options->ref_value, options->amin)))};
    size_t count = hr_shape_count(&in->shape);
    kernels->log(curve, in->data, out, count);
    if (options->top_db == 0 || count == 0) return;
    size_t clip_size = count / hr_outer_count(&in->shape, 3);
    for (size_t first = 0; first < count; first += clip_size)
        kernels->limit_range(out + first, clip_size, (float)options->top_db);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    HR_TRY(hr_call_output(call, HR_F32, &in->shape, out, err));
    hr_to_decibels(call->params, &call->work->dsp.audio, in, out->data);
    return HR_OK;
}

static const char *const types[] = {[HR_OF_POWER] = "power", [HR_OF_MAGNITUDE] = "magnitude", NULL};

static const hr_param params[] = {
    {HR_PARAM(hr_decibel_options, stype, CHOICE), .fallback = "\"power\"", .choices = types,
     .doc = "What the input holds: a factor of ten is 10 dB of power and 20 dB of magnitude."},
    {HR_PARAM(hr_decibel_options, ref_value, NUMBER), .fallback = "1", .max = 1e37,
     .doc = "The value that is 0 dB."},
    {HR_PARAM(hr_decibel_options, amin, NUMBER), .fallback = "1e-10", .min = 1e-37, .max = 1e37,
     .doc = "Smaller values count as this."},
    {HR_PARAM(hr_decibel_options, top_db, NUMBER), .fallback = "null", .min = 0.001, .max = 1000,
     .doc = "Raises what lies further below the largest value of the last three axes. MindSpore's default is "
            "80; torchaudio, too, has none."},
};

const hr_transform hr_transform_amplitude_to_db = {
    .descriptor = {"amplitude_to_db", "Converts a spectrum to decibels. Within 1e-4 dB of torchaudio.",
                   HR_PARAMS(hr_decibel_options, params)},
    .infer = hr_infer_same_signal,
    .apply = apply,
};
