/* Changing the sample rate with a windowed sinc. */
#ifndef HR_TRANSFORMS_AUDIO_RESAMPLER_H
#define HR_TRANSFORMS_AUDIO_RESAMPLER_H

#include "transforms/audio/signal.h"

typedef enum { HR_SINC_HANN, HR_SINC_KAISER } hr_sinc_window;

typedef struct {
    int64_t orig_freq, new_freq;
    int resample_method; /* an hr_sinc_window */
    int64_t lowpass_filter_width;
    double rolloff, beta;

    hr_polyphase_filter filter;
    size_t margin; /* the zeros before the input, from which the filter's starts count */
} hr_resampler;

/* With the defaults of `resample`, and not yet prepared. */
static inline hr_resampler hr_usual_resampler(int64_t from, int64_t to) {
    return (hr_resampler){from, to, HR_SINC_HANN, .lowpass_filter_width = 6, .rolloff = 0.99};
}

HR_MUST_USE hr_status hr_resampler_prepare(hr_resampler *resampler, hr_arena *arena, hr_error *err);

int64_t hr_resampled_length(const hr_resampler *resampler, int64_t length);

/* `in` is [..., time]. At equal rates it is the result. */
HR_MUST_USE hr_status hr_resample(const hr_call *call, const hr_resampler *resampler, const hr_tensor *in,
                                  hr_tensor *out, hr_error *err);

#endif
