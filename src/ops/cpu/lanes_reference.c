#include <math.h>

static float hr_exp(float x) {
    return expf(x);
}

static float hr_sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

static float hr_tanh(float x) {
    return tanhf(x);
}

static float hr_normal_cdf(float x) {
    return 0.5f * erfcf(-x * (float)M_SQRT1_2);
}

#include "ops/cpu/lanes_template.h"

const hr_lane_table hr_reference_lanes = HR_LANE_TABLE;
