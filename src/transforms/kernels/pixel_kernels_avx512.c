#include "transforms/kernels/pixel_kernels.h"

#include "core/bytes.h"
#include "transforms/kernels/pixel_vector.h"

#include <immintrin.h>

HR_ALWAYS_INLINE __m512i load(const void *from) {
    return _mm512_loadu_si512(from);
}

HR_ALWAYS_INLINE void store(void *to, __m512i value) {
    _mm512_storeu_si512(to, value);
}

HR_ALWAYS_INLINE __m512i load_halves(const void *low, const void *high) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256(low)), _mm256_loadu_si256(high), 1);
}

HR_ALWAYS_INLINE void store_low_half(void *to, __m512i value) {
    _mm256_storeu_si256(to, _mm512_castsi512_si256(value));
}

HR_ALWAYS_INLINE void store_halves(void *low, void *high, __m512i value) {
    store_low_half(low, value);
    _mm256_storeu_si256(high, _mm512_extracti64x4_epi64(value, 1));
}

/* As with AVX2, the rows are transposed between the passes, two columns to a 32-bit element. The second half
 * of a vector holds eight more rows rather than more columns, so that narrow pictures need no more padding.
 */
static_assert(HR_STRIP_ROWS == 16, "a vector holds two columns of a whole strip");

HR_ALWAYS_INLINE __m512i weight_pair(const int16_t *weights, int pair) {
    return _mm512_set1_epi32((int32_t)hr_load_u32le(weights + 2 * pair));
}

/* Transposes 8 x 8 elements in each half. */
HR_ALWAYS_INLINE void transpose_halves(__m512i rows[8]) {
    const __m512i first_quarters = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    const __m512i second_quarters = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
    __m512i twos[8], fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm512_unpacklo_epi32(rows[i], rows[i + 1]);
        twos[i + 1] = _mm512_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        fours[i] = _mm512_unpacklo_epi64(twos[i], twos[i + 2]);
        fours[i + 1] = _mm512_unpackhi_epi64(twos[i], twos[i + 2]);
        fours[i + 2] = _mm512_unpacklo_epi64(twos[i + 1], twos[i + 3]);
        fours[i + 3] = _mm512_unpackhi_epi64(twos[i + 1], twos[i + 3]);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm512_permutex2var_epi64(fours[i], first_quarters, fours[i + 4]);
        rows[i + 4] = _mm512_permutex2var_epi64(fours[i], second_quarters, fours[i + 4]);
    }
}

/* The eight groups of eight columns come out as 0, 2, 4, 6, 1, 3, 5, 7; transpose_lines() restores the order.
 */
HR_ALWAYS_INLINE void filter_down(int16_t *restrict line, const uint8_t *source, size_t stride, int width,
                                  const int16_t *restrict weights, int pairs) {
    enum { SHIFT = HR_WEIGHT_BITS - HR_FRACTION_BITS };
    const __m512i zero = _mm512_setzero_si512(), half = _mm512_set1_epi32(1 << (SHIFT - 1));
    for (int x = 0; x < width; x += 64) {
        __m512i sums[4] = {half, half, half, half};
        for (int pair = 0; pair < pairs; pair++) {
            const uint8_t *upper = source + 2 * pair * stride + x;
            __m512i weight = weight_pair(weights, pair), a = load(upper), b = load(upper + stride);
            __m512i low = _mm512_unpacklo_epi8(a, b), high = _mm512_unpackhi_epi8(a, b);
            sums[0] = _mm512_add_epi32(sums[0], _mm512_madd_epi16(_mm512_unpacklo_epi8(low, zero), weight));
            sums[1] = _mm512_add_epi32(sums[1], _mm512_madd_epi16(_mm512_unpackhi_epi8(low, zero), weight));
            sums[2] = _mm512_add_epi32(sums[2], _mm512_madd_epi16(_mm512_unpacklo_epi8(high, zero), weight));
            sums[3] = _mm512_add_epi32(sums[3], _mm512_madd_epi16(_mm512_unpackhi_epi8(high, zero), weight));
        }
        for (int i = 0; i < 4; i++) sums[i] = _mm512_srai_epi32(sums[i], SHIFT);
        store(line + x, _mm512_packs_epi32(sums[0], sums[1]));
        store(line + x + 32, _mm512_packs_epi32(sums[2], sums[3]));
    }
}

/* columns[j] holds columns 2j and 2j + 1 of the sixteen lines. */
static void transpose_lines(__m512i *columns, const int16_t *lines, size_t stride, size_t width) {
    for (size_t x = 0; x < width; x += 32) {
        for (size_t parity = 0; parity < 2; parity++) { /* groups 0 and 2 of these columns, then 1 and 3 */
            const int16_t *from = lines + x / 64 * 64 + x % 64 / 2 + parity * 32;
            __m512i block[8];
            for (size_t i = 0; i < 8; i++) block[i] = load_halves(from + i * stride, from + (i + 8) * stride);
            transpose_halves(block);
            __m512i *to = columns + x / 2 + parity * 4;
            for (int i = 0; i < 4; i++) {
                to[i] = block[i];
                to[i + 8] = block[i + 4];
            }
        }
    }
}

HR_ALWAYS_INLINE __m512i weigh_columns(const __m512i *columns, const int32_t *first, const int16_t *weights,
                                       size_t output, int pairs) {
    const __m512i *from = (const __m512i *)((const uint8_t *)columns + (size_t)first[output] * 32);
    __m512i sum = _mm512_set1_epi32(1 << (HR_WEIGHT_BITS - 1));
    for (int pair = 0; pair < pairs; pair++)
        sum = _mm512_add_epi32(
            sum, _mm512_madd_epi16(from[pair], weight_pair(weights + output * 2 * pairs, pair)));
    return sum;
}

HR_ALWAYS_INLINE void filter_across(int16_t *out, size_t out_stride, const __m512i *columns,
                                    const hr_filter *filter, int pairs) {
    const uint32_t odd_elements = 0xAAAAAAAA;
    const int32_t *first = filter->first;
    const int16_t *weights = filter->weights;
    size_t count = HR_ROUND_UP((size_t)filter->count, HR_FILTER_GROUP);
    for (size_t x = 0; x < count; x += 16) {
        __m512i block[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            __m512i even = weigh_columns(columns, first, weights, x + 2 * i, pairs);
            __m512i odd = weigh_columns(columns, first, weights, x + 2 * i + 1, pairs);
            block[i] = _mm512_mask_blend_epi16(odd_elements, _mm512_srli_epi32(even, HR_WEIGHT_BITS),
                                               _mm512_slli_epi32(odd, 16 - HR_WEIGHT_BITS));
        }
        transpose_halves(block);
        for (size_t i = 0; i < 8; i++)
            store_halves(out + i * out_stride + x, out + (i + 8) * out_stride + x, block[i]);
    }
}

static void resample(const hr_strip *strip) {
    int stride = HR_ROUND_UP(strip->source_width, 64);
    int16_t *lines = strip->scratch;
    __m512i *columns = (__m512i *)(lines + (size_t)HR_STRIP_ROWS * stride);
    const hr_filter *filter = strip->horizontal;
    filter_rows_down(lines, stride, strip, strip->first_row, strip->rows);
    transpose_lines(columns, lines, (size_t)stride, (size_t)strip->source_width);
    switch (filter->taps / 2) {
    case 2: filter_across(strip->out, strip->out_stride, columns, filter, 2); break;
    case 3: filter_across(strip->out, strip->out_stride, columns, filter, 3); break;
    default: filter_across(strip->out, strip->out_stride, columns, filter, filter->taps / 2); break;
    }
}

/* Narrows one vector of values or two. */
HR_ALWAYS_INLINE void store_as_bytes(uint8_t *to, const __m512i *values, int vectors) {
    const __m512i unit = _mm512_set1_epi16(1 << (15 - HR_FRACTION_BITS));
    __m512i packed = _mm512_packus_epi16(_mm512_mulhrs_epi16(values[0], unit),
                                         _mm512_mulhrs_epi16(values[vectors - 1], unit));
    __m512i bytes = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
    if (vectors == 2)
        store(to, bytes);
    else
        store_low_half(to, bytes);
}

static void narrow(uint8_t *out, const int16_t *in, size_t count) {
    size_t i = 0;
    for (; i + 64 <= count; i += 64) store_as_bytes(out + i, (__m512i[]){load(in + i), load(in + i + 32)}, 2);
    if (i < count) store_as_bytes(out + i, (__m512i[]){load(in + i)}, 1);
}

/* Doubled, because the rounding multiply drops 15 bits and the factors have 14. */
HR_ALWAYS_INLINE __m512i centred_chroma(const int16_t *from) {
    __m512i centred = _mm512_sub_epi16(load(from), _mm512_set1_epi16(128 << HR_FRACTION_BITS));
    return _mm512_add_epi16(centred, centred);
}

HR_ALWAYS_INLINE __m512i add_share(__m512i sum, __m512i chroma, int16_t factor) {
    return _mm512_add_epi16(sum, _mm512_mulhrs_epi16(chroma, _mm512_set1_epi16(factor)));
}

HR_ALWAYS_INLINE void convert_colour(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t first,
                                     int vectors) {
    __m512i red[2], green[2], blue[2];
    for (int i = 0; i < vectors; i++) {
        size_t at = first + (size_t)32 * i;
        __m512i luma = load(ycc[0] + at), cb = centred_chroma(ycc[1] + at), cr = centred_chroma(ycc[2] + at);
        red[i] = add_share(luma, cr, HR_CR_TO_RED);
        green[i] = add_share(add_share(luma, cb, HR_CB_TO_GREEN), cr, HR_CR_TO_GREEN);
        blue[i] = add_share(luma, cb, HR_CB_TO_BLUE);
    }
    store_as_bytes(rgb[0] + first, red, vectors);
    store_as_bytes(rgb[1] + first, green, vectors);
    store_as_bytes(rgb[2] + first, blue, vectors);
}

static void narrow_ycc(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t count) {
    uint8_t *const to[3] = {rgb[0], rgb[1], rgb[2]}; /* copies, which no store can be thought to change */
    const int16_t *const from[3] = {ycc[0], ycc[1], ycc[2]};
    size_t i = 0;
    for (; i + 64 <= count; i += 64) convert_colour(to, from, i, 2);
    if (i < count) convert_colour(to, from, i, 1);
}

HR_ALWAYS_INLINE __m256i to_bfloat16(__m512 values) {
    __m512i bits = _mm512_castps_si512(values);
    __m512i odd = _mm512_and_si512(_mm512_srli_epi32(bits, 16), _mm512_set1_epi32(1));
    __m512i rounded = _mm512_add_epi32(_mm512_add_epi32(bits, odd), _mm512_set1_epi32(0x7FFF));
    return _mm512_cvtepi32_epi16(_mm512_srli_epi32(rounded, 16));
}

HR_ALWAYS_INLINE void put_floats(float *to, __m512 values, bool bypass_cache) {
    if (bypass_cache)
        _mm512_stream_si512((void *)to, _mm512_castps_si512(values));
    else
        _mm512_storeu_ps(to, values);
}

HR_ALWAYS_INLINE void put_halves(uint16_t *to, __m256i values, bool bypass_cache) {
    if (bypass_cache)
        _mm256_stream_si256((__m256i *)to, values);
    else
        _mm256_storeu_si256((__m256i *)to, values);
}

HR_ALWAYS_INLINE void affine_as(void *out, const uint8_t *in, size_t count, const hr_affine *affine,
                                hr_dtype dtype) {
    const __m512 scale = _mm512_set1_ps(affine->scale), shift = _mm512_set1_ps(affine->shift);
    size_t store_bytes = dtype == HR_F32 ? sizeof(__m512) : sizeof(__m256i);
    bool bypass_cache = affine->bypass_cache && (uintptr_t)out % store_bytes == 0;
    size_t i = 0;
    for (size_t phase = 0; i + 16 <= count; i += 16) {
        __m512i whole = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(in + i)));
        __m512 rescaled = _mm512_add_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(whole), scale), shift);
        __m512 values = _mm512_div_ps(_mm512_sub_ps(rescaled, _mm512_loadu_ps(affine->mean + phase)),
                                      _mm512_loadu_ps(affine->std + phase));
        phase += 16;
        if (phase == HR_AFFINE_PERIOD) phase = 0;
        if (dtype == HR_F32)
            put_floats((float *)out + i, values, bypass_cache);
        else if (dtype == HR_F16)
            put_halves((uint16_t *)out + i, _mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT), bypass_cache);
        else
            put_halves((uint16_t *)out + i, to_bfloat16(values), bypass_cache);
    }
    if (i < count) hr_affine_from(out, in, i, count, affine);
}

/* Goes over the AVX2 table: without VBMI, wider vectors do nothing for split3 and merge3. */
void hr_pixel_kernels_use_avx512(hr_pixel_kernels *kernels) {
    kernels->resample = resample;
    kernels->narrow = narrow;
    kernels->narrow_ycc = narrow_ycc;
    kernels->affine = affine;
}
