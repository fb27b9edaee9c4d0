/* The arithmetic on single numbers that defines the operators on int8 and uint8. */
#ifndef HR_OPS_CPU_INTEGERS_BYTES_H
#define HR_OPS_CPU_INTEGERS_BYTES_H

#include "core/float_bits.h"
#include "ops/integers/integers.h"

#include <string.h>

/* Flipping the top bit of an int8 gives a uint8 that is larger by 128, so one loop serves both types. */
typedef struct {
    const uint8_t *data;
    uint8_t flip, zero;
} hr_bytes;

static inline hr_bytes hr_bytes_of(const hr_tensor *tensor, int64_t zero) {
    uint8_t flip = tensor->dtype == HR_I8 ? 0x80 : 0;
    return (hr_bytes){tensor->data, flip, (uint8_t)(zero + flip)};
}

/* The element less the zero point. */
HR_ALWAYS_INLINE int hr_steps_at(hr_bytes bytes, size_t index) {
    return (uint8_t)(bytes.data[index] ^ bytes.flip) - bytes.zero;
}

/* An hr_requantization, as the loops want it. */
typedef struct {
    float low, high;
    int32_t zero;
    bool gives_floats;
} hr_rounding;

static inline hr_rounding hr_rounding_of(const hr_requantization *result) {
    return (hr_rounding){(float)result->low, (float)result->high, (int32_t)result->zero,
                         result->dtype == HR_F32};
}

HR_ALWAYS_INLINE float hr_limited(hr_rounding rounding, float value) {
    value = value > rounding.low ? value : rounding.low;
    return value < rounding.high ? value : rounding.high;
}

/* Adding this to a small number rounds it, and leaves the whole number in the low bits. */
#define HR_ROUNDER 0x1.8p23f

HR_ALWAYS_INLINE uint8_t hr_rounded_byte(hr_rounding rounding, float value) {
    float rounded = hr_limited(rounding, value) + HR_ROUNDER;
    return (uint8_t)((int32_t)hr_bits_of_float(rounded) + rounding.zero);
}

/* Of quantize_linear. */
static inline hr_rounding hr_rounding_to(hr_dtype dtype, int zero) {
    return (hr_rounding){(float)(hr_least_byte(dtype) - zero), (float)(hr_most_byte(dtype) - zero), zero,
                         false};
}

/* A call of integer_add. */
typedef struct {
    hr_bytes a, b;
    float a_scale, b_scale;
    hr_rounding rounding;
} hr_addition;

static inline hr_addition hr_addition_of(const hr_integer_add_params *p, const hr_tensor *const *in) {
    return (hr_addition){hr_bytes_of(in[0], p->a_zero), hr_bytes_of(in[1], p->b_zero), (float)p->a_scale,
                         (float)p->b_scale, hr_rounding_of(&p->result)};
}

HR_ALWAYS_INLINE uint8_t hr_added_byte(const hr_addition *sum, size_t index) {
    return hr_rounded_byte(sum->rounding, (float)hr_steps_at(sum->a, index) * sum->a_scale +
                                              (float)hr_steps_at(sum->b, index) * sum->b_scale);
}

#endif
