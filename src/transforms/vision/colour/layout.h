/* Pictures of any type whose channels come first or last. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_LAYOUT_H
#define HR_TRANSFORMS_VISION_COLOUR_LAYOUT_H

#include "core/tensor.h"
#include "transforms/vision/geometry.h"

/* [planes, height, width, depth], where the channels are either the planes or the depth. */
typedef struct {
    size_t planes;
    hr_size size;
    size_t depth;
} hr_layout;

/* Refuses a shape of two or three axes that plainly has its channels at the other end. */
HR_MUST_USE hr_status hr_check_layout(const hr_shape *shape, bool is_hwc, hr_error *err);

HR_MUST_USE hr_status hr_layout_of(const hr_shape *shape, bool is_hwc, hr_layout *out, hr_error *err);

/* The first element of a pixel. */
static inline size_t hr_layout_index(const hr_layout *layout, size_t plane, int y, int x) {
    return ((plane * layout->size.height + y) * layout->size.width + x) * layout->depth;
}

/* The box's centre must lie in the picture. */
hr_box hr_clip_to_picture(hr_box box, hr_size size);

#endif
