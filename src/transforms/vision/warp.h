/* Rotating, shearing and otherwise warping a picture of shape [height, width] or [height, width, channels].
 * As in Pillow, a pixel whose centre comes from outside the picture is the fill, and no other has any of it.
 */
#ifndef HR_TRANSFORMS_VISION_WARP_H
#define HR_TRANSFORMS_VISION_WARP_H

#include "transforms/transform.h"
#include "transforms/vision/matrix.h"

typedef struct {
    hr_matrix to_source;
    hr_size size;                   /* of the result */
    hr_interpolation interpolation; /* nearest, unless it is uint8 or float32 */
    hr_number_list fill;            /* empty for 0, one number for all channels, or one for each */
} hr_warp;

/* `out` comes from hr_call_output(), and must not be `in`. The columns that follow the picture move with it.
 * A nearest or bilinear warp of uint8, with up to four channels, is the fast case. */
HR_MUST_USE hr_status hr_warp_tensor(const hr_call *call, const hr_tensor *in, const hr_warp *warp,
                                     hr_tensor *out, hr_error *err);

#endif
