/* Colour jitter and erasing's noise, in terms that the GPU shares. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_JITTER_H
#define HR_TRANSFORMS_VISION_COLOUR_JITTER_H

#include "core/common.h"

enum { HR_BRIGHTNESS, HR_CONTRAST, HR_SATURATION, HR_HUE, HR_QUALITIES };

/* The adjustments in their order, without those that change nothing. */
typedef struct {
    int count;
    int qualities[HR_QUALITIES];
    double factors[HR_QUALITIES];
} hr_jitter;

/* Each line of noise begins with a new draw, whose bits choose several quantiles, the lowest first. */
enum {
    HR_QUANTILE_BITS = 12,
    HR_QUANTILES = 1 << HR_QUANTILE_BITS,
    HR_NOISES_A_DRAW = 64 / HR_QUANTILE_BITS
};

#endif
