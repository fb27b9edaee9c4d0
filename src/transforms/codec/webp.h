/* WebP, through libwebp. */
#ifndef HR_TRANSFORMS_CODEC_WEBP_H
#define HR_TRANSFORMS_CODEC_WEBP_H

#include "transforms/vision/pixels.h"

bool hr_webp_recognise(hr_span bytes);

/* Gives RGB: alpha is dropped, and an animation gives its first frame. */
HR_MUST_USE hr_status hr_webp_decode(hr_span bytes, hr_arena *arena, hr_bitmap *out, int *orientation,
                                     hr_error *err);

#endif
