/* The draws of the colour transforms whose pixels the GPU can make. */
#ifndef HR_TRANSFORMS_VISION_COLOUR_DRAWS_H
#define HR_TRANSFORMS_VISION_COLOUR_DRAWS_H

#include "transforms/transform.h"
#include "transforms/vision/colour/jitter.h"

extern const hr_transform hr_transform_random_color_adjust, hr_transform_random_erasing;

hr_jitter hr_draw_jitter(hr_call *call);

typedef struct {
    double prob;
    hr_number_list scale, ratio, value;
    bool noise, is_hwc;
    int64_t max_attempts;
    const float *quantiles; /* of the standard normal distribution, if `noise` is set */
} hr_erasing_params;

/* Empty if chance spares the picture, or no attempt fits. */
hr_box hr_draw_erased_box(const hr_erasing_params *params, hr_size size, hr_rng *rng);

#endif
