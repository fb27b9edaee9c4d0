/* Decoded 8-bit pixels, in the two forms that decoders give. */
#ifndef HR_TRANSFORMS_VISION_PIXELS_H
#define HR_TRANSFORMS_VISION_PIXELS_H

#include "transforms/vision/geometry.h"
#include "transforms/vision/pixel_format.h"

/* A whole picture, interleaved and without gaps. */
typedef struct {
    const uint8_t *data;
    hr_size size;
    int channels;
} hr_bitmap;

/* How a plane's samples lie along one axis of the picture. */
typedef struct {
    int factor;       /* picture pixels to a sample */
    bool smooth;      /* with a factor of 2: a pixel is 3/4 its own sample and 1/4 the next nearest */
    int total;        /* samples along the whole picture */
    int first, count; /* those that are present */
} hr_sampling;

/* Part of one channel. HR_PLANE_SLACK bytes after each row, and one row after the last, are readable. */
typedef struct {
    const uint8_t *data; /* at sample (x.first, y.first) */
    size_t stride;
    hr_sampling x, y;
} hr_plane;

typedef enum {
    HR_COLOUR_AS_IS, /* each plane is a channel of the result */
    HR_COLOUR_GREY,  /* one plane, for red, green and blue alike */
    HR_COLOUR_YCC,   /* JFIF's Y, Cb and Cr */
} hr_colour;

typedef struct {
    hr_plane planes[HR_MAX_CHANNELS];
    int count;
    hr_colour colour;
} hr_planes;

/* The second sample that a smooth axis blends into the pixel at `position`. */
static inline int hr_sampling_neighbour(const hr_sampling *sampling, int position) {
    int neighbour = position / 2 + (position & 1) * 2 - 1;
    return HR_CLAMP(neighbour, 0, sampling->total - 1);
}

/* Sets `first` and `count` to the samples that the pixels [start, end) are made from. */
static inline void hr_sampling_cover(hr_sampling *sampling, int start, int end) {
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
