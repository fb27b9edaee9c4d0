/* Windows that keep the channels apart: depthwise convolution and max pooling. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_WINDOWS_H
#define HR_OPS_CPU_PICTURES_ROUTINES_WINDOWS_H

#include "ops/cpu/pictures/routines/pixels.h"

/* Some vectors of some columns' channels. */
typedef struct {
    size_t columns, vectors, channel, left;
} patch_of_vectors;

HR_ALWAYS_INLINE void convolve_vectors(const hr_depthwise_row *row, hr_tap_list across, const float *weights,
                                       float *out, patch_of_vectors p) {
    vec sums[HR_COLUMNS_AT_ONCE][2] = {0};
    for (const hr_tap *i = row->down.first; i < row->down.end; i++) {
        for (const hr_tap *j = across.first; j < across.end; j++) {
            const float *x = row->source + p.channel + i->source + j->source;
            UNROLLED
            for (size_t v = 0; v < p.vectors; v++) {
                vec weight = load_some(weights + p.channel + i->weight + j->weight + v * LANES, p.left);
                UNROLLED
                for (size_t k = 0; k < p.columns; k++)
                    sums[k][v] =
                        madd(load_some(x + k * row->source_step + v * LANES, p.left), weight, sums[k][v]);
            }
        }
    }
    UNROLLED
    for (size_t k = 0; k < p.columns; k++)
        for (size_t v = 0; v < p.vectors; v++)
            store_some(out + k * row->result_step + p.channel + v * LANES, sums[k][v], p.left);
}

HR_ALWAYS_INLINE void correlate_vectors(const hr_depthwise_row *row, hr_tap_list across, const float *dy,
                                        float *sums, patch_of_vectors p) {
    vec held[HR_COLUMNS_AT_ONCE][2];
    UNROLLED
    for (size_t k = 0; k < p.columns; k++)
        for (size_t v = 0; v < p.vectors; v++)
            held[k][v] = load_some(dy + k * row->result_step + p.channel + v * LANES, p.left);
    for (const hr_tap *i = row->down.first; i < row->down.end; i++) {
        for (const hr_tap *j = across.first; j < across.end; j++) {
            const float *x = row->source + p.channel + i->source + j->source;
            float *tap = sums + p.channel + i->weight + j->weight;
            UNROLLED
            for (size_t v = 0; v < p.vectors; v++) {
                vec sum = load_some(tap + v * LANES, p.left);
                UNROLLED
                for (size_t k = 0; k < p.columns; k++)
                    sum = madd(load_some(x + k * row->source_step + v * LANES, p.left), held[k][v], sum);
                store_some(tap + v * LANES, sum, p.left);
            }
        }
    }
}

typedef void (*vectors_fn)(const hr_depthwise_row *row, hr_tap_list across, const float *in, float *out,
                           patch_of_vectors p);

HR_ALWAYS_INLINE void each_channel(const hr_depthwise_row *row, hr_tap_list across, size_t columns,
                                   const float *in, float *out, vectors_fn run) {
    size_t c = 0;
    for (; c + PANEL <= row->channels; c += PANEL) {
        fetch_ahead(row->ahead);
        run(row, across, in, out, (patch_of_vectors){columns, 2, c, LANES});
    }
    for (; c < row->channels; c += LANES)
        run(row, across, in, out, (patch_of_vectors){columns, 1, c, row->channels - c});
}

HR_ALWAYS_INLINE void run_group(const hr_depthwise_row *row, const hr_column_group *group, const float *in,
                                float *out, vectors_fn run) {
    if (group->count == 1)
        each_channel(row, group->taps, 1, in, out, run);
    else
        each_channel(row, group->taps, HR_COLUMNS_AT_ONCE, in, out, run);
}

static inline void depthwise(const hr_depthwise_row *row, const float *weights, float *out) {
    const hr_depthwise_row copy = *row;
    for (const hr_column_group *group = copy.groups; group < copy.groups + copy.group_count; group++)
        run_group(&copy, group, weights, out + group->column * copy.channels, convolve_vectors);
}

static inline void depthwise_weight_grad(const hr_depthwise_row *row, const float *dy, float *sums) {
    const hr_depthwise_row copy = *row;
    for (const hr_column_group *group = copy.groups; group < copy.groups + copy.group_count; group++)
        run_group(&copy, group, dy + group->column * copy.channels, sums, correlate_vectors);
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

HR_ALWAYS_INLINE void pool_vector(const hr_pool_patch *p, const float *x, const hr_finish *finish, float *y,
                                  uint8_t *taps, size_t c, size_t left) {
    vector_norm norm = norm_at(finish, c, left);
    vec best = load_normalized(x + c, norm, left);
    int_vec best_tap = (int_vec){0} + p->first_tap, row_tap = best_tap;
    for (int i = 0; i < p->rows; i++, row_tap += p->width) {
        int_vec tap = row_tap;
        for (int j = 0; j < p->columns; j++, tap += 1) {
            const float *at = x + i * p->row_step + j * p->channels + c;
            fetch_later(at);
            vec value = load_normalized(at, norm, left);
            int_vec wins = (value > best) | (value != value); /* NOLINT(misc-redundant-expression) */
            best = choose(wins, value, best);
            best_tap = choose_ints(wins, tap, best_tap);
        }
    }
    store_some(y + c, best, left);
    store_taps(taps + c, best_tap, left);
}

static inline void max_pool(const hr_pool_patch *patch, const float *x, const hr_finish *norm, float *y,
                            uint8_t *taps) {
    const hr_pool_patch copy = *patch;
    const hr_finish own_norm = *norm;
    if (own_norm.scale)
        EACH_VECTOR(copy.channels, pool_vector, &copy, x, &own_norm, y, taps);
    else
        EACH_VECTOR(copy.channels, pool_vector, &copy, x, NULL, y, taps);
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
