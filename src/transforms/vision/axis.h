/* Sizes, boxes, and the resampling of one axis: the geometry that the GPU needs too. */
#ifndef HR_TRANSFORMS_VISION_AXIS_H
#define HR_TRANSFORMS_VISION_AXIS_H

#include "core/portable.h"

typedef struct {
    int width, height;
} hr_size;

typedef struct {
    int x, y, width, height;
} hr_box;

/* One axis of a view: a part of the source is stretched to `resized`, and a window of that is kept. */
typedef struct {
    int source_start, source_length;
    int resized;
    int window_start, window_length;
    bool antialias;
} hr_axis;

/* The triangle filter, with Pillow's pixel centres, in whole numbers: the weights of one index are in the
 * right proportion but not yet divided by their sum. It is not positive outside the support, unless the
 * source ends there. */
HR_PORTABLE int64_t hr_axis_weight(const hr_axis *axis, int index, int position) {
    int64_t radius =
        2 * (int64_t)(axis->antialias ? HR_MAX(axis->source_length, axis->resized) : axis->resized);
    int64_t distance = (2 * (int64_t)(position - axis->source_start) + 1) * axis->resized -
                       (2 * (int64_t)(axis->window_start + index) + 1) * axis->source_length;
    return radius - (distance < 0 ? -distance : distance);
}

/* The source positions [*first, *end) that weigh on position `index` of the window: it solves
 * hr_axis_weight() > 0. */
HR_PORTABLE void hr_axis_support(const hr_axis *axis, int index, int *first, int *end) {
    int64_t resized = axis->resized;
    int64_t radius = 2 * (axis->antialias ? HR_MAX(axis->source_length, resized) : resized);
    int64_t centre = (2 * (int64_t)(axis->window_start + index) + 1) * axis->source_length;
    int64_t low = (centre - radius + resized) / (2 * resized);
    int64_t high = (centre + radius + resized - 1) / (2 * resized);
    *first = axis->source_start + (int)HR_MAX(low, 0);
    *end = axis->source_start + (int)HR_MIN(high, axis->source_length);
}

#endif
