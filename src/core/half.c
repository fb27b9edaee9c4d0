#include "core/half.h"

#include "core/float_bits.h"

#include <math.h>

static uint32_t shift_to_nearest_even(uint32_t bits, int shift) {
    uint32_t odd = bits >> shift & 1;
    return (bits + (1u << (shift - 1)) - 1 + odd) >> shift;
}

uint16_t hr_f16_from_float(float value) {
    uint32_t sign = hr_bits_of_float(value) >> 16 & 0x8000;
    float size = fabsf(value);
    if (isnan(value)) return (uint16_t)(sign | 0x7E00);
    if (size >= 65520.0f) return (uint16_t)(sign | 0x7C00);
    if (size < 0x1p-14f) return (uint16_t)(sign | (uint32_t)lrintf(size * 0x1p24f)); /* subnormal */
    uint32_t rebiased = hr_bits_of_float(size) - ((127u - 15u) << 23);
    return (uint16_t)(sign | shift_to_nearest_even(rebiased, 13));
}

float hr_f16_to_float(uint16_t half) {
    int exponent = half >> 10 & 0x1F;
    int fraction = half & 0x3FF;
    float size = ldexpf((float)(fraction | 0x400), exponent - 25);
    if (exponent == 0) size = (float)fraction * 0x1p-24f;
    if (exponent == 0x1F) size = fraction ? NAN : INFINITY;
    return half & 0x8000 ? -size : size;
}

uint16_t hr_bf16_from_float(float value) {
    if (isnan(value)) return (uint16_t)(hr_bits_of_float(value) >> 16 | 0x40);
    return (uint16_t)shift_to_nearest_even(hr_bits_of_float(value), 16);
}

float hr_bf16_to_float(uint16_t half) {
    return hr_float_of_bits((uint32_t)half << 16);
}
