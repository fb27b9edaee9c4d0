#include "transforms/audio/decibels.h"
#include "transforms/audio/mel.h"
#include "transforms/binder.h"

#include <float.h>

enum { ORTHONORMAL, NO_NORM };

typedef struct {
    int64_t sample_rate, n_mfcc, dct_type;
    int norm;
    bool log_mels;
    json_t *melkwargs;

    hr_mel_spectrogram_params spectrogram;
    hr_filter_bank cosines;
} mfcc_params;

static hr_status prepare_spectrogram(mfcc_params *params, hr_binder *binder, hr_error *err) {
    const hr_transform *transform = &hr_transform_mel_spectrogram;
    if (json_object_get(params->melkwargs, "sample_rate"))
        return hr_fail(err, HR_ERR_INVALID, "\"sample_rate\" belongs beside it, not within");
    HR_TRY(
        hr_params_bind(&transform->descriptor, params->melkwargs, binder->arena, &params->spectrogram, err));
    params->spectrogram.mel.sample_rate = params->sample_rate;
    return transform->prepare(&params->spectrogram, binder, err);
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    mfcc_params *params = bound;
    hr_status status = prepare_spectrogram(params, binder, err);
    if (status != HR_OK) hr_error_prefix(err, "melkwargs");
    HR_TRY(status);
    int64_t mels = params->spectrogram.mel.n_mels;
    if (params->n_mfcc > mels)
        return hr_fail(err, HR_ERR_INVALID, "\"n_mfcc\" is %" PRId64 ", more than \"n_mels\", %" PRId64,
                       params->n_mfcc, mels);
    return hr_cosine_bank((size_t)params->n_mfcc, (size_t)mels, params->norm == ORTHONORMAL, binder->arena,
                          &params->cosines, err);
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const mfcc_params *params = bound;
    HR_TRY(hr_stft_infer(&params->spectrogram, column, err));
    column->shape.dims[column->shape.rank - 2] = params->n_mfcc;
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    static const hr_log_curve natural = {.add = 1e-6f, .least = FLT_MIN, .scale = 1};
    static const hr_decibel_options decibels = {HR_OF_POWER, .ref_value = 1, .amin = 1e-10, .top_db = 80};
    const mfcc_params *params = call->params;
    const hr_audio_kernels *kernels = &call->work->dsp.audio;
    hr_tensor mels;
    HR_TRY(hr_stft_apply(&(hr_call){.params = &params->spectrogram, .work = call->work}, in, &mels, err));
    if (params->log_mels)
        kernels->log(natural, mels.data, mels.data, hr_shape_count(&mels.shape));
    else
        hr_to_decibels(&decibels, kernels, &mels, mels.data);
    return hr_apply_bank(call, &params->cosines, &mels, out, err);
}

static const char *const norms[] = {[ORTHONORMAL] = "ortho", [NO_NORM] = "none", NULL};

static const hr_param params[] = {
    {HR_PARAM(mfcc_params, sample_rate, INT), .fallback = "16000", .min = 2, .max = HR_HIGHEST_SAMPLE_RATE,
     .doc = "Of the waveform, in hertz."},
    {HR_PARAM(mfcc_params, n_mfcc, INT), .fallback = "40", .min = 1, .max = HR_MOST_MELS,
     .doc = "The coefficients to keep."},
    {HR_PARAM(mfcc_params, dct_type, INT), .fallback = "2", .min = 2, .max = 2, .doc = "Only the DCT-II."},
    {HR_PARAM(mfcc_params, norm, CHOICE), .fallback = "\"ortho\"", .choices = norms,
     .doc = "The scaling of the cosine transform."},
    {HR_PARAM(mfcc_params, log_mels, BOOL), .fallback = "false",
     .doc = "Takes ln(x + 1e-6) of the mels, instead of decibels with a top_db of 80."},
    {HR_PARAM(mfcc_params, melkwargs, OBJECT), .fallback = "null",
     .doc = "The other parameters of mel_spectrogram."},
};

const hr_transform hr_transform_mfcc = {
    .descriptor =
        {"mfcc",
         "From a waveform [..., time] to its mel cepstrum [..., coefficient, frame]. Within 5e-5 of "
         "the largest value of torchaudio's.",
         HR_PARAMS(mfcc_params, params)},
    .prepare = prepare,
    .infer = infer,
    .apply = apply,
};
