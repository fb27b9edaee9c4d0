/* Functions of a float that have no branch and no call, so that a loop over them is vectorised. They give the
 * same bits under every instruction set. */
#ifndef HR_OPS_CPU_FAST_MATH_H
#define HR_OPS_CPU_FAST_MATH_H

#include "core/float_bits.h"

#include <math.h>

HR_PORTABLE float hr_power_of_two(uint32_t exponent) {
    return hr_float_of_bits((exponent + 127) << 23);
}

/* Within 2 units in the last place. It is 2^n * exp(rest), with Taylor's series for the rest. */
HR_PORTABLE float hr_exp(float x) {
    const float rounder = 0x1.8p23f, log_two_high = 0.693359375f, log_two_low = -2.12194440e-4f;
    const uint32_t rounder_bits = 0x4B400000;
    x = x < -104 ? -104 : x;
    x = x > 89 ? 89 : x;
    float rounded = x * (float)M_LOG2E + rounder; /* its low bits now hold n */
    uint32_t n = hr_bits_of_float(rounded) - rounder_bits;
    rounded -= rounder;
    float rest = x - rounded * log_two_high - rounded * log_two_low;
    float series = 1.0f / 720 + rest * (1.0f / 5040);
    series = 1.0f / 24 + rest * (1.0f / 120 + rest * series);
    series = 1 + (rest + rest * rest * (0.5f + rest * (1.0f / 6 + rest * series)));
    uint32_t half = (uint32_t)((int32_t)n >> 1); /* 2^n itself may lie outside the range of floats */
    return series * hr_power_of_two(half) * hr_power_of_two(n - half);
}

HR_PORTABLE float hr_sigmoid(float x) {
    return 1 / (1 + hr_exp(-x));
}

/* Near zero the quotient would cancel, so the series takes over there. */
HR_PORTABLE float hr_tanh(float x) {
    float decay = hr_exp(-2 * fabsf(x)), square = x * x;
    float series = 2.0f / 15 + square * (-17.0f / 315 + square * (62.0f / 2835));
    series = x + x * square * (-1.0f / 3 + square * series);
    return fabsf(x) < 0.25f ? series : copysignf((1 - decay) / (1 + decay), x);
}

/* Within 3e-7. The coefficients are those of formula 7.1.26 in Abramowitz and Stegun's handbook. */
HR_PORTABLE float hr_normal_cdf(float x) {
    float z = fabsf(x) * (float)M_SQRT1_2, t = 1 / (1 + 0.3275911f * z);
    float series = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
    series = t * (0.254829592f + t * (-0.284496736f + t * series));
    float tail = 0.5f * series * hr_exp(-z * z);
    return x < 0 ? tail : 1 - tail;
}

#endif
