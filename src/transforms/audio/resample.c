#include "transforms/audio/resampler.h"
#include "transforms/binder.h"

static hr_status prepare(void *params, hr_binder *binder, hr_error *err) {
    return hr_resampler_prepare(params, binder->arena, err);
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    HR_TRY(hr_require_waveform(column, err));
    int64_t *length = &column->shape.dims[column->shape.rank - 1];
    if (*length >= 0) *length = hr_resampled_length(params, *length);
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    return hr_resample(call, call->params, in, out, err);
}

static const char *const methods[] = {
    [HR_SINC_HANN] = "sinc_interpolation", [HR_SINC_KAISER] = "kaiser_window", NULL};

static const hr_param params[] = {
    {HR_PARAM(hr_resampler, orig_freq, INT), .fallback = "16000", .min = 1, .max = HR_HIGHEST_SAMPLE_RATE,
     .doc = "The rate of the input, in hertz. For files of several rates, see decode_audio."},
    {HR_PARAM(hr_resampler, new_freq, INT), .fallback = "16000", .min = 1, .max = HR_HIGHEST_SAMPLE_RATE,
     .doc = "The rate of the result."},
    {HR_PARAM(hr_resampler, resample_method, CHOICE), .fallback = "\"sinc_interpolation\"",
     .choices = methods, .doc = "The sinc's window: Hann's or Kaiser's."},
    {HR_PARAM(hr_resampler, lowpass_filter_width, INT), .fallback = "6", .min = 1, .max = 1024,
     .doc = "The zero crossings on each side. More are sharper and slower."},
    {HR_PARAM(hr_resampler, rolloff, NUMBER), .fallback = "0.99", .min = 0.01, .max = 1,
     .doc = "The cut-off, as a share of half the lower rate."},
    {HR_PARAM(hr_resampler, beta, NUMBER), .fallback = "14.769656459379492", .max = 100,
     .doc = "The shape of Kaiser's window."},
};

const hr_transform hr_transform_resample = {
    .descriptor =
        {"resample",
         "Changes the rate of a waveform [..., time], to ceil(time * new_freq / orig_freq) samples. "
         "Within 5e-5 of the largest value of torchaudio's.",
         HR_PARAMS(hr_resampler, params)},
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
};
