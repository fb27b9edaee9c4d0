/* Defines every routine for vectors of HR_VECTOR_FLOATS, and HR_INTEGER_ROUTINES as their table. */
#ifndef HR_OPS_CPU_INTEGERS_ROUTINES_ALL_H
#define HR_OPS_CPU_INTEGERS_ROUTINES_ALL_H

#include "ops/cpu/integers/routines/winograd.h"

/* The compiler vectorises this one. */
static void widen(hr_bytes in, int16_t *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = (int16_t)hr_steps_at(in, i);
}

HR_ALWAYS_INLINE vec load_steps(hr_bytes bytes, size_t at) {
#if HR_VECTOR_FLOATS == 8
    int_vec values = (int_vec)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(bytes.data + at)));
#else
    typedef uint8_t half __attribute__((vector_size(LANES)));
    half narrow;
    memcpy(&narrow, bytes.data + at, sizeof narrow);
    int_vec values = __builtin_convertvector(narrow, int_vec);
#endif
    return __builtin_convertvector((values ^ bytes.flip) - bytes.zero, vec);
}

HR_ALWAYS_INLINE int_vec rounded(hr_rounding rounding, vec values) {
    return (int_vec)(limit(values, splat(rounding.low), splat(rounding.high)) + HR_ROUNDER) + rounding.zero;
}

HR_ALWAYS_INLINE int_vec added(const hr_addition *sum, size_t at) {
    return rounded(sum->rounding,
                   load_steps(sum->a, at) * sum->a_scale + load_steps(sum->b, at) * sum->b_scale);
}

static void add(const hr_addition *addition, uint8_t *out, size_t first, size_t end) {
    const hr_addition sum = *addition;
    for (; first + PANEL <= end; first += PANEL) {
        panel_bytes bytes = low_bytes(added(&sum, first), added(&sum, first + LANES));
        memcpy(out + first, &bytes, sizeof bytes);
    }
    for (; first < end; first++) out[first] = hr_added_byte(&sum, first);
}

HR_ALWAYS_INLINE int_vec quantized(const float *in, float scale, hr_rounding rounding) {
    vec steps = load(in) / scale, low = splat(rounding.low);
    return rounded(rounding, choose(steps > low, steps, low)); /* limit() would keep a NaN */
}

static void quantize(const float *in, float scale, hr_rounding rounding, uint8_t *out, size_t count) {
    size_t i = 0;
    for (; i + PANEL <= count; i += PANEL) {
        panel_bytes bytes =
            low_bytes(quantized(in + i, scale, rounding), quantized(in + i + LANES, scale, rounding));
        memcpy(out + i, &bytes, sizeof bytes);
    }
    for (; i < count; i++) out[i] = hr_rounded_byte(rounding, in[i] / scale);
}

#define HR_INTEGER_ROUTINES                                                                                  \
    {                                                                                                        \
        PANEL, widen, multiply, depthwise, requantize, patch_to_points, taps_to_points, points_to_tile, add, \
            quantize                                                                                         \
    }

#endif
