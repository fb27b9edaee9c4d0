/* The spread of a value over the rows of a calibration, and the 256 levels that serve it best. */
#ifndef HR_TRAIN_COMPRESSION_HISTOGRAM_H
#define HR_TRAIN_COMPRESSION_HISTOGRAM_H

#include "core/common.h"

enum { HR_HISTOGRAM_BINS = 8192 };

/* Starts as {0}. The bins span from -reach to reach, and merge in pairs whenever that has to double. */
typedef struct {
    float least, most; /* never above, or below, zero */
    double reach;
    uint64_t counts[HR_HISTOGRAM_BINS]; /* without the zeros, which any levels hold exactly */
} hr_histogram;

/* False if one is NaN or infinite. */
bool hr_histogram_add(hr_histogram *histogram, const float *values, size_t count);

/* Level q of a uint8 stands for (q - zero) * scale. */
typedef struct {
    float scale;
    uint8_t zero;
} hr_levels;

/* Those with the least squared error, from rounding and from cutting off the tails. */
hr_levels hr_histogram_levels(const hr_histogram *histogram);

#endif
