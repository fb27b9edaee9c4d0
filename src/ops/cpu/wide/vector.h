/* Vectors of WIDTH floats. The file that includes this defines WIDTH. */
#include "ops/cpu/fast_math.h"

#if WIDTH > 4
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float floats __attribute__((vector_size(4 * WIDTH)));
typedef int32_t flags __attribute__((vector_size(4 * WIDTH))); /* what comparing gives: all ones where true */
typedef uint32_t words __attribute__((vector_size(4 * WIDTH)));

HR_ALWAYS_INLINE floats splat(float value) {
    return value - (floats){0}; /* unlike adding zero, this changes no value, so it costs nothing */
}

HR_ALWAYS_INLINE floats load(const float *from) {
    floats lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

HR_ALWAYS_INLINE void store(float *to, floats lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

HR_ALWAYS_INLINE floats choose(flags condition, floats if_true, floats if_false) {
    return (floats)((condition & (flags)if_true) | (~condition & (flags)if_false));
}

HR_ALWAYS_INLINE flags first_lanes(size_t count) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    flags lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < (int32_t)HR_MIN(count, WIDTH);
}

/* These two touch `count` floats, or WIDTH if that is less. The other lanes read as 0. */
HR_ALWAYS_INLINE floats load_some(const float *from, size_t count) {
    if (count >= WIDTH) return load(from);
#if WIDTH == 16
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
#elif WIDTH == 8
    return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
#else
    float lanes[WIDTH] = {0};
    memcpy(lanes, from, count * sizeof *from);
    return load(lanes);
#endif
}

HR_ALWAYS_INLINE void store_some(float *to, floats lanes, size_t count) {
    if (count >= WIDTH) {
        store(to, lanes);
        return;
    }
#if WIDTH == 16
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), lanes);
#elif WIDTH == 8
    _mm256_maskstore_ps(to, (__m256i)first_lanes(count), lanes);
#else
    float copy[WIDTH];
    store(copy, lanes);
    memcpy(to, copy, count * sizeof *to);
#endif
}

/* a * b + c */
HR_ALWAYS_INLINE floats multiply_add(floats a, floats b, floats c) {
#if WIDTH == 16
    return _mm512_fmadd_ps(a, b, c);
#elif WIDTH == 8
    return _mm256_fmadd_ps(a, b, c);
#elif WIDTH == 4 && defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

/* `b` if either is NaN. */
HR_ALWAYS_INLINE floats larger(floats a, floats b) {
#if WIDTH == 16
    return _mm512_max_ps(a, b);
#elif WIDTH == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* Each lane changes places with the one `distance` away. */
HR_ALWAYS_INLINE floats swapped(floats lanes, int distance) {
    floats result = lanes;
#pragma GCC unroll 16
    for (int i = 0; i < WIDTH; i++) result[i] = lanes[i ^ distance];
    return result;
}

HR_ALWAYS_INLINE float largest_of(floats lanes) {
#pragma GCC unroll 4
    for (int distance = WIDTH / 2; distance > 0; distance /= 2)
        lanes = larger(lanes, swapped(lanes, distance));
    return lanes[0];
}

HR_ALWAYS_INLINE float sum_of(floats lanes) {
#pragma GCC unroll 4
    for (int distance = WIDTH / 2; distance > 0; distance /= 2) lanes += swapped(lanes, distance);
    return lanes[0];
}

/* exp(x) for x up to 0, as hr_exp() finds it. Below exp(-64) it is 0, which keeps subnormal numbers, on which
 * some processors crawl, out of the products that follow. */
HR_ALWAYS_INLINE floats decay(floats x) {
#if WIDTH == 1
    return splat(expf(x[0]));
#else
    const floats rounder = splat(0x1.8p23f + 127);
    floats rounded = multiply_add(x, splat((float)M_LOG2E), rounder), whole = rounded - rounder;
    floats rest = multiply_add(whole, splat(2.12194440e-4f), multiply_add(whole, splat(-0.693359375f), x));
    floats series = multiply_add(rest, splat(1.0f / 720), splat(1.0f / 120));
    series = multiply_add(rest, multiply_add(rest, series, splat(1.0f / 24)), splat(1.0f / 6));
    series = multiply_add(rest, multiply_add(rest, series, splat(0.5f)), splat(1));
    series = multiply_add(rest, series, splat(1));
    return choose(x < -64.0f, splat(0), series * (floats)((words)rounded << 23));
#endif
}

HR_ALWAYS_INLINE floats magnitude(floats x) {
    return (floats)((flags)x & INT32_MAX);
}

HR_ALWAYS_INLINE floats sigmoid(floats x) {
    floats power = decay(-magnitude(x));
    return choose(x < 0.0f, power, splat(1)) / (1.0f + power);
}

/* Runs the statements for each vector of `count` floats, with `at` its first and `lanes` its length. They are
 * compiled twice, so that whole vectors pay nothing for the last. */
#define FOR_VECTORS(count, ...)                                                                              \
    do {                                                                                                     \
        size_t at = 0;                                                                                       \
        for (const size_t lanes = WIDTH; at + lanes <= (count); at += lanes) {                               \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
        const size_t lanes = (count) % WIDTH;                                                                \
        if (lanes > 0) {                                                                                     \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    } while (0)
