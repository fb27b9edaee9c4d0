/* Matrices that mix the rows of a spectrum: mel filters and the cosine transform. */
#ifndef HR_TRANSFORMS_AUDIO_FILTER_BANK_H
#define HR_TRANSFORMS_AUDIO_FILTER_BANK_H

#include "transforms/audio/signal.h"

enum { HR_MOST_MELS = 4096 };

typedef struct {
    int64_t sample_rate, n_mels;
    double f_min, f_max; /* an `f_max` of 0 is half the rate */
    int norm, scale;     /* positions in the two lists below */
} hr_mel_options;

extern const char *const hr_mel_norm_names[], *const hr_mel_scale_names[];

/* Triangles over `bins` frequencies from 0 to half the rate. */
HR_MUST_USE hr_status hr_mel_bank(const hr_mel_options *options, size_t bins, hr_arena *arena,
                                  hr_filter_bank *out, hr_error *err);

/* The first `count` rows of the DCT-II of `length` values. */
HR_MUST_USE hr_status hr_cosine_bank(size_t count, size_t length, bool is_orthonormal, hr_arena *arena,
                                     hr_filter_bank *out, hr_error *err);

/* `in` is [..., row, time], with every row that the bank reads; `out` is [..., band, time]. */
HR_MUST_USE hr_status hr_apply_bank(const hr_call *call, const hr_filter_bank *bank, const hr_tensor *in,
                                    hr_tensor *out, hr_error *err);

#endif
