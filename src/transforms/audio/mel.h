/* The mel spectrogram, for transforms that begin with one. */
#ifndef HR_TRANSFORMS_AUDIO_MEL_H
#define HR_TRANSFORMS_AUDIO_MEL_H

#include "transforms/audio/filter_bank.h"
#include "transforms/audio/stft.h"

typedef struct {
    hr_stft stft;
    hr_mel_options mel;
    hr_filter_bank bank;
} hr_mel_spectrogram_params;

extern const hr_transform hr_transform_mel_spectrogram;

#endif
