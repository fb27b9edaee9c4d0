#include "transforms/kernels/pixel_kernels.h"

#include "core/bytes.h"
#include "transforms/kernels/pixel_vector.h"

#include <immintrin.h>

HR_ALWAYS_INLINE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

HR_ALWAYS_INLINE void store(void *to, __m256i value) {
    _mm256_storeu_si256(to, value);
}

/* Sixteen pixels lie in three vectors, and as 16 is 1 more than a multiple of 3, each byte position holds a
 * different channel in each. Two blends gather one channel, and a shuffle puts it in order. */
HR_ALWAYS_INLINE __m128i blend_by_position(__m128i at_0, __m128i at_1, __m128i at_2) {
    const __m128i is_1 = _mm_setr_epi8(0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0);
    const __m128i is_2 = _mm_setr_epi8(0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0);
    return _mm_blendv_epi8(_mm_blendv_epi8(at_0, at_1, is_1), at_2, is_2);
}

static void split3(uint8_t *const planes[3], const uint8_t *pixels, size_t count) {
    const __m128i order[3] = {_mm_setr_epi8(0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14, 1, 4, 7, 10, 13),
                              _mm_setr_epi8(1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15, 2, 5, 8, 11, 14),
                              _mm_setr_epi8(2, 5, 8, 11, 14, 1, 4, 7, 10, 13, 0, 3, 6, 9, 12, 15)};
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        const __m128i *from = (const __m128i *)(pixels + 3 * i);
        __m128i a = _mm_loadu_si128(from), b = _mm_loadu_si128(from + 1), c = _mm_loadu_si128(from + 2);
        __m128i mixed[3] = {blend_by_position(a, c, b), blend_by_position(b, a, c),
                            blend_by_position(c, b, a)};
        for (int channel = 0; channel < 3; channel++)
            _mm_storeu_si128((__m128i *)(planes[channel] + i),
                             _mm_shuffle_epi8(mixed[channel], order[channel]));
    }
    hr_split3_from(planes, pixels, i, count);
}

static void merge3(uint8_t *pixels, const uint8_t *const planes[3], size_t count) {
    const __m128i order[3] = {_mm_setr_epi8(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5),
                              _mm_setr_epi8(5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10),
                              _mm_setr_epi8(10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15)};
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m128i mixed[3];
        for (int channel = 0; channel < 3; channel++)
            mixed[channel] =
                _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(planes[channel] + i)), order[channel]);
        __m128i *to = (__m128i *)(pixels + 3 * i);
        _mm_storeu_si128(to, blend_by_position(mixed[0], mixed[1], mixed[2]));
        _mm_storeu_si128(to + 1, blend_by_position(mixed[1], mixed[2], mixed[0]));
        _mm_storeu_si128(to + 2, blend_by_position(mixed[2], mixed[0], mixed[1]));
    }
    hr_merge3_from(pixels, planes, i, count);
}

/* Resampling along a row would need a gather for every output. Instead eight rows are transposed, two columns
 * to a 32-bit element, so that both passes multiply whole vectors by one broadcast pair of weights. */

HR_ALWAYS_INLINE __m256i weight_pair(const int16_t *weights, int pair) {
    return _mm256_set1_epi32((int32_t)hr_load_u32le(weights + 2 * pair));
}

HR_ALWAYS_INLINE void transpose_8x8(__m256i rows[8]) {
    __m256i twos[8], fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        fours[i] = _mm256_unpacklo_epi64(twos[i], twos[i + 2]);
        fours[i + 1] = _mm256_unpackhi_epi64(twos[i], twos[i + 2]);
        fours[i + 2] = _mm256_unpacklo_epi64(twos[i + 1], twos[i + 3]);
        fours[i + 3] = _mm256_unpackhi_epi64(twos[i + 1], twos[i + 3]);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(fours[i], fours[i + 4], 0x31);
    }
}

/* Each 32 columns come out as 0-7, 16-23, 8-15, 24-31; transpose_lines() restores the order. */
HR_ALWAYS_INLINE void filter_down(int16_t *restrict line, const uint8_t *source, size_t stride, int width,
                                  const int16_t *restrict weights, int pairs) {
    enum { SHIFT = HR_WEIGHT_BITS - HR_FRACTION_BITS };
    const __m256i zero = _mm256_setzero_si256(), half = _mm256_set1_epi32(1 << (SHIFT - 1));
    for (int x = 0; x < width; x += 32) {
        __m256i sums[4] = {half, half, half, half};
        for (int pair = 0; pair < pairs; pair++) {
            const uint8_t *upper = source + 2 * pair * stride + x;
            __m256i weight = weight_pair(weights, pair), a = load(upper), b = load(upper + stride);
            __m256i low = _mm256_unpacklo_epi8(a, b), high = _mm256_unpackhi_epi8(a, b);
            sums[0] = _mm256_add_epi32(sums[0], _mm256_madd_epi16(_mm256_unpacklo_epi8(low, zero), weight));
            sums[1] = _mm256_add_epi32(sums[1], _mm256_madd_epi16(_mm256_unpackhi_epi8(low, zero), weight));
            sums[2] = _mm256_add_epi32(sums[2], _mm256_madd_epi16(_mm256_unpacklo_epi8(high, zero), weight));
            sums[3] = _mm256_add_epi32(sums[3], _mm256_madd_epi16(_mm256_unpackhi_epi8(high, zero), weight));
        }
        for (int i = 0; i < 4; i++) sums[i] = _mm256_srai_epi32(sums[i], SHIFT);
        store(line + x, _mm256_packs_epi32(sums[0], sums[1]));
        store(line + x + 16, _mm256_packs_epi32(sums[2], sums[3]));
    }
}

/* columns[j] holds columns 2j and 2j + 1 of the eight lines. */
static void transpose_lines(__m256i *columns, const int16_t *lines, int width) {
    for (int x = 0; x < width; x += 16) {
        __m256i block[8];
        for (int i = 0; i < 8; i++) block[i] = load(lines + (size_t)i * width + x);
        transpose_8x8(block);
        __m256i *to = columns + x / 32 * 16 + x / 16 % 2 * 4;
        for (int i = 0; i < 4; i++) {
            to[i] = block[i];
            to[i + 8] = block[i + 4];
        }
    }
}

HR_ALWAYS_INLINE __m256i weigh_columns(const __m256i *columns, const int32_t *first, const int16_t *weights,
                                       size_t output, int pairs) {
    const __m256i *from = (const __m256i *)((const uint8_t *)columns + (size_t)first[output] * 16);
    __m256i sum = _mm256_set1_epi32(1 << (HR_WEIGHT_BITS - 1));
    for (int pair = 0; pair < pairs; pair++)
        sum = _mm256_add_epi32(
            sum, _mm256_madd_epi16(from[pair], weight_pair(weights + output * 2 * pairs, pair)));
    return sum;
}

HR_ALWAYS_INLINE void filter_across(int16_t *out, size_t out_stride, const __m256i *columns,
                                    const hr_filter *filter, int pairs) {
    const int32_t *first = filter->first;
    const int16_t *weights = filter->weights;
    size_t count = HR_ROUND_UP((size_t)filter->count, HR_FILTER_GROUP);
    for (size_t x = 0; x < count; x += 16) {
        __m256i block[8];
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            __m256i even = weigh_columns(columns, first, weights, x + 2 * i, pairs);
            __m256i odd = weigh_columns(columns, first, weights, x + 2 * i + 1, pairs);
            block[i] = _mm256_blend_epi16(_mm256_srli_epi32(even, HR_WEIGHT_BITS),
                                          _mm256_slli_epi32(odd, 16 - HR_WEIGHT_BITS), 0xAA);
        }
        transpose_8x8(block);
        for (size_t i = 0; i < 8; i++) store(out + i * out_stride + x, block[i]);
    }
}

static void resample(const hr_strip *strip) {
    int width = HR_ROUND_UP(strip->source_width, 32);
    int16_t *lines = strip->scratch;
    __m256i *columns = (__m256i *)(lines + (size_t)8 * width);
    const hr_filter *filter = strip->horizontal;
    for (int row = 0; row < strip->rows; row += 8) {
        filter_rows_down(lines, width, strip, strip->first_row + row, 8);
        transpose_lines(columns, lines, width);
        int16_t *out = strip->out + row * strip->out_stride;
        switch (filter->taps / 2) {
        case 2: filter_across(out, strip->out_stride, columns, filter, 2); break;
        case 3: filter_across(out, strip->out_stride, columns, filter, 3); break;
        default: filter_across(out, strip->out_stride, columns, filter, filter->taps / 2); break;
        }
    }
}

HR_ALWAYS_INLINE __m256i to_bytes(__m256i first, __m256i second) {
    const __m256i unit = _mm256_set1_epi16(1 << (15 - HR_FRACTION_BITS));
    __m256i packed = _mm256_packus_epi16(_mm256_mulhrs_epi16(first, unit), _mm256_mulhrs_epi16(second, unit));
    return _mm256_permute4x64_epi64(packed, 0xD8);
}

static void narrow(uint8_t *out, const int16_t *in, size_t count) {
    for (size_t i = 0; i < count; i += 32) store(out + i, to_bytes(load(in + i), load(in + i + 16)));
}

/* Doubled, because the rounding multiply drops 15 bits and the factors have 14. */
HR_ALWAYS_INLINE __m256i centred_chroma(const int16_t *from) {
    __m256i centred = _mm256_sub_epi16(load(from), _mm256_set1_epi16(128 << HR_FRACTION_BITS));
    return _mm256_add_epi16(centred, centred);
}

HR_ALWAYS_INLINE __m256i add_share(__m256i sum, __m256i chroma, int16_t factor) {
    return _mm256_add_epi16(sum, _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(factor)));
}

static void narrow_ycc(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t count) {
    const int16_t *lumas = ycc[0], *cbs = ycc[1], *crs = ycc[2];
    uint8_t *reds = rgb[0], *greens = rgb[1], *blues = rgb[2];
    for (size_t i = 0; i < count; i += 32) {
        __m256i red[2], green[2], blue[2];
        for (size_t half = 0; half < 2; half++) {
            size_t at = i + 16 * half;
            __m256i luma = load(lumas + at), cb = centred_chroma(cbs + at), cr = centred_chroma(crs + at);
            red[half] = add_share(luma, cr, HR_CR_TO_RED);
            green[half] = add_share(add_share(luma, cb, HR_CB_TO_GREEN), cr, HR_CR_TO_GREEN);
            blue[half] = add_share(luma, cb, HR_CB_TO_BLUE);
        }
        store(reds + i, to_bytes(red[0], red[1]));
        store(greens + i, to_bytes(green[0], green[1]));
        store(blues + i, to_bytes(blue[0], blue[1]));
    }
}

HR_ALWAYS_INLINE __m256i bfloat16_bits(__m256 value) {
    __m256i bits = _mm256_castps_si256(value);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    return _mm256_srli_epi32(_mm256_add_epi32(_mm256_add_epi32(bits, odd), _mm256_set1_epi32(0x7FFF)), 16);
}

HR_ALWAYS_INLINE __m256i narrow_floats(const __m256 values[2], hr_dtype dtype) {
    if (dtype == HR_BF16)
        return _mm256_permute4x64_epi64(
            _mm256_packus_epi32(bfloat16_bits(values[0]), bfloat16_bits(values[1])), 0xD8);
    return _mm256_set_m128i(_mm256_cvtps_ph(values[1], _MM_FROUND_TO_NEAREST_INT),
                            _mm256_cvtps_ph(values[0], _MM_FROUND_TO_NEAREST_INT));
}

HR_ALWAYS_INLINE void put(void *to, __m256i value, bool bypass_cache) {
    if (bypass_cache)
        _mm256_stream_si256(to, value);
    else
        store(to, value);
}

HR_ALWAYS_INLINE void affine_as(void *out, const uint8_t *in, size_t count, const hr_affine *affine,
                                hr_dtype dtype) {
    bool bypass_cache = affine->bypass_cache && (uintptr_t)out % 32 == 0;
    const __m256 scale = _mm256_set1_ps(affine->scale), shift = _mm256_set1_ps(affine->shift);
    size_t i = 0;
    for (size_t phase = 0; i + 16 <= count; i += 16) {
        __m256 values[2];
        for (size_t half = 0; half < 2; half++, phase += 8) {
            __m128i bytes = _mm_loadl_epi64((const __m128i *)(in + i + 8 * half));
            __m256 value =
                _mm256_add_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)), scale), shift);
            values[half] = _mm256_div_ps(_mm256_sub_ps(value, _mm256_loadu_ps(affine->mean + phase)),
                                         _mm256_loadu_ps(affine->std + phase));
        }
        if (phase == HR_AFFINE_PERIOD) phase = 0;
        if (dtype == HR_F32) {
            put((float *)out + i, _mm256_castps_si256(values[0]), bypass_cache);
            put((float *)out + i + 8, _mm256_castps_si256(values[1]), bypass_cache);
        } else {
            put((uint16_t *)out + i, narrow_floats(values, dtype), bypass_cache);
        }
    }
    if (i < count) hr_affine_from(out, in, i, count, affine);
}

static void fence(void) {
    _mm_sfence();
}

void hr_pixel_kernels_use_avx2(hr_pixel_kernels *kernels) {
    *kernels = (hr_pixel_kernels){split3, merge3, resample, narrow, narrow_ycc, affine, fence};
}
