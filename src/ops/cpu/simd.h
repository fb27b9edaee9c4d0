/* Vectors of HR_VECTOR_FLOATS floats: 16 for AVX-512, 8 for AVX2, 4 for any processor, and 1 for a reference.
 */
#ifndef HR_OPS_CPU_SIMD_H
#define HR_OPS_CPU_SIMD_H

#include "core/common.h"

#ifndef HR_VECTOR_FLOATS
#define HR_VECTOR_FLOATS 4
#endif

#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

enum { LANES = HR_VECTOR_FLOATS, PANEL = 2 * LANES };

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t int_vec __attribute__((vector_size(4 * LANES))); /* comparing gives all ones where true */
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

#define UNROLLED _Pragma("GCC unroll 16")
#define UNROLLED_TWICE _Pragma("GCC unroll 2")

HR_ALWAYS_INLINE vec splat(float value) {
    return value - (vec){0}; /* unlike adding zero, this changes no value, so it costs nothing */
}

HR_ALWAYS_INLINE vec load(const float *from) {
    return *(const unaligned_vec *)from;
}

HR_ALWAYS_INLINE void store(float *to, vec values) {
    *(unaligned_vec *)to = values;
}

HR_ALWAYS_INLINE int_vec choose_ints(int_vec mask, int_vec if_true, int_vec if_false) {
    return (mask & if_true) | (~mask & if_false);
}

HR_ALWAYS_INLINE vec choose(int_vec mask, vec if_true, vec if_false) {
    return (vec)choose_ints(mask, (int_vec)if_true, (int_vec)if_false);
}

HR_ALWAYS_INLINE vec zero_where(int_vec mask, vec values) {
    return (vec)(~mask & (int_vec)values);
}

HR_ALWAYS_INLINE int_vec first_lanes(size_t count) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int_vec lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < (int32_t)HR_MIN(count, LANES);
}

/* madd is a * b + c. limit leaves a NaN as it is, and ignores a bound that is one. The parts are the first
 * `count` lanes, and touch no memory past them. */

#if HR_VECTOR_FLOATS == 16

HR_ALWAYS_INLINE vec madd(vec a, vec b, vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

HR_ALWAYS_INLINE vec limit(vec values, vec low, vec high) {
    return _mm512_min_ps(high, _mm512_max_ps(low, values));
}

HR_ALWAYS_INLINE vec load_part(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

HR_ALWAYS_INLINE void store_part(float *to, vec values, size_t count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), values);
}

#elif HR_VECTOR_FLOATS == 8

HR_ALWAYS_INLINE vec madd(vec a, vec b, vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

HR_ALWAYS_INLINE vec limit(vec values, vec low, vec high) {
    return _mm256_min_ps(high, _mm256_max_ps(low, values));
}

HR_ALWAYS_INLINE vec load_part(const float *from, size_t count) {
    return _mm256_maskload_ps(from, (__m256i)first_lanes(count));
}

HR_ALWAYS_INLINE void store_part(float *to, vec values, size_t count) {
    _mm256_maskstore_ps(to, (__m256i)first_lanes(count), values);
}

#else

HR_ALWAYS_INLINE vec madd(vec a, vec b, vec c) {
#if HR_VECTOR_FLOATS == 4 && defined __aarch64__
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

HR_ALWAYS_INLINE vec limit(vec values, vec low, vec high) {
    return choose(values > high, high, choose(values < low, low, values));
}

HR_ALWAYS_INLINE vec load_part(const float *from, size_t count) {
    vec values = {0};
    UNROLLED
    for (size_t i = 0; i + 1 < LANES; i++) values[i] = i < count ? from[i] : 0;
    return values;
}

HR_ALWAYS_INLINE void store_part(float *to, vec values, size_t count) {
    UNROLLED
    for (size_t i = 0; i + 1 < LANES; i++)
        if (i < count) to[i] = values[i];
}

#endif

/* `left` floats remain, which may be more or fewer than a vector holds. Lanes past them read as 0. */
HR_ALWAYS_INLINE vec load_some(const float *from, size_t left) {
    return __builtin_expect(left >= LANES, 1) ? load(from) : load_part(from, left);
}

HR_ALWAYS_INLINE void store_some(float *to, vec values, size_t left) {
    if (__builtin_expect(left >= LANES, 1))
        store(to, values);
    else
        store_part(to, values, left);
}

#endif
