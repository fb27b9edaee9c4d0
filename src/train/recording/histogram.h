/* Counting a tensor's finite numbers in buckets of equal width. */
#ifndef HR_TRAIN_RECORDING_HISTOGRAM_H
#define HR_TRAIN_RECORDING_HISTOGRAM_H

#include "core/tensor.h"

enum { HR_HISTOGRAM_BUCKETS = 30 };

typedef struct {
    double min, max, count, sum, sum_of_squares;
    size_t bucket_count; /* 0 without numbers, and 1 if all are equal */
    double right_edges[HR_HISTOGRAM_BUCKETS], buckets[HR_HISTOGRAM_BUCKETS];
} hr_histogram;

/* Of the numbers times `scale`. */
hr_histogram hr_histogram_of(const hr_tensor *values, double scale);

#endif
