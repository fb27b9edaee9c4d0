/* How the planes of a decoded picture make up its pixels. */
#ifndef HR_TRANSFORMS_VISION_SAMPLING_H
#define HR_TRANSFORMS_VISION_SAMPLING_H

#include "core/portable.h"

/* How a plane's samples lie along one axis of the picture. */
typedef struct {
    int factor;       /* picture pixels to a sample */
    bool smooth;      /* with a factor of 2: a pixel is 3/4 its own sample and 1/4 the next nearest */
    int total;        /* samples along the whole picture */
    int first, count; /* those that are present */
} hr_sampling;

typedef enum {
    HR_COLOUR_AS_IS, /* each plane is a channel of the result */
    HR_COLOUR_GREY,  /* one plane, for red, green and blue alike */
    HR_COLOUR_YCC,   /* JFIF's Y, Cb and Cr */
} hr_colour;

/* The second sample that a smooth axis blends into the pixel at `position`. */
HR_PORTABLE int hr_sampling_neighbour(const hr_sampling *sampling, int position) {
    int neighbour = position / 2 + (position & 1) * 2 - 1;
    return HR_CLAMP(neighbour, 0, sampling->total - 1);
}

/* Sets `first` and `count` to the samples that the pixels [start, end) are made from. */
HR_PORTABLE void hr_sampling_cover(hr_sampling *sampling, int start, int end) {
    int first = start, last = end - 1;
    if (sampling->smooth) {
        first = HR_MAX(first - 1, 0) / 2;
        last = HR_MIN((last + 1) / 2, sampling->total - 1);
    } else if (sampling->factor > 1) {
        first /= sampling->factor;
        last /= sampling->factor;
    }
    sampling->first = first;
    sampling->count = last + 1 - first;
}

#endif
