/* Reductions and functions on the vectors of simd.h. */
#include "ops/cpu/fast_math.h"
#include "ops/cpu/simd.h"

typedef uint32_t words __attribute__((vector_size(4 * LANES)));

/* `b` if either is NaN. */
HR_ALWAYS_INLINE vec larger(vec a, vec b) {
#if HR_VECTOR_FLOATS == 16
    return _mm512_max_ps(a, b);
#elif HR_VECTOR_FLOATS == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

/* Each lane changes places with the one `distance` away. */
HR_ALWAYS_INLINE vec swapped(vec lanes, int distance) {
    vec result = lanes;
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) result[i] = lanes[i ^ distance];
    return result;
}

HR_ALWAYS_INLINE float largest_of(vec lanes) {
#pragma GCC unroll 4
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        lanes = larger(lanes, swapped(lanes, distance));
    return lanes[0];
}

HR_ALWAYS_INLINE float sum_of(vec lanes) {
#pragma GCC unroll 4
    for (int distance = LANES / 2; distance > 0; distance /= 2) lanes += swapped(lanes, distance);
    return lanes[0];
}

/* exp(x) for x up to 0, as hr_exp() finds it. Below exp(-64) it is 0, which keeps subnormal numbers, on which
 * some processors crawl, out of the products that follow. */
HR_ALWAYS_INLINE vec decay(vec x) {
#if HR_VECTOR_FLOATS == 1
    return splat(expf(x[0]));
#else
    const vec rounder = splat(0x1.8p23f + 127);
    vec rounded = madd(x, splat((float)M_LOG2E), rounder), whole = rounded - rounder;
    vec rest = madd(whole, splat(2.12194440e-4f), madd(whole, splat(-0.693359375f), x));
    vec series = madd(rest, splat(1.0f / 720), splat(1.0f / 120));
    series = madd(rest, madd(rest, series, splat(1.0f / 24)), splat(1.0f / 6));
    series = madd(rest, madd(rest, series, splat(0.5f)), splat(1));
    series = madd(rest, series, splat(1));
    return choose(x < -64.0f, splat(0), series * (vec)((words)rounded << 23));
#endif
}

HR_ALWAYS_INLINE vec magnitude(vec x) {
    return (vec)((int_vec)x & INT32_MAX);
}

HR_ALWAYS_INLINE vec sigmoid(vec x) {
    vec power = decay(-magnitude(x));
    return choose(x < 0.0f, power, splat(1)) / (1.0f + power);
}

/* Runs the statements for each vector of `count` floats, with `at` its first and `lanes` its length. They are
 * compiled twice, so that whole vectors pay nothing for the last. */
#define FOR_VECTORS(count, ...)                                                                              \
    do {                                                                                                     \
        size_t at = 0;                                                                                       \
        for (const size_t lanes = LANES; at + lanes <= (count); at += lanes) {                               \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
        const size_t lanes = (count) % LANES;                                                                \
        if (lanes > 0) {                                                                                     \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    } while (0)
