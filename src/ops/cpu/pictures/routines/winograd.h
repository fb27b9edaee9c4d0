/* The transforms of Winograd's F(4x4, 3x3): y = A' [(G w G') . (B' x B)] A, after Lavin and Gray. The
 * polynomials are evaluated at 0, +-NEAR, +-FAR and infinity, which rounds less than the usual 1 and 2.
 * The weight's gradient is G' [(A dy A') . (B' x B)] G. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_WINOGRAD_H
#define HR_OPS_CPU_PICTURES_ROUTINES_WINOGRAD_H

#include "ops/cpu/pictures/routines/pixels.h"

#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

/* One over the product of a place's distances from the other places. */
#define AT_ZERO (1 / (NEAR2 * FAR2))
#define AT_NEAR (1 / (2 * NEAR2 * (NEAR2 - FAR2)))
#define AT_FAR (1 / (2 * FAR2 * (FAR2 - NEAR2)))

HR_ALWAYS_INLINE vec add_times(vec sum, float factor, vec term) {
    return madd(splat(factor), term, sum);
}

/* B' */
HR_ALWAYS_INLINE void spread_patch(const vec *d, vec *out) {
    vec near_even = add_times(d[4], -FAR2, d[2]), near_odd = add_times(d[3], -FAR2, d[1]);
    vec far_even = add_times(d[4], -NEAR2, d[2]), far_odd = add_times(d[3], -NEAR2, d[1]);
    out[0] = add_times(add_times(d[4], -(NEAR2 + FAR2), d[2]), NEAR2 * FAR2, d[0]);
    out[1] = add_times(near_even, NEAR, near_odd);
    out[2] = add_times(near_even, -NEAR, near_odd);
    out[3] = add_times(far_even, FAR, far_odd);
    out[4] = add_times(far_even, -FAR, far_odd);
    out[5] = add_times(add_times(d[5], -(NEAR2 + FAR2), d[3]), NEAR2 * FAR2, d[1]);
}

/* A */
HR_ALWAYS_INLINE void spread_tile(const vec *d, vec *out) {
    vec near_even = add_times(d[0], NEAR2, d[2]), near_odd = add_times(d[1], NEAR2, d[3]);
    vec far_even = add_times(d[0], FAR2, d[2]), far_odd = add_times(d[1], FAR2, d[3]);
    out[0] = d[0];
    out[1] = add_times(near_even, NEAR, near_odd);
    out[2] = add_times(near_even, -NEAR, near_odd);
    out[3] = add_times(far_even, FAR, far_odd);
    out[4] = add_times(far_even, -FAR, far_odd);
    out[5] = d[3];
}

/* A' */
HR_ALWAYS_INLINE void collect_tile(const vec *m, vec *out) {
    vec near_even = m[1] + m[2], near_odd = m[1] - m[2], far_even = m[3] + m[4], far_odd = m[3] - m[4];
    out[0] = m[0] + near_even + far_even;
    out[1] = add_times(near_odd * NEAR, FAR, far_odd);
    out[2] = add_times(near_even * NEAR2, FAR2, far_even);
    out[3] = add_times(add_times(m[5], NEAR2 * NEAR, near_odd), FAR2 * FAR, far_odd);
}

/* G */
HR_ALWAYS_INLINE void spread_taps(const vec *w, vec *out) {
    vec near_even = add_times(w[0], NEAR2, w[2]) * AT_NEAR, far_even = add_times(w[0], FAR2, w[2]) * AT_FAR;
    out[0] = w[0] * AT_ZERO;
    out[1] = add_times(near_even, NEAR * AT_NEAR, w[1]);
    out[2] = add_times(near_even, -NEAR * AT_NEAR, w[1]);
    out[3] = add_times(far_even, FAR * AT_FAR, w[1]);
    out[4] = add_times(far_even, -FAR * AT_FAR, w[1]);
    out[5] = w[2];
}

/* G' */
HR_ALWAYS_INLINE void collect_taps(const vec *m, vec *out) {
    vec near_even = (m[1] + m[2]) * AT_NEAR, far_even = (m[3] + m[4]) * AT_FAR;
    out[0] = add_times(near_even + far_even, AT_ZERO, m[0]);
    out[1] = add_times((m[1] - m[2]) * (NEAR * AT_NEAR), FAR * AT_FAR, m[3] - m[4]);
    out[2] = add_times(add_times(m[5], NEAR2, near_even), FAR2, far_even);
}

typedef void (*line_fn)(const vec *in, vec *out);

/* A square between its two transforms: by column, and then by row. */
typedef vec half_done[HR_PATCH_SIDE][HR_PATCH_SIDE];

HR_ALWAYS_INLINE void transform_column(half_done square, int rows, int column, line_fn transform, vec *out) {
    vec line[HR_PATCH_SIDE];
    UNROLLED
    for (int i = 0; i < rows; i++) line[i] = square[i][column];
    transform(line, out);
}

HR_ALWAYS_INLINE void store_points(half_done square, int rows, line_fn spread, float *points, size_t step) {
    for (int j = 0; j < HR_PATCH_SIDE; j++, points += step) {
        vec line[HR_PATCH_SIDE];
        transform_column(square, rows, j, spread, line);
        UNROLLED
        for (int i = 0; i < HR_PATCH_SIDE; i++) store(points + i * HR_PATCH_SIDE * step, line[i]);
    }
}

HR_ALWAYS_INLINE void load_points(const float *points, size_t step, line_fn collect, half_done square) {
    for (int i = 0; i < HR_PATCH_SIDE; i++, points += HR_PATCH_SIDE * step) {
        vec line[HR_PATCH_SIDE];
        UNROLLED
        for (int j = 0; j < HR_PATCH_SIDE; j++) line[j] = load(points + j * step);
        collect(line, square[i]);
    }
}

HR_ALWAYS_INLINE float *points_at(hr_points points, size_t channel) {
    return points.data + channel / PANEL * points.panel_step + channel % PANEL;
}

HR_ALWAYS_INLINE void spread_vector(const float *pictures, const hr_finish *finish, const hr_tile *t,
                                    int side, line_fn spread, hr_points points, size_t c, size_t left) {
    half_done square;
    vector_norm norm = norm_at(finish, t->first_channel + c, left);
    ptrdiff_t row = t->corner + (ptrdiff_t)(t->first_channel + c);
    for (int i = 0; i < side; i++, row += (ptrdiff_t)t->row_step) {
        vec line[HR_PATCH_SIDE];
        bool is_inside = i >= t->top && i < t->bottom;
        if (is_inside && t->left == 0 && t->right == side) {
            UNROLLED
            for (int j = 0; j < side; j++)
                line[j] = load_normalized(pictures + row + j * t->pixel_step, norm, left);
        } else {
            UNROLLED
            for (int j = 0; j < side; j++) {
                ptrdiff_t at = row + j * (ptrdiff_t)t->pixel_step;
                line[j] = is_inside && j >= t->left && j < t->right
                              ? load_normalized(pictures + at, norm, left)
                              : (vec){0};
            }
        }
        spread(line, square[i]);
    }
    store_points(square, side, spread, points_at(points, c), points.point_step);
}

HR_ALWAYS_INLINE void spread_square(const float *pictures, const hr_finish *norm, hr_tile t, int side,
                                    line_fn spread, hr_points points) {
    EACH_VECTOR(t.channels, spread_vector, pictures, norm, &t, side, spread, points);
    size_t written = HR_ROUND_UP(t.channels, LANES);
    for (size_t p = 0; written % PANEL != 0 && p < HR_POINTS; p++)
        store(points_at(points, written) + p * points.point_step, (vec){0});
}

static inline void patch_to_points(const float *x, const hr_finish *norm, const hr_tile *patch,
                                   hr_points points) {
    const hr_finish copy = *norm;
    if (copy.scale)
        spread_square(x, &copy, *patch, HR_PATCH_SIDE, spread_patch, points);
    else
        spread_square(x, NULL, *patch, HR_PATCH_SIDE, spread_patch, points);
}

static inline void tile_to_points(const float *dy, const hr_tile *tile, hr_points points) {
    spread_square(dy, NULL, *tile, HR_TILE_SIDE, spread_tile, points);
}

HR_ALWAYS_INLINE void collect_vector(hr_points points, const hr_finish *finish, float *y, const hr_tile *t,
                                     size_t c, size_t left) {
    half_done square;
    load_points(points_at(points, c), points.point_step, collect_tile, square);
    size_t channel = t->first_channel + c;
    for (int j = 0; j < HR_TILE_SIDE && j < t->right; j++) {
        vec line[HR_TILE_SIDE];
        transform_column(square, HR_PATCH_SIDE, j, collect_tile, line);
        UNROLLED
        for (int i = 0; i < HR_TILE_SIDE; i++) {
            if (i >= t->bottom) break;
            size_t pixel = (size_t)t->corner + i * t->row_step + j * t->pixel_step;
            store_some(y + pixel + channel,
                       finish ? finished(finish, line[i], pixel, channel, left) : line[i], left);
        }
    }
}

static inline void points_to_tile(hr_points points, const hr_finish *finish, float *y, const hr_tile *tile) {
    const hr_tile copy = *tile;
    if (finish)
        EACH_VECTOR(copy.channels, collect_vector, points, finish, y, &copy);
    else
        EACH_VECTOR(copy.channels, collect_vector, points, NULL, y, &copy);
}

HR_ALWAYS_INLINE float *tap_at(hr_panel_taps taps, int tap, size_t index) {
    return taps.data + tap * taps.tap_step + index / PANEL * taps.channel_step + index % PANEL;
}

static inline void taps_to_points(hr_panel_taps taps, float *points, size_t point_step) {
    for (size_t c = 0; c < taps.channels * PANEL; c += LANES) {
        half_done square;
        for (int i = 0; i < 3; i++) {
            vec line[3];
            for (int j = 0; j < 3; j++) line[j] = load(tap_at(taps, 3 * i + j, c));
            spread_taps(line, square[i]);
        }
        store_points(square, 3, spread_taps, points + c, point_step);
    }
}

static inline void points_to_taps(const float *points, size_t point_step, hr_panel_taps taps) {
    for (size_t c = 0; c < taps.channels * PANEL; c += LANES) {
        half_done square;
        load_points(points + c, point_step, collect_taps, square);
        for (int j = 0; j < 3; j++) {
            vec line[3];
            transform_column(square, HR_PATCH_SIDE, j, collect_taps, line);
            for (int i = 0; i < 3; i++) store(tap_at(taps, 3 * i + j, c), line[i]);
        }
    }
}

#endif
