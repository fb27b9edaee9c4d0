/* Eight pixels at a time, each in a 32-bit lane whatever its channels. */
#include "transforms/kernels/warp_kernels.h"

#include <immintrin.h>
#include <string.h>

enum { LANES = 8, ONE = 1 << HR_WARP_BITS };

HR_ALWAYS_INLINE __m256i all(int32_t value) {
    return _mm256_set1_epi32(value);
}

/* The picture's measures, in every lane. */
typedef struct {
    const uint8_t *pixels;
    __m256i last_x, last_y; /* the furthest positions inside */
    __m256i strides;        /* of a column and of a row, in pixels, as two 16-bit halves */
    __m256i last_word;      /* the last offset at which four bytes can be read */
} picture;

HR_ALWAYS_INLINE __m256i offset_of(const picture *source, __m256i x, __m256i y, int channels) {
    __m256i column_and_row = _mm256_blend_epi16(_mm256_srli_epi32(x, HR_WARP_BITS), y, 0xAA);
    __m256i index = _mm256_madd_epi16(column_and_row, source->strides);
    if (channels == 3) return _mm256_add_epi32(index, _mm256_add_epi32(index, index));
    return _mm256_slli_epi32(index, channels / 2);
}

/* The positions must be inside. A word that would pass the end is read from further back, and shifted. */
HR_ALWAYS_INLINE __m256i fetch(const picture *source, __m256i x, __m256i y, int channels) {
    __m256i offset = offset_of(source, x, y, channels);
    __m256i safe = _mm256_min_epi32(offset, source->last_word);
    __m256i words = _mm256_i32gather_epi32((const void *)source->pixels, safe, 1);
    return _mm256_srlv_epi32(words, _mm256_slli_epi32(_mm256_sub_epi32(offset, safe), 3));
}

HR_ALWAYS_INLINE __m256i in_both_halves(__m256i low) {
    return _mm256_blend_epi16(low, _mm256_slli_epi32(low, 16), 0xAA);
}

/* Blends bytes 0 and 2 of each lane. The corners are in reading order. */
HR_ALWAYS_INLINE __m256i blend_alternate(const __m256i corners[4], int shift, __m256i across, __m256i down) {
    __m256i back = _mm256_sub_epi16(_mm256_set1_epi16(256), across), weighed[4];
    for (int i = 0; i < 4; i++) {
        __m256i bytes =
            shift ? _mm256_srli_epi16(corners[i], 8) : _mm256_and_si256(corners[i], all(0xFF00FF));
        weighed[i] = _mm256_mullo_epi16(bytes, i % 2 ? across : back);
    }
    __m256i up = _mm256_xor_si256(down, all(-1));
    __m256i upper = _mm256_mulhi_epu16(_mm256_add_epi16(weighed[0], weighed[1]), up);
    __m256i lower = _mm256_mulhi_epu16(_mm256_add_epi16(weighed[2], weighed[3]), down);
    return _mm256_srli_epi16(_mm256_add_epi16(_mm256_add_epi16(upper, lower), _mm256_set1_epi16(128)), 8);
}

HR_ALWAYS_INLINE __m256i blend(const picture *source, __m256i x, __m256i y, int channels) {
    __m256i left = _mm256_max_epi32(_mm256_sub_epi32(x, all(ONE / 2)), all(0));
    __m256i top = _mm256_max_epi32(_mm256_sub_epi32(y, all(ONE / 2)), all(0));
    __m256i right = _mm256_min_epi32(_mm256_add_epi32(left, all(ONE)), source->last_x);
    __m256i bottom = _mm256_min_epi32(_mm256_add_epi32(top, all(ONE)), source->last_y);
    __m256i corners[] = {fetch(source, left, top, channels), fetch(source, right, top, channels),
                         fetch(source, left, bottom, channels), fetch(source, right, bottom, channels)};
    __m256i fraction = _mm256_and_si256(left, all(ONE - 1));
    __m256i across = in_both_halves(_mm256_srli_epi32(_mm256_add_epi32(fraction, all(128)), 8));
    __m256i down = in_both_halves(top);
    __m256i even = blend_alternate(corners, 0, across, down);
    if (channels == 1) return even;
    return _mm256_or_si256(even, _mm256_slli_epi16(blend_alternate(corners, 8, across, down), 8));
}

HR_ALWAYS_INLINE void store_pixels(uint8_t *out, __m256i words, int channels) {
    static const int8_t bytes[4][16] = {{0, 4, 8, 12},
                                        {0, 1, 4, 5, 8, 9, 12, 13},
                                        {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    static const int32_t lanes[4][LANES] = {
        {0, 4}, {0, 1, 4, 5}, {0, 1, 2, 4, 5, 6}, {0, 1, 2, 3, 4, 5, 6, 7}};
    __m256i order = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bytes[channels - 1]));
    __m256i packed = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(words, order),
                                                 _mm256_loadu_si256((const void *)lanes[channels - 1]));
    __m128i low = _mm256_castsi256_si128(packed), high = _mm256_extracti128_si256(packed, 1);
    memcpy(out, &low, channels == 1 ? 8 : 16);
    if (channels > 2) memcpy(out + 16, &high, channels == 3 ? 8 : 16);
}

HR_ALWAYS_INLINE __m256i first_positions(int32_t start, int32_t step) {
    return _mm256_add_epi32(all(start),
                            _mm256_mullo_epi32(all(step), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
}

HR_ALWAYS_INLINE void sample_vectors(const hr_warp_line *line, int channels, bool blends) {
    picture source = {line->pixels, all(line->width * ONE - 1), all(line->height * ONE - 1),
                      all(line->width << 16 | 1), all(line->width * line->height * channels - 4)};
    int32_t fill;
    memcpy(&fill, line->fill, sizeof fill);
    __m256i x = first_positions(line->x, line->step_x), y = first_positions(line->y, line->step_y);
    __m256i step_x = _mm256_slli_epi32(all(line->step_x), 3),
            step_y = _mm256_slli_epi32(all(line->step_y), 3);
    uint8_t *out = line->out;
    const int32_t *xs = line->xs, *ys = line->ys;
    for (int i = 0, count = line->count; i + LANES <= count; i += LANES, out += (size_t)LANES * channels) {
        if (xs) {
            x = _mm256_loadu_si256((const void *)(xs + i));
            y = _mm256_loadu_si256((const void *)(ys + i));
        }
        __m256i near_x = _mm256_min_epu32(x, source.last_x), near_y = _mm256_min_epu32(y, source.last_y);
        __m256i inside = _mm256_and_si256(_mm256_cmpeq_epi32(x, near_x), _mm256_cmpeq_epi32(y, near_y));
        __m256i words = all(fill);
        if (!_mm256_testz_si256(inside, inside)) {
            __m256i found =
                blends ? blend(&source, near_x, near_y, channels) : fetch(&source, near_x, near_y, channels);
            words = _mm256_blendv_epi8(words, found, inside);
        }
        store_pixels(out, words, channels);
        x = _mm256_add_epi32(x, step_x);
        y = _mm256_add_epi32(y, step_y);
    }
}

HR_ALWAYS_INLINE void sample_by_channels(const hr_warp_line *line, bool blends) {
    if (line->channels == 1) sample_vectors(line, 1, blends);
    if (line->channels == 2) sample_vectors(line, 2, blends);
    if (line->channels == 3) sample_vectors(line, 3, blends);
    if (line->channels == 4) sample_vectors(line, 4, blends);
}

static void nearest(const hr_warp_line *line) {
    sample_by_channels(line, false);
    hr_warp_nearest_from(line, line->count / LANES * LANES);
}

static void bilinear(const hr_warp_line *line) {
    sample_by_channels(line, true);
    hr_warp_bilinear_from(line, line->count / LANES * LANES);
}

void hr_warp_kernels_use_avx2(hr_warp_kernels *kernels) {
    *kernels = (hr_warp_kernels){nearest, bilinear};
}
