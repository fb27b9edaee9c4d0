/* Vectors of HR_VECTOR_FLOATS floats: 16 for AVX-512, 8 for AVX2, and 4 for any processor. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_SIMD_H
#define HR_OPS_CPU_PICTURES_ROUTINES_SIMD_H

#include "ops/cpu/pictures/routines.h"

#include <string.h>

#ifndef HR_VECTOR_FLOATS
#define HR_VECTOR_FLOATS 4
#endif

#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

enum { LANES = HR_VECTOR_FLOATS, PANEL = 2 * LANES, LINE_FLOATS = 16 };

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t int_vec __attribute__((vector_size(4 * LANES))); /* comparing gives all ones where true */
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

#define UNROLLED _Pragma("GCC unroll 16")
#define UNROLLED_TWICE _Pragma("GCC unroll 2")

HR_ALWAYS_INLINE vec splat(float value) {
    return value - (vec){0};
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

HR_ALWAYS_INLINE __m256i first_lanes(size_t count) {
    return (__m256i)((int_vec){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

HR_ALWAYS_INLINE vec load_part(const float *from, size_t count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

HR_ALWAYS_INLINE void store_part(float *to, vec values, size_t count) {
    _mm256_maskstore_ps(to, first_lanes(count), values);
}

#else

HR_ALWAYS_INLINE vec madd(vec a, vec b, vec c) {
#ifdef __aarch64__
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

HR_ALWAYS_INLINE vec limit(vec values, vec low, vec high) {
    return choose(values > high, high, choose(values < low, low, values));
}

HR_ALWAYS_INLINE vec load_part(const float *from, size_t count) {
    return (vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

HR_ALWAYS_INLINE void store_part(float *to, vec values, size_t count) {
    if (count > 0) to[0] = values[0];
    if (count > 1) to[1] = values[1];
    if (count > 2) to[2] = values[2];
}

#endif

/* `left` floats remain, which may be more or fewer than a vector holds. */
HR_ALWAYS_INLINE vec load_some(const float *from, size_t left) {
    return __builtin_expect(left >= LANES, 1) ? load(from) : load_part(from, left);
}

HR_ALWAYS_INLINE void store_some(float *to, vec values, size_t left) {
    if (__builtin_expect(left >= LANES, 1))
        store(to, values);
    else
        store_part(to, values, left);
}

/* The processor's own prefetching stops at each page, and is confused by several pixels at a time. */
HR_ALWAYS_INLINE void fetch_later(const void *now) {
    enum { DISTANCE = 4096 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end, where no pointer may */
    __builtin_prefetch((const void *)((uintptr_t)now + DISTANCE), 0, 2);
}

HR_ALWAYS_INLINE void fetch_ahead(hr_lookahead *ahead) {
    for (size_t i = 0; ahead && i < HR_COUNTOF(ahead->stretches); i++) {
        const float *next = ahead->stretches[i].next;
        size_t count = HR_MIN(ahead->floats_a_step, (size_t)(ahead->stretches[i].end - next));
        for (size_t done = 0; done < count; done += LINE_FLOATS) __builtin_prefetch(next + done, 0, 2);
        ahead->stretches[i].next = next + count;
    }
}

/* Calls an inlined `step(..., at, left)` for each vector of `count` floats. In the loop `left` is a constant,
 * so only the last call pays for a part. */
#define EACH_VECTOR(count, step, ...)                                                                        \
    do {                                                                                                     \
        size_t at_ = 0, count_ = (count);                                                                    \
        for (; at_ + LANES <= count_; at_ += LANES) step(__VA_ARGS__, at_, LANES);                           \
        if (at_ < count_) step(__VA_ARGS__, at_, (count_ - at_) % LANES);                                    \
    } while (0)

#define DEFINE_ROWS(product, count)                                                                          \
    __attribute__((noinline)) static void multiply_##count(const product *p, size_t first, size_t end) {     \
        multiply_rows(p, first, end, count);                                                                 \
    }

/* Defines multiply() from an inlined multiply_rows(), which takes up to HR_PRODUCT_ROWS at a time. They go in
 * even shares, because few rows would wait for their own sums. */
#define HR_DEFINE_MULTIPLY(product)                                                                          \
    DEFINE_ROWS(product, 1)                                                                                  \
    DEFINE_ROWS(product, 2)                                                                                  \
    DEFINE_ROWS(product, 3)                                                                                  \
    DEFINE_ROWS(product, 4)                                                                                  \
    DEFINE_ROWS(product, 5)                                                                                  \
    DEFINE_ROWS(product, 6)                                                                                  \
    static inline void multiply(const product *p) {                                                          \
        static void (*const by_rows[])(const product *, size_t, size_t) = {                                  \
            NULL, multiply_1, multiply_2, multiply_3, multiply_4, multiply_5, multiply_6};                   \
        if (p->rows == 0) return;                                                                            \
        size_t shares = HR_CEIL_DIV(p->rows, HR_PRODUCT_ROWS);                                               \
        size_t rows = shares >= HR_PRODUCT_ROWS ? HR_PRODUCT_ROWS : HR_CEIL_DIV(p->rows, shares);            \
        size_t middle = p->rows - (shares * rows - p->rows) * (rows - 1);                                    \
        by_rows[rows](p, 0, middle);                                                                         \
        if (middle < p->rows) by_rows[rows - 1](p, middle, p->rows);                                         \
    }

#endif
