/* The definition of the kernels for sound. Each instruction set's file compiles it anew. */
#ifndef HR_TRANSFORMS_KERNELS_AUDIO_PORTABLE_H
#define HR_TRANSFORMS_KERNELS_AUDIO_PORTABLE_H

#include "core/float_bits.h"
#include "transforms/kernels/fft_portable.h"

#include <math.h>
#include <string.h>

HR_ALWAYS_INLINE void gather_from(size_t first, hr_frame_lanes *out,
                                  const float *const frames[HR_FRAME_LANES], const float *window,
                                  size_t length) {
    for (size_t lane = 0; lane < HR_FRAME_LANES; lane += 4) { /* four streams in, so that this vectorises */
        const float *a = frames[lane], *b = frames[lane + 1], *c = frames[lane + 2], *d = frames[lane + 3];
        for (size_t i = first; i < length; i++) {
            float weighted[] = {a[i] * window[i], b[i] * window[i], c[i] * window[i], d[i] * window[i]};
            memcpy((float *)&out[i] + lane, weighted, sizeof weighted);
        }
    }
}

HR_ALWAYS_INLINE part weighted_sum(const hr_band *band, const float *in, size_t stride) {
    const float *rows = in + band->first * stride, *weights = band->weights;
    part sum = {0};
    size_t i = 0;
    for (; i + 1 < band->count; i += 2) /* in pairs, to halve the chain of dependent additions */
        sum +=
            load_part(rows + i * stride) * weights[i] + load_part(rows + (i + 1) * stride) * weights[i + 1];
    if (i < band->count) sum += load_part(rows + i * stride) * weights[i];
    return sum;
}

static void filter_columns(const hr_filter_bank *bank, const float *in, size_t in_stride, float *out,
                           size_t out_stride) {
    const hr_band *bands = bank->bands;
    for (size_t i = 0, count = bank->count; i < count; i++)
        for (size_t lane = 0; lane < HR_FRAME_LANES; lane += PART_LANES)
            store_part(out + i * out_stride + lane, weighted_sum(&bands[i], in + lane, in_stride));
}

/* Eight running sums, which are then added in a fixed order. */
HR_ALWAYS_INLINE float dot_product(const float *a, const float *b, size_t count) {
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    union {
        part parts[HR_FRAME_LANES / PART_LANES];
        four halves[2];
    } sums = {0};
    for (size_t i = 0; i < count; i += HR_FRAME_LANES)
        for (size_t k = 0; k < HR_COUNTOF(sums.parts); k++)
            sums.parts[k] += load_part(a + i + k * PART_LANES) * load_part(b + i + k * PART_LANES);
    four folded = sums.halves[0] + sums.halves[1];
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

static void resample(const hr_polyphase_filter *restrict filter, const float *in, float *out, size_t count) {
    size_t phase = 0, start = 0, taps = filter->taps;
    for (size_t i = 0; i < count; i++) {
        out[i] = dot_product(in + start + filter->starts[phase], filter->weights + phase * taps, taps);
        if (++phase < filter->up) continue;
        phase = 0;
        start += filter->down;
    }
}

/* With x = m * 2^e and m within a factor of sqrt(2) of 1, ln m is 2 atanh((m - 1) / (m + 1)), whose series
 * is exact to a float after five terms. The C library's logf does not vectorise. */
HR_ALWAYS_INLINE float natural_log(float x) {
    enum { FRACTION_BITS = 23 };
    uint32_t above = hr_bits_of_float(x) - hr_bits_of_float((float)M_SQRT1_2);
    float exponent = (float)((int32_t)above >> FRACTION_BITS);
    float m = hr_float_of_bits((above & ((1U << FRACTION_BITS) - 1)) + hr_bits_of_float((float)M_SQRT1_2));
    float s = (m - 1) / (m + 1), square = s * s;
    float series = 2 + square * (2.0f / 3 + square * (2.0f / 5 + square * (2.0f / 7 + square * (2.0f / 9))));
    return exponent * (float)M_LN2 + s * series;
}

HR_ALWAYS_INLINE float choose_by_bits(uint32_t mask, float if_set, float if_clear) {
    return hr_float_of_bits((hr_bits_of_float(if_set) & mask) | (hr_bits_of_float(if_clear) & ~mask));
}

static void take_logs(hr_log_curve curve, const float *in, float *out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float x = in[i] + curve.add;
        uint32_t is_small = -(uint32_t)(x < curve.least), is_finite = -(uint32_t)(x < INFINITY);
        float raised = choose_by_bits(is_small, curve.least, x);
        float level = curve.scale * natural_log(raised) + curve.shift;
        out[i] = choose_by_bits(is_finite, level, x);
    }
}

/* Whole numbers that sort as the floats do, because only their maximum vectorises. It is its own inverse. */
HR_ALWAYS_INLINE int32_t sortable(int32_t bits) {
    return bits ^ ((bits >> 31) & INT32_MAX);
}

static void limit_range(float *values, size_t count, float range) {
    int32_t largest = sortable((int32_t)hr_bits_of_float(-INFINITY));
    for (size_t i = 0; i < count; i++)
        largest = HR_MAX(largest, sortable((int32_t)hr_bits_of_float(values[i])));
    float least = hr_float_of_bits((uint32_t)sortable(largest)) - range;
    for (size_t i = 0; i < count; i++) values[i] = values[i] < least ? least : values[i];
}

/* All but `gather`. */
static const hr_audio_kernels portable_kernels = {
    .power_spectrum = power_spectrum,
    .complex_spectrum = complex_spectrum,
    .filter = filter_columns,
    .resample = resample,
    .log = take_logs,
    .limit_range = limit_range,
};

#endif
