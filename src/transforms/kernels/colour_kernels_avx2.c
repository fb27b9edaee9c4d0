#include "transforms/kernels/colour_kernels.h"

#include <immintrin.h>

static const hr_colour_kernels *const scalar = &hr_scalar_colour_kernels;

HR_ALWAYS_INLINE __m256i load_bytes(const uint8_t *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

HR_ALWAYS_INLINE void store_bytes(uint8_t *to, __m256i bytes) {
    _mm256_storeu_si256((__m256i *)to, bytes);
}

/* Sixteen bytes, as 16-bit numbers. */
HR_ALWAYS_INLINE __m256i load_widened(const uint8_t *from) {
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}

HR_ALWAYS_INLINE void store_narrowed(uint8_t *to, __m256i words) {
    _mm_storeu_si128((__m128i *)to,
                     _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
}

/* Eight bytes. */
HR_ALWAYS_INLINE __m256 load_as_floats(const uint8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}

HR_ALWAYS_INLINE void store_truncated(uint8_t *to, const __m256 values[4]) {
    __m256i low = _mm256_packs_epi32(_mm256_cvttps_epi32(values[0]), _mm256_cvttps_epi32(values[1]));
    __m256i high = _mm256_packs_epi32(_mm256_cvttps_epi32(values[2]), _mm256_cvttps_epi32(values[3]));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    store_bytes(to, _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), order));
}

/* A shuffle looks up 16 entries, and gives zero for a negative index. So each half of the table is held as
 * the differences between its rows of 16, and a value collects those up to its own row. */
static void look_up(uint8_t *out, const uint8_t *in, size_t count, const uint8_t table[HR_LEVELS]) {
    __m256i differences[2][8];
    for (int half = 0; half < 2; half++) {
        __m256i previous = _mm256_setzero_si256();
        for (int row = 0; row < 8; row++) {
            __m256i entries =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table + 8 * half + row));
            differences[half][row] = _mm256_xor_si256(entries, previous);
            previous = entries;
        }
    }
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i values = load_bytes(in + i), found[2] = {0};
        __m256i index = _mm256_and_si256(values, _mm256_set1_epi8(127));
        for (int row = 0; row < 8; row++) {
            for (int half = 0; half < 2; half++)
                found[half] =
                    _mm256_xor_si256(found[half], _mm256_shuffle_epi8(differences[half][row], index));
            index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
        }
        store_bytes(out + i, _mm256_blendv_epi8(found[0], found[1], values));
    }
    scalar->look_up(out + i, in + i, count - i, table);
}

static void blend(uint8_t *out, const uint8_t *from, const uint8_t *to, size_t count, hr_blend how) {
    __m256 factor = _mm256_set1_ps(how.factor), bias = _mm256_set1_ps(how.bias);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256 values[4];
        for (size_t part = 0; part < 4; part++) {
            __m256 start = load_as_floats(from + i + 8 * part);
            __m256 way = _mm256_sub_ps(load_as_floats(to + i + 8 * part), start);
            values[part] = _mm256_add_ps(_mm256_add_ps(start, _mm256_mul_ps(factor, way)), bias);
        }
        store_truncated(out + i, values);
    }
    scalar->blend(out + i, from + i, to + i, count - i, how);
}

/* Green's share is too large for a 16-bit factor. The shares sum to one, so the others weigh their distance
 * from green instead. */
static void grey(uint8_t *out, uint8_t *const rgb[3], size_t count) {
    const __m256i shares = _mm256_set1_epi32(HR_BLUE_SHARE << 16 | HR_RED_SHARE);
    const __m256i half = _mm256_set1_epi32(1 << 15);
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i green = load_widened(rgb[1] + i);
        __m256i red = _mm256_sub_epi16(load_widened(rgb[0] + i), green);
        __m256i blue = _mm256_sub_epi16(load_widened(rgb[2] + i), green);
        __m256i low = _mm256_add_epi32(_mm256_madd_epi16(_mm256_unpacklo_epi16(red, blue), shares), half);
        __m256i high = _mm256_add_epi32(_mm256_madd_epi16(_mm256_unpackhi_epi16(red, blue), shares), half);
        __m256i from_green = _mm256_packs_epi32(_mm256_srai_epi32(low, 16), _mm256_srai_epi32(high, 16));
        store_narrowed(out + i, _mm256_add_epi16(green, from_green));
    }
    scalar->grey(out + i, (uint8_t *[]){rgb[0] + i, rgb[1] + i, rgb[2] + i}, count - i);
}

static uint64_t sum(const uint8_t *in, size_t count) {
    __m256i totals = _mm256_setzero_si256();
    size_t i = 0;
    for (; i + 32 <= count; i += 32)
        totals = _mm256_add_epi64(totals, _mm256_sad_epu8(load_bytes(in + i), _mm256_setzero_si256()));
    uint64_t parts[4];
    _mm256_storeu_si256((__m256i *)parts, totals);
    return parts[0] + parts[1] + parts[2] + parts[3] + scalar->sum(in + i, count - i);
}

static hr_level_range extremes(const uint8_t *in, size_t count, hr_level_range range) {
    __m256i least = _mm256_set1_epi8((char)range.least), most = _mm256_set1_epi8((char)range.most);
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        least = _mm256_min_epu8(least, load_bytes(in + i));
        most = _mm256_max_epu8(most, load_bytes(in + i));
    }
    uint8_t lanes[32];
    store_bytes(lanes, least);
    range.least = scalar->extremes(lanes, sizeof lanes, range).least;
    store_bytes(lanes, most);
    range.most = scalar->extremes(lanes, sizeof lanes, range).most;
    return scalar->extremes(in + i, count - i, range);
}

/* Takes `whole` from what has reached it. Any less would wrap around to a large number. */
HR_ALWAYS_INLINE __m256i wrap(__m256i place, __m256i whole) {
    return _mm256_min_epu16(place, _mm256_sub_epi16(place, whole));
}

static void turn_hue(uint8_t *const rgb[3], size_t count, unsigned turn) {
    const __m256i turns = _mm256_set1_epi16((short)turn);
    uint8_t *reds = rgb[0], *greens = rgb[1], *blues = rgb[2];
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i red = load_widened(reds + i), green = load_widened(greens + i);
        __m256i blue = load_widened(blues + i);
        __m256i most = _mm256_max_epi16(red, _mm256_max_epi16(green, blue));
        __m256i chroma = _mm256_sub_epi16(most, _mm256_min_epi16(red, _mm256_min_epi16(green, blue)));
        __m256i twice = _mm256_add_epi16(chroma, chroma), four_times = _mm256_add_epi16(twice, twice);
        __m256i whole = _mm256_add_epi16(twice, four_times);

        __m256i place = _mm256_add_epi16(four_times, _mm256_sub_epi16(red, green));
        place = _mm256_blendv_epi8(place, _mm256_add_epi16(twice, _mm256_sub_epi16(blue, red)),
                                   _mm256_cmpeq_epi16(green, most));
        place = _mm256_blendv_epi8(place, _mm256_add_epi16(whole, _mm256_sub_epi16(green, blue)),
                                   _mm256_cmpeq_epi16(red, most));
        __m256i half_steps = _mm256_mulhi_epu16(_mm256_slli_epi16(chroma, 17 - HR_HUE_BITS), turns);
        place = _mm256_add_epi16(wrap(place, whole), _mm256_avg_epu16(half_steps, _mm256_setzero_si256()));

        uint8_t *const corners[] = {reds, blues, greens};
        for (int corner = 0; corner < 3; corner++) {
            place = wrap(place, whole);
            __m256i distance = _mm256_min_epi16(place, _mm256_sub_epi16(whole, place));
            __m256i drop = _mm256_min_epi16(_mm256_subs_epu16(distance, chroma), chroma);
            store_narrowed(corners[corner] + i, _mm256_sub_epi16(most, drop));
            place = _mm256_add_epi16(place, twice);
        }
    }
    scalar->turn_hue((uint8_t *[]){reds + i, greens + i, blues + i}, count - i, turn);
}

static void smooth(uint8_t *out, const uint8_t *in, size_t count, size_t step, size_t stride) {
    const __m256i thirteenth = _mm256_set1_epi16(5042); /* exact for all totals that occur */
    const uint8_t *corner = in - stride - step;
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i total = _mm256_add_epi16(_mm256_slli_epi16(load_widened(in + i), 2), _mm256_set1_epi16(6));
        for (size_t y = 0; y < 3; y++)
            for (size_t x = 0; x < 3; x++)
                total = _mm256_add_epi16(total, load_widened(corner + y * stride + x * step + i));
        store_narrowed(out + i, _mm256_mulhi_epu16(total, thirteenth));
    }
    scalar->smooth(out + i, in + i, count - i, step, stride);
}

static void convolve(float *out, const hr_symmetric_filter *filter, size_t first, size_t end) {
    size_t i = first;
    for (; i + 32 <= end; i += 32) {
        __m256 totals[4], weight = _mm256_set1_ps(filter->weights[0]);
        for (size_t part = 0; part < 4; part++)
            totals[part] = _mm256_mul_ps(weight, _mm256_loadu_ps(filter->lines[0] + i + 8 * part));
        for (int distance = 1; distance <= filter->radius; distance++) {
            const float *before = filter->lines[-distance] + i, *after = filter->lines[distance] + i;
            weight = _mm256_set1_ps(filter->weights[distance]);
            for (size_t part = 0; part < 4; part++) {
                __m256 pair =
                    _mm256_add_ps(_mm256_loadu_ps(before + 8 * part), _mm256_loadu_ps(after + 8 * part));
                totals[part] = _mm256_add_ps(totals[part], _mm256_mul_ps(weight, pair));
            }
        }
        for (size_t part = 0; part < 4; part++) _mm256_storeu_ps(out + i + 8 * part, totals[part]);
    }
    if (i < end) scalar->convolve(out, filter, i, end);
}

static void to_floats(float *out, const uint8_t *in, size_t count) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) _mm256_storeu_ps(out + i, load_as_floats(in + i));
    scalar->to_floats(out + i, in + i, count - i);
}

static void to_bytes(uint8_t *out, const float *in, size_t count) {
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256 values[4];
        for (size_t part = 0; part < 4; part++)
            values[part] = _mm256_add_ps(_mm256_loadu_ps(in + i + 8 * part), _mm256_set1_ps(0.5f));
        store_truncated(out + i, values);
    }
    scalar->to_bytes(out + i, in + i, count - i);
}

void hr_colour_kernels_use_avx2(hr_colour_kernels *kernels) {
    *kernels = (hr_colour_kernels){look_up,  blend,  grey,     sum,       extremes,
                                   turn_hue, smooth, convolve, to_floats, to_bytes};
}
