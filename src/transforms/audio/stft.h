/* The short-time Fourier transform, from which every kind of spectrogram starts. */
#ifndef HR_TRANSFORMS_AUDIO_STFT_H
#define HR_TRANSFORMS_AUDIO_STFT_H

#include "transforms/audio/signal.h"

/* The parameters of a transform that uses HR_STFT_PARAMS begin with this. */
typedef struct {
    int64_t n_fft, win_length, hop_length, pad;
    int window, pad_mode;
    double power;
    bool normalized, center;
    bool onesided, complex;

    hr_fft_plan plan;
    const float *weights; /* the window, centred in n_fft */
    int64_t hop;
    const hr_filter_bank *bank; /* applied to the bins; or NULL */
} hr_stft;

extern const char *const hr_window_names[];

/* clang-format off */
#define HR_STFT_PARAMS \
    {HR_PARAM(hr_stft, n_fft, INT), .fallback = "400", .min = 1, .max = HR_LONGEST_FFT, \
     .doc = "The samples of a frame. It is fastest with no prime factor above 7."}, \
    {HR_PARAM(hr_stft, win_length, INT), .fallback = "null", .min = 1, .max = HR_LONGEST_FFT, \
     .doc = "Of the window, which is centred in the frame; by default n_fft."}, \
    {HR_PARAM(hr_stft, hop_length, INT), .fallback = "null", .min = 1, .max = INT32_MAX, \
     .doc = "The samples from one frame to the next; by default half of win_length."}, \
    {HR_PARAM(hr_stft, pad, INT), .fallback = "0", .max = 1 << 29, \
     .doc = "Zeros added first at both ends."}, \
    {HR_PARAM(hr_stft, window, CHOICE), .fallback = "\"hann\"", .choices = hr_window_names, \
     .doc = "In its periodic form; Kaiser's beta is 12."}, \
    {HR_PARAM(hr_stft, power, NUMBER), .fallback = "2", .min = 0.001, .max = 16, \
     .doc = "The exponent of each bin's magnitude."}, \
    {HR_PARAM(hr_stft, normalized, BOOL), .fallback = "false", \
     .doc = "Divides the window by the root of its sum of squares."}, \
    {HR_PARAM(hr_stft, center, BOOL), .fallback = "true", \
     .doc = "Adds n_fft / 2 samples at both ends, so that frame t is centred on sample t * hop_length."}, \
    {HR_PARAM(hr_stft, pad_mode, CHOICE), .fallback = "\"reflect\"", .choices = hr_signal_ends_names, \
     .doc = "What center adds, as in NumPy's pad."}
/* clang-format on */

HR_MUST_USE hr_status hr_stft_prepare(hr_stft *stft, hr_arena *arena, hr_error *err);

/* These two are a transform's own functions, for parameters that begin with an hr_stft. */
hr_status hr_stft_infer(const void *params, hr_column *column, hr_error *err);
hr_status hr_stft_apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err);

#endif
