/* Resizing and warping with OpenCV's conventions, which MindSpore's pictures have. Bytes come within one
 * level of its results. */
#ifndef HR_TRANSFORMS_VISION_OPENCV_H
#define HR_TRANSFORMS_VISION_OPENCV_H

#include "transforms/vision/warp.h"

#include <math.h>

/* Both fill `out`, which is uint8 or float32 as `in` is. */

/* Bicubic or by area. The crop must lie inside the picture, and is not mirrored. */
HR_MUST_USE hr_status hr_resize_as_opencv(const hr_tensor *in, const hr_placement *placement, hr_tensor *out,
                                          hr_arena *arena, hr_error *err);

/* Nearest takes any numbers. `fill` is one pixel, with which the picture's outline is blended. */
void hr_warp_as_opencv(const hr_tensor *in, hr_size size, const hr_warp *warp, const hr_tensor *fill,
                       hr_tensor *out);

/* The weight of a pixel at this distance. */
static inline float hr_opencv_cubic(float distance) {
    const float a = -0.75f, x = fabsf(distance);
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

static inline float hr_load_level(const hr_tensor *picture, size_t index) {
    if (picture->dtype == HR_U8) return ((const uint8_t *)picture->data)[index];
    return ((const float *)picture->data)[index];
}

static inline void hr_store_level(hr_tensor *picture, size_t index, float level) {
    if (picture->dtype == HR_U8)
        ((uint8_t *)picture->data)[index] = (uint8_t)HR_CLAMP(level + 0.5f, 0, 255);
    else
        ((float *)picture->data)[index] = level;
}

#endif
