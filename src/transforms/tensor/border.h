/* What lies beyond the ends of an axis of a picture or a sound, as in NumPy's pad. */
#ifndef HR_TRANSFORMS_TENSOR_BORDER_H
#define HR_TRANSFORMS_TENSOR_BORDER_H

#include "transforms/vision/geometry.h"

/* The position within [0, length) whose value `position` has, or -1 for the fill. `length` is at least 1. */
static inline int64_t hr_position_within(int64_t position, int64_t length, hr_padding_mode mode) {
    if (position >= 0 && position < length) return position;
    if (mode == HR_PAD_CONSTANT) return -1;
    if (mode == HR_PAD_EDGE || length == 1) return position < 0 ? 0 : length - 1;
    int64_t repeats_edge = mode == HR_PAD_SYMMETRIC, period = 2 * (length - 1 + repeats_edge);
    int64_t phase = position < 0 ? -position - repeats_edge : position;
    if (phase >= period) phase %= period;
    return phase < length ? phase : period - repeats_edge - phase;
}

#endif
