/* Bicubic resizing, with Pillow's filter and its rounding: along the rows first, then down the columns. */
#ifndef HR_TRANSFORMS_VISION_BICUBIC_H
#define HR_TRANSFORMS_VISION_BICUBIC_H

#include "core/tensor.h"
#include "transforms/vision/geometry.h"

/* Fills `out`, which is uint8 or float32 as `in` is. The crop must lie inside the picture. */
HR_MUST_USE hr_status hr_resize_bicubic(const hr_tensor *in, const hr_placement *placement, hr_tensor *out,
                                        hr_arena *arena, hr_error *err);

#endif
