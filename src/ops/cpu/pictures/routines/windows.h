/* Windows that keep the channels apart: depthwise convolution and max pooling. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_WINDOWS_H
#define HR_OPS_CPU_PICTURES_ROUTINES_WINDOWS_H

#include "ops/cpu/pictures/routines/pixels.h"

enum { VECTORS_AT_ONCE = 4 };

/* For `count` vectors of one pixel: its result, or with `dy` its terms of the weight's gradient. */
HR_ALWAYS_INLINE void depthwise_vectors(const hr_depthwise_row *row, hr_tap_list across, const float *factors,
                                        float *out, bool is_gradient, size_t count, size_t c, size_t left) {
    vec held[VECTORS_AT_ONCE];
    UNROLLED
    for (size_t v = 0; v < count; v++)
        held[v] = is_gradient ? load_some(factors + c + v * LANES, left) : (vec){0};
    for (const hr_tap *i = row->down.first; i < row->down.end; i++) {
        for (const hr_tap *j = across.first; j < across.end; j++) {
            const float *source = row->source + i->source + c + j->source;
            size_t tap = i->weight + c + j->weight;
            UNROLLED
            for (size_t v = 0; v < count; v++, source += LANES, tap += LANES) {
                vec x = load_some(source, left);
                if (is_gradient)
                    store_some(out + tap, madd(x, held[v], load_some(out + tap, left)), left);
                else
                    held[v] = madd(x, load_some(factors + tap, left), held[v]);
            }
        }
    }
    if (is_gradient) return;
    UNROLLED
    for (size_t v = 0; v < count; v++) store_some(out + c + v * LANES, held[v], left);
}

HR_ALWAYS_INLINE void depthwise_pixel(const hr_depthwise_row *row, size_t column, const float *factors,
                                      float *out, bool is_gradient) {
    hr_tap_list across = row->across[column];
    size_t c = 0, channels = row->channels;
    for (; c + VECTORS_AT_ONCE * LANES <= channels; c += VECTORS_AT_ONCE * LANES)
        depthwise_vectors(row, across, factors, out, is_gradient, VECTORS_AT_ONCE, c, LANES);
    for (; c + PANEL <= channels; c += PANEL)
        depthwise_vectors(row, across, factors, out, is_gradient, 2, c, LANES);
    for (; c < channels; c += LANES)
        depthwise_vectors(row, across, factors, out, is_gradient, 1, c, channels - c);
}

static inline void depthwise(const hr_depthwise_row *row, const float *weights, float *out) {
    const hr_depthwise_row copy = *row;
    for (size_t column = 0; column < copy.columns; column++)
        depthwise_pixel(&copy, column, weights, out + column * copy.channels, false);
}

static inline void depthwise_weight_grad(const hr_depthwise_row *row, const float *dy, float *sums) {
    const hr_depthwise_row copy = *row;
    for (size_t column = 0; column < copy.columns; column++)
        depthwise_pixel(&copy, column, dy + column * copy.channels, sums, true);
}

typedef uint8_t byte_vec __attribute__((vector_size(LANES)));

HR_ALWAYS_INLINE void store_taps(uint8_t *to, int_vec taps, size_t count) {
#if HR_VECTOR_FLOATS == 8
    __m128i words =
        _mm_packus_epi32(_mm256_castsi256_si128((__m256i)taps), _mm256_extracti128_si256((__m256i)taps, 1));
    __m128i bytes = _mm_packus_epi16(words, words);
#else
    byte_vec bytes = __builtin_convertvector(taps, byte_vec);
#endif
    memcpy(to, &bytes, count);
}

HR_ALWAYS_INLINE int_vec load_taps(const uint8_t *from, size_t count) {
#if HR_VECTOR_FLOATS == 8
    int64_t bytes = 0;
    memcpy(&bytes, from, count);
    return (int_vec)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes));
#else
    byte_vec bytes = {0};
    memcpy(&bytes, from, count);
    return __builtin_convertvector(bytes, int_vec);
#endif
}

HR_ALWAYS_INLINE void pool_vector(const hr_pool_patch *p, const float *x, float *y, uint8_t *taps, size_t c,
                                  size_t left) {
    vec best = load_some(x + c, left);
    int_vec best_tap = (int_vec){0} + p->first_tap, row_tap = best_tap;
    for (int i = 0; i < p->rows; i++, row_tap += p->width) {
        int_vec tap = row_tap;
        for (int j = 0; j < p->columns; j++, tap += 1) {
            vec value = load_some(x + i * p->row_step + j * p->channels + c, left);
            int_vec wins = (value > best) | (value != value); /* NOLINT(misc-redundant-expression) */
            best = choose(wins, value, best);
            best_tap = choose_ints(wins, tap, best_tap);
        }
    }
    store_some(y + c, best, left);
    store_taps(taps + c, best_tap, left);
}

static inline void max_pool(const hr_pool_patch *patch, const float *x, float *y, uint8_t *taps) {
    const hr_pool_patch copy = *patch;
    EACH_VECTOR(copy.channels, pool_vector, &copy, x, y, taps);
}

HR_ALWAYS_INLINE void unpool_vector(const hr_pool_patch *p, const float *dy, const uint8_t *taps, float *dx,
                                    size_t c, size_t left) {
    vec gradient = load_some(dy + c, left);
    int_vec row_distance = load_taps(taps + c, left) - p->first_tap;
    for (int i = 0; i < p->rows; i++, row_distance -= p->width) {
        int_vec distance = row_distance;
        for (int j = 0; j < p->columns; j++, distance -= 1)
            add_to(dx + i * p->row_step + j * p->channels + c, zero_where(distance != 0, gradient), left);
    }
}

static inline void max_pool_grad(const hr_pool_patch *patch, const float *dy, const uint8_t *taps,
                                 float *dx) {
    const hr_pool_patch copy = *patch;
    EACH_VECTOR(copy.channels, unpool_vector, &copy, dy, taps, dx);
}

#endif
