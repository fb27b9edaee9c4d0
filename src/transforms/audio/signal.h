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

/* What lies beyond the ends of a signal, as in NumPy's pad. */
typedef enum { HR_ENDS_CONSTANT, HR_ENDS_EDGE, HR_ENDS_REFLECT, HR_ENDS_SYMMETRIC } hr_signal_ends;
extern const char *const hr_signal_ends_names[];

/* The position within [0, length) whose value `position` has, or -1 for zero. `length` is at least 1. */
int64_t hr_position_within(int64_t position, int64_t length, hr_signal_ends ends);

/* The modified Bessel function that Kaiser windows are made of. */
double hr_bessel_i0(double x);

#endif
