#include "train/recording/histogram.h"

#include <math.h>

/* Weights are nearly always float32, which is worth a way round the call. */
static inline double number_at(const hr_tensor *values, size_t index) {
    return values->dtype == HR_F32 ? ((const float *)values->data)[index] : hr_tensor_number(values, index);
}

static hr_histogram measure(const hr_tensor *values, size_t count, double scale) {
    double min = INFINITY, max = -INFINITY, sum = 0, sum_of_squares = 0;
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        double value = number_at(values, i) * scale;
        if (!isfinite(value)) continue;
        min = value < min ? value : min;
        max = value > max ? value : max;
        sum += value;
        sum_of_squares += value * value;
        finite++;
    }
    return finite ? (hr_histogram){min, max, (double)finite, sum, .sum_of_squares = sum_of_squares}
                  : (hr_histogram){0};
}

hr_histogram hr_histogram_of(const hr_tensor *values, double scale) {
    size_t count = hr_shape_count(&values->shape);
    hr_histogram out = measure(values, count, scale);
    if (out.count == 0) return out;

    /* Halves, since the whole range of a float64 tensor may overflow. */
    double half_width = (out.max / 2 - out.min / 2) / HR_HISTOGRAM_BUCKETS, density = 1 / half_width;
    out.bucket_count = isfinite(density) ? HR_HISTOGRAM_BUCKETS : 1;
    if (!isfinite(density)) density = 0;
    size_t buckets[HR_HISTOGRAM_BUCKETS] = {0}, last = out.bucket_count - 1;
    for (size_t i = 0; i < count; i++) {
        double value = number_at(values, i) * scale;
        if (!isfinite(value)) continue;
        int bucket = (int)((value / 2 - out.min / 2) * density);
        buckets[HR_MIN((size_t)bucket, last)]++;
    }
    for (size_t i = 0; i <= last; i++) {
        out.buckets[i] = (double)buckets[i];
        out.right_edges[i] = i == last ? out.max : 2 * (out.min / 2 + (double)(i + 1) * half_width);
    }
    return out;
}
