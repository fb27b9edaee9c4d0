#include "transforms/audio/mel.h"

#include "transforms/binder.h"

/* clang-format off */
#define MEL_PARAM(owner, field, kind) .name = #field, .type = HR_PARAM_##kind, .offset = offsetof(owner, mel.field)
#define MEL_PARAMS(owner, scale_name) \
    {MEL_PARAM(owner, sample_rate, INT), .fallback = "16000", .min = 2, .max = HR_HIGHEST_SAMPLE_RATE, \
     .doc = "Of the waveform, in hertz."}, \
    {MEL_PARAM(owner, n_mels, INT), .fallback = "128", .min = 1, .max = HR_MOST_MELS, \
     .doc = "The number of filters. One so narrow that it holds no bin gives zeros."}, \
    {MEL_PARAM(owner, f_min, NUMBER), .fallback = "0", .max = HR_HIGHEST_SAMPLE_RATE, \
     .doc = "Where the first filter begins, in hertz."}, \
    {MEL_PARAM(owner, f_max, NUMBER), .fallback = "null", .min = 0.001, .max = HR_HIGHEST_SAMPLE_RATE, \
     .doc = "Where the last ends; by default at half of sample_rate."}, \
    {MEL_PARAM(owner, norm, CHOICE), .fallback = "\"none\"", .choices = hr_mel_norm_names, \
     .doc = "Filters have a peak of 1, or with \"slaney\" an area of 1."}, \
    {.name = (scale_name), .type = HR_PARAM_CHOICE, .offset = offsetof(owner, mel.scale), \
     .fallback = "\"htk\"", .choices = hr_mel_scale_names, .doc = "The formula from hertz to mels."}
/* clang-format on */

static hr_status prepare_spectrogram(void *bound, hr_binder *binder, hr_error *err) {
    hr_mel_spectrogram_params *params = bound;
    HR_TRY(hr_stft_prepare(&params->stft, binder->arena, err));
    params->stft.bank = &params->bank;
    return hr_mel_bank(&params->mel, hr_fft_bins(&params->stft.plan), binder->arena, &params->bank, err);
}

static const hr_param spectrogram_params[] = {MEL_PARAMS(hr_mel_spectrogram_params, "mel_scale"),
                                              HR_STFT_PARAMS};

const hr_transform hr_transform_mel_spectrogram = {
    .descriptor = {"mel_spectrogram",
                   "From a waveform [..., time] to [..., mel, frame]: spectrogram and mel_scale in one pass. "
                   "Within 5e-5 of the largest value of torchaudio's.",
                   HR_PARAMS(hr_mel_spectrogram_params, spectrogram_params)},
    .prepare = prepare_spectrogram,
    .infer = hr_stft_infer,
    .apply = hr_stft_apply,
};

typedef struct {
    hr_mel_options mel;
    int64_t n_stft;
    hr_filter_bank bank;
} mel_scale_params;

static hr_status prepare_scale(void *bound, hr_binder *binder, hr_error *err) {
    mel_scale_params *params = bound;
    return hr_mel_bank(&params->mel, (size_t)params->n_stft, binder->arena, &params->bank, err);
}

static hr_status require_bins(const mel_scale_params *params, const hr_shape *shape, hr_status otherwise,
                              hr_error *err) {
    int64_t bins = shape->dims[shape->rank - 2];
    if (bins < 0 || bins == params->n_stft) return HR_OK;
    return hr_fail(err, otherwise, "the spectrum has %" PRId64 " frequencies, but \"n_stft\" is %" PRId64,
                   bins, params->n_stft);
}

static hr_status infer_scale(const void *bound, hr_column *column, hr_error *err) {
    const mel_scale_params *params = bound;
    HR_TRY(hr_require_spectrum(column, err));
    HR_TRY(require_bins(params, &column->shape, HR_ERR_INVALID, err));
    column->shape.dims[column->shape.rank - 2] = params->mel.n_mels;
    return HR_OK;
}

static hr_status apply_scale(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const mel_scale_params *params = call->params;
    HR_TRY(require_bins(params, &in->shape, HR_ERR_TYPE, err));
    return hr_apply_bank(call, &params->bank, in, out, err);
}

static const hr_param scale_params[] = {
    MEL_PARAMS(mel_scale_params, "mel_type"),
    {HR_PARAM(mel_scale_params, n_stft, INT), .fallback = "201", .min = 2, .max = HR_LONGEST_FFT,
     .doc = "The frequencies of the input: n_fft / 2 + 1."},
};

const hr_transform hr_transform_mel_scale = {
    .descriptor =
        {"mel_scale",
         "Sums a spectrum [..., frequency, frame] through triangular filters, to [..., mel, frame]. "
         "Within 5e-5 of the largest value of torchaudio's.",
         HR_PARAMS(mel_scale_params, scale_params)},
    .prepare = prepare_scale,
    .infer = infer_scale,
    .apply = apply_scale,
};
