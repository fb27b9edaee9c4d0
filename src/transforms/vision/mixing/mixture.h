/* The draws of MixUp and CutMix. */
#ifndef HR_TRANSFORMS_VISION_MIXING_MIXTURE_H
#define HR_TRANSFORMS_VISION_MIXING_MIXTURE_H

#include "transforms/transform.h"
#include "transforms/vision/colour/layout.h"

extern const hr_transform hr_transform_mix_up_batch, hr_transform_cut_mix_batch;

/* What one group drew. */
typedef struct hr_mixture {
    double weight; /* of a row's own label */
    bool pastes;   /* `box` from the partner, instead of blending by `weight` */
    hr_box box;
    hr_layout layout;
} hr_mixture;

#endif
