/* Decoded 8-bit pixels, in the two forms that decoders give. */
#ifndef HR_TRANSFORMS_VISION_PIXELS_H
#define HR_TRANSFORMS_VISION_PIXELS_H

#include "transforms/vision/geometry.h"
#include "transforms/vision/pixel_format.h"
#include "transforms/vision/sampling.h"

/* A whole picture, interleaved and without gaps. */
typedef struct {
    const uint8_t *data;
    hr_size size;
    int channels;
} hr_bitmap;

/* Part of one channel. HR_PLANE_SLACK bytes after each row, and one row after the last, are readable. */
typedef struct {
    const uint8_t *data; /* at sample (x.first, y.first) */
    size_t stride;
    hr_sampling x, y;
} hr_plane;

typedef struct {
    hr_plane planes[HR_MAX_CHANNELS];
    int count;
    hr_colour colour;
} hr_planes;

#endif
