#include "transforms/audio/stft.h"
#include "transforms/binder.h"

static hr_status prepare(void *params, hr_binder *binder, hr_error *err) {
    return hr_stft_prepare(params, binder->arena, err);
}

static const hr_param params[] = {
    HR_STFT_PARAMS,
    {HR_PARAM(hr_stft, onesided, BOOL), .fallback = "true",
     .doc = "Gives only the n_fft / 2 + 1 bins that the others mirror."},
    {HR_PARAM(hr_stft, complex, BOOL), .fallback = "false",
     .doc = "Gives the real and imaginary parts in a last axis of 2, and power is not used."},
};

const hr_transform hr_transform_spectrogram = {
    .descriptor = {"spectrogram",
                   "From a waveform [..., time] to its spectrum [..., frequency, frame]. Within 1e-5 of the "
                   "largest value of torchaudio's.",
                   HR_PARAMS(hr_stft, params)},
    .prepare = prepare,
    .infer = hr_stft_infer,
    .apply = hr_stft_apply,
};
