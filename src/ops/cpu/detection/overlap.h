/* The intersection of two boxes over their union, for the CPU and the GPU. */
#ifndef HR_OPS_CPU_DETECTION_OVERLAP_H
#define HR_OPS_CPU_DETECTION_OVERLAP_H

#include "core/portable.h"

#include <math.h>

typedef struct {
    float x0, y0, x1, y1, score;
} box;

HR_PORTABLE float area_of(const box *b) {
    return (b->x1 - b->x0) * (b->y1 - b->y0);
}

HR_PORTABLE float overlap(const box *a, const box *b) {
    float width = HR_MIN(a->x1, b->x1) - HR_MAX(a->x0, b->x0),
          height = HR_MIN(a->y1, b->y1) - HR_MAX(a->y0, b->y0);
    if (width <= 0 || height <= 0) return 0;
    return width * height / (area_of(a) + area_of(b) - width * height);
}

#endif
