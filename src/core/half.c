#include "core/half.h"

#include <math.h>
#include <string.h>

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t shift_to_nearest_even(uint32_t bits, int shift) {
    uint32_t odd = bits >> shift & 1;
    return (bits + (1u << (shift - 1)) - 1 + odd) >> shift;
}

uint16_t hr_f16_from_float(float value) {
    uint32_t sign = bits_of(value) >> 16 & 0x8000;
    float size = fabsf(value);
    if (isnan(value)) return (uint16_t)(sign | 0x7E00);
    if (size >= 65520.0f) return (uint16_t)(sign | 0x7C00);
    if (size < 0x1p-14f) return (uint16_t)(sign | (uint32_t)lrintf(size * 0x1p24f)); /* subnormal */
    uint32_t rebiased = bits_of(size) - ((127u - 15u) << 23);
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
    if (isnan(value)) return (uint16_t)(bits_of(value) >> 16 | 0x40);
    return (uint16_t)shift_to_nearest_even(bits_of(value), 16);
}

float hr_bf16_to_float(uint16_t half) {
    return float_of((uint32_t)half << 16);
}
