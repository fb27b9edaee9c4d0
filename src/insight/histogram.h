/* The distribution in a value, whichever of three forms it was logged in. */
#ifndef HR_INSIGHT_HISTOGRAM_H
#define HR_INSIGHT_HISTOGRAM_H

#include "insight/event.h"

enum { HISTOGRAM_BINS = 40, HISTOGRAM_QUANTILES = 9 };

typedef struct {
    double count, mean, deviation;
    double quantiles[HISTOGRAM_QUANTILES]; /* the least, 7%, 16%, 31%, the median and so on to the greatest */
    double bins[HISTOGRAM_BINS];           /* counts, in even steps from the least to the greatest */
} histogram;

/* Numbers that are not finite are left out. Within a logged bucket, values count as evenly spread. */
HR_MUST_USE hr_status histogram_of(const event_value *value, hr_arena *arena, histogram *out, hr_error *err);

#endif
