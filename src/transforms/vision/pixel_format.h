/* How 8-bit pixels are written out: their type, their layout, and the arithmetic on the way. */
#ifndef HR_TRANSFORMS_VISION_PIXEL_FORMAT_H
#define HR_TRANSFORMS_VISION_PIXEL_FORMAT_H

#include "core/tensor.h"
#include "transforms/kernels/pixel_kernels.h"

enum { HR_MAX_CHANNELS = 4 };

typedef struct {
    int channels;
    hr_dtype dtype; /* uint8, or the float type that the arithmetic ends in */
    bool planar;    /* CHW rather than HWC */
    bool rescaled, normalized;
    float scale, shift;
    float mean[HR_MAX_CHANNELS], std[HR_MAX_CHANNELS];
    bool bypass_cache;
    hr_affine affine[HR_MAX_CHANNELS]; /* the above as the kernel takes it; one for each plane */
} hr_pixel_format;

/* Interleaved bytes, unchanged. */
void hr_pixel_format_init(hr_pixel_format *format, int channels);

/* Fills `affine`. Call it after the last change to a format of a float type. */
void hr_pixel_format_prepare(hr_pixel_format *format);

#endif
