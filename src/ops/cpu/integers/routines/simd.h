/* Vectors of integers, as wide as those of HR_VECTOR_FLOATS floats. One of int16 holds a panel. */
#ifndef HR_OPS_CPU_INTEGERS_ROUTINES_SIMD_H
#define HR_OPS_CPU_INTEGERS_ROUTINES_SIMD_H

#include "ops/cpu/integers/routines.h"
#include "ops/cpu/pictures/routines/loops.h"

typedef int16_t short_vec __attribute__((vector_size(4 * LANES)));
typedef uint32_t sum_vec __attribute__((vector_size(4 * LANES))); /* unsigned, so that it may wrap */
typedef int8_t panel_bytes __attribute__((vector_size(PANEL)));

HR_ALWAYS_INLINE short_vec load_shorts(const int16_t *from) {
    short_vec values;
    memcpy(&values, from, sizeof values);
    return values;
}

HR_ALWAYS_INLINE void store_shorts(int16_t *to, short_vec values) {
    memcpy(to, &values, sizeof values);
}

HR_ALWAYS_INLINE sum_vec load_sums(const uint32_t *from) {
    sum_vec values;
    memcpy(&values, from, sizeof values);
    return values;
}

HR_ALWAYS_INLINE void store_sums(uint32_t *to, sum_vec values) {
    memcpy(to, &values, sizeof values);
}

HR_ALWAYS_INLINE short_vec splat_pair(const int16_t *from) {
    uint32_t pair;
    memcpy(&pair, from, sizeof pair);
    return (short_vec)(pair + (sum_vec){0});
}

HR_ALWAYS_INLINE short_vec load_widened(const int8_t *from) {
    panel_bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
#if HR_VECTOR_FLOATS == 8
    return (short_vec)_mm256_cvtepi8_epi16((__m128i)bytes);
#else
    return __builtin_convertvector(bytes, short_vec);
#endif
}

/* The low byte of each lane. */
HR_ALWAYS_INLINE panel_bytes low_bytes(int_vec first, int_vec second) {
#if HR_VECTOR_FLOATS == 8
    __m256i shorts = _mm256_packus_epi32((__m256i)(first & 0xFF), (__m256i)(second & 0xFF));
    __m128i bytes = _mm_packus_epi16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256(shorts, 1));
    return (panel_bytes)_mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0));
#elif HR_VECTOR_FLOATS == 4 && defined __aarch64__
    return vmovn_s16(vcombine_s16(vmovn_s32(first), vmovn_s32(second)));
#else
    typedef int8_t half __attribute__((vector_size(LANES)));
    half halves[] = {__builtin_convertvector(first, half), __builtin_convertvector(second, half)};
    panel_bytes bytes;
    memcpy(&bytes, halves, sizeof bytes);
    return bytes;
#endif
}

/* Adds to each lane the products of its two int16. */
HR_ALWAYS_INLINE sum_vec add_pairs(sum_vec sums, short_vec a, short_vec b) {
#if HR_VECTOR_FLOATS == 16
    return (sum_vec)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
#elif defined __x86_64__
#if HR_VECTOR_FLOATS == 8
    sums += (sum_vec)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#else
    sums += (sum_vec)_mm_madd_epi16((__m128i)a, (__m128i)b);
#endif
    __asm__("" : "+x"(sums)); /* or the compiler puts off the additions, and runs out of registers */
    return sums;
#elif defined __aarch64__
    return sums + (sum_vec)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
    for (int i = 0; i < LANES; i++) sums[i] += (uint32_t)(a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]);
    return sums;
#endif
}

/* The sums of a panel. */
typedef struct {
    sum_vec low, high;
} panel_sums;

/* One pair of weights for each filter of a panel, and their products with one pair of inputs. */
#if HR_VECTOR_FLOATS == 4 && defined __aarch64__

typedef int16x8x2_t panel_pairs;

HR_ALWAYS_INLINE panel_pairs load_panel_pairs(const int16_t *from) {
    return vld2q_s16(from);
}

HR_ALWAYS_INLINE void add_panel_pairs(panel_sums *sums, const int16_t *a, panel_pairs b) {
    int16x4_t pair = vget_low_s16(splat_pair(a));
    int32x4_t low = vmlal_lane_s16((int32x4_t)sums->low, vget_low_s16(b.val[0]), pair, 0);
    int32x4_t high = vmlal_high_lane_s16((int32x4_t)sums->high, b.val[0], pair, 0);
    sums->low = (sum_vec)vmlal_lane_s16(low, vget_low_s16(b.val[1]), pair, 1);
    sums->high = (sum_vec)vmlal_high_lane_s16(high, b.val[1], pair, 1);
}

#else

typedef struct {
    short_vec low, high;
} panel_pairs;

HR_ALWAYS_INLINE panel_pairs load_panel_pairs(const int16_t *from) {
    return (panel_pairs){load_shorts(from), load_shorts(from + PANEL)};
}

HR_ALWAYS_INLINE void add_panel_pairs(panel_sums *sums, const int16_t *a, panel_pairs b) {
    short_vec pair = splat_pair(a);
    sums->low = add_pairs(sums->low, pair, b.low);
    sums->high = add_pairs(sums->high, pair, b.high);
}

#endif

#endif
