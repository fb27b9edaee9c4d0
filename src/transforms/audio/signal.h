/* What the transforms of sound share. A waveform is float32 [..., time], a spectrum [..., frequency, time].
 */
#ifndef HR_TRANSFORMS_AUDIO_SIGNAL_H
#define HR_TRANSFORMS_AUDIO_SIGNAL_H

#include "transforms/transform.h"

enum { HR_HIGHEST_SAMPLE_RATE = 1 << 24 };

/* For infer functions. */
HR_MUST_USE hr_status hr_require_waveform(const hr_column *column, hr_error *err);
HR_MUST_USE hr_status hr_require_spectrum(const hr_column *column, hr_error *err);

/* The infer function of a transform that keeps the type and shape. */
hr_status hr_infer_same_signal(const void *params, hr_column *column, hr_error *err);

static inline size_t hr_last_axis(const hr_shape *shape) {
    return (size_t)shape->dims[shape->rank - 1];
}

/* The product of all axes but the last `inner`. */
size_t hr_outer_count(const hr_shape *shape, int inner);

/* By hr_padding_mode. */
extern const char *const hr_signal_ends_names[];

/* The modified Bessel function that Kaiser windows are made of. */
double hr_bessel_i0(double x);

#endif
