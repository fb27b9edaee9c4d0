/* The intrinsics in plain C: SIMDe's, and those that it lacks. */
#ifndef TESTS_EMULATED_STAND_INS_IMMINTRIN_H
#define TESTS_EMULATED_STAND_INS_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_NO_INLINE /* or a sanitized build takes minutes */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include "core/half.h"

#include <stdlib.h>
#include <string.h>

/* Defines a function that converts each element of a vector by `expression`, in which it is `x`. */
#define ELEMENTWISE(name, out_vector, out_element, in_vector, in_element, expression)                        \
    static inline out_vector name(in_vector vector) {                                                        \
        in_element in[sizeof(in_vector) / sizeof(in_element)];                                               \
        out_element out[sizeof(out_vector) / sizeof(out_element)];                                           \
        memcpy(in, &vector, sizeof in);                                                                      \
        for (size_t i = 0; i < HR_COUNTOF(out); i++) {                                                       \
            in_element x = in[i];                                                                            \
            out[i] = (out_element)(expression);                                                              \
        }                                                                                                    \
        out_vector result;                                                                                   \
        memcpy(&result, out, sizeof result);                                                                 \
        return result;                                                                                       \
    }

ELEMENTWISE(widen_bytes_to_16, __m512i, uint16_t, __m256i, uint8_t, x)
ELEMENTWISE(widen_bytes_to_32, __m512i, uint32_t, __m128i, uint8_t, x)
ELEMENTWISE(truncate_32_to_16, __m256i, uint16_t, __m512i, uint32_t, x)
ELEMENTWISE(integers_to_floats, __m512, float, __m512i, int32_t, x)
ELEMENTWISE(floats_to_nearest_halves, __m256i, uint16_t, __m512, float, hr_f16_from_float(x))

static inline __m256i floats_to_halves(__m512 vector, int rounding) {
    if (rounding != SIMDE_MM_FROUND_TO_NEAREST_INT) abort();
    return floats_to_nearest_halves(vector);
}

static inline __m512i shift_in_sign_bits(__m512i vector, unsigned count) {
    int32_t elements[16];
    memcpy(elements, &vector, sizeof elements);
    for (int i = 0; i < 16; i++) elements[i] >>= HR_MIN(count, 31);
    memcpy(&vector, elements, sizeof vector);
    return vector;
}

/* The processor faults on a streaming store that is not aligned, which SIMDe lets pass. */
static inline void stream(void *to, const void *vector, size_t size) {
    if ((uintptr_t)to % size != 0) abort();
    memcpy(to, vector, size);
}

static inline void stream_256(void *to, __m256i vector) {
    stream(to, &vector, sizeof vector);
}

static inline void stream_512(void *to, __m512i vector) {
    stream(to, &vector, sizeof vector);
}

static inline __m512 load_chosen_floats(simde__mmask16 mask, const float *from) {
    __m512 vector = {0};
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) vector[i] = from[i];
    return vector;
}

static inline void store_chosen_floats(float *to, simde__mmask16 mask, __m512 vector) {
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) to[i] = vector[i];
}

/* SIMDe's adds signed numbers, which may not wrap as the processor's do. */
static inline __m512i add_products_of_pairs(__m512i sums, __m512i a, __m512i b) {
    typedef uint32_t words __attribute__((vector_size(64)));
    return (__m512i)((words)sums + (words)simde_mm512_madd_epi16(a, b));
}

/* SIMDe 0.7.4 gives this name the wrong parameters. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* A later SIMDe has some of these. */
#undef __mmask16
#undef _mm256_stream_si256
#undef _mm512_cvtepi32_epi16
#undef _mm512_cvtepi32_ps
#undef _mm512_cvtepu8_epi16
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtps_ph
#undef _mm512_dpwssd_epi32
#undef _mm512_mask_storeu_ps
#undef _mm512_maskz_loadu_ps
#undef _mm512_srai_epi32
#undef _mm512_stream_si512

#define __mmask16 simde__mmask16
#define _mm256_stream_si256 stream_256
#define _mm512_cvtepi32_epi16 truncate_32_to_16
#define _mm512_cvtepi32_ps integers_to_floats
#define _mm512_cvtepu8_epi16 widen_bytes_to_16
#define _mm512_cvtepu8_epi32 widen_bytes_to_32
#define _mm512_cvtps_ph floats_to_halves
#define _mm512_dpwssd_epi32 add_products_of_pairs
#define _mm512_mask_storeu_ps store_chosen_floats
#define _mm512_maskz_loadu_ps load_chosen_floats
#define _mm512_srai_epi32 shift_in_sign_bits
#define _mm512_stream_si512 stream_512

#endif
