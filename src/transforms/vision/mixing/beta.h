#ifndef HR_TRANSFORMS_VISION_MIXING_BETA_H
#define HR_TRANSFORMS_VISION_MIXING_BETA_H

#include "core/random.h"

/* A number from 0 to 1, from the distribution Beta(alpha, alpha). `alpha` is above 0. */
double hr_draw_beta(hr_rng *rng, double alpha);

#endif
