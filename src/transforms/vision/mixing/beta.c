#include "transforms/vision/mixing/beta.h"

#include <math.h>

/* By Ulrich's method: a point drawn in the unit disc, with a radius that depends on alpha, has this
 * distribution along any diameter. That holds for alpha above a half. */
static double draw_humped(hr_rng *rng, double alpha) {
    double radius = sqrt(-expm1(log1p(-hr_rng_uniform(rng, 0, 1)) / (alpha - 0.5)));
    return 0.5 + 0.5 * radius * cos(hr_rng_uniform(rng, 0, 2 * M_PI));
}

/* By Johnk's method, which accepts at least every second pair up to an alpha of 1. It works on logarithms,
 * because the powers underflow when alpha is small. */
static double draw_hollow(hr_rng *rng, double alpha) {
    for (;;) {
        double log_x = log1p(-hr_rng_uniform(rng, 0, 1)) / alpha;
        double log_y = log1p(-hr_rng_uniform(rng, 0, 1)) / alpha;
        if (exp(log_x) + exp(log_y) <= 1) return 1 / (1 + exp(log_y - log_x));
    }
}

double hr_draw_beta(hr_rng *rng, double alpha) {
    return alpha < 1 ? draw_hollow(rng, alpha) : draw_humped(rng, alpha);
}
