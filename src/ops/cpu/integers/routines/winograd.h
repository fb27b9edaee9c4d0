/* Winograd's F(4x4, 3x3) in whole numbers, at 0, +-1, +-2 and infinity. G is taken 24 times, to lose its
 * fractions. A patch's points then stay within 100 * 255 and a filter's within 144 * 128, which int16 holds.
 * Their sums may wrap, and give 576 = 9 * 64 times the result modulo 2^32, where 9 has an inverse. */
#ifndef HR_OPS_CPU_INTEGERS_ROUTINES_WINOGRAD_H
#define HR_OPS_CPU_INTEGERS_ROUTINES_WINOGRAD_H

#include "ops/cpu/integers/routines/product.h"

/* B' */
HR_ALWAYS_INLINE void spread_patch(const short_vec *d, short_vec *out) {
    short_vec near_even = d[4] - d[2] * 4, near_odd = d[3] - d[1] * 4;
    short_vec far_even = d[4] - d[2], far_odd = d[3] - d[1];
    out[0] = far_even + (d[0] - d[2]) * 4;
    out[1] = near_even + near_odd;
    out[2] = near_even - near_odd;
    out[3] = far_even + far_odd * 2;
    out[4] = far_even - far_odd * 2;
    out[5] = d[5] - d[3] - far_odd * 4;
}

/* 24 G, but for a factor of 4 in the last row, which would not fit and is left to collect_tile(). */
HR_ALWAYS_INLINE void spread_taps(const short_vec *w, short_vec *out) {
    short_vec twice = w[1] * 2, last = w[2] * 4, near_even = w[0] * -4 - last, far_even = w[0] + last;
    out[0] = w[0] * 6;
    out[1] = near_even - twice * 2;
    out[2] = near_even + twice * 2;
    out[3] = far_even + twice;
    out[4] = far_even - twice;
    out[5] = w[2] * 6;
}

/* A' */
HR_ALWAYS_INLINE void collect_tile(const sum_vec *m, sum_vec *out) {
    sum_vec near_even = m[1] + m[2], near_odd = m[1] - m[2];
    sum_vec far_even = m[3] + m[4], far_odd = (m[3] - m[4]) * 2;
    out[0] = m[0] + near_even + far_even;
    out[1] = near_odd + far_odd;
    out[2] = near_even + far_even * 4;
    out[3] = near_odd + (far_odd + m[5]) * 4;
}

typedef void (*spread_fn)(const short_vec *in, short_vec *out);

/* `square` has been spread along its rows. */
HR_ALWAYS_INLINE void store_points(short_vec (*square)[HR_PATCH_SIDE], int rows, spread_fn spread,
                                   int16_t *points, size_t step) {
    for (int j = 0; j < HR_PATCH_SIDE; j++, points += step) {
        short_vec column[HR_PATCH_SIDE], line[HR_PATCH_SIDE];
        UNROLLED
        for (int i = 0; i < rows; i++) column[i] = square[i][j];
        spread(column, line);
        UNROLLED
        for (size_t i = 0; i < HR_PATCH_SIDE; i++) store_shorts(points + i * HR_PATCH_SIDE * step, line[i]);
    }
}

static void patch_to_points(const int16_t *patch, size_t row_step, size_t pixel_step, size_t panels,
                            int16_t *points, size_t point_step) {
    for (size_t c = 0; c < panels * PANEL; c += PANEL) {
        short_vec square[HR_PATCH_SIDE][HR_PATCH_SIDE];
        for (size_t i = 0; i < HR_PATCH_SIDE; i++) {
            short_vec line[HR_PATCH_SIDE];
            UNROLLED
            for (size_t j = 0; j < HR_PATCH_SIDE; j++)
                line[j] = load_shorts(patch + i * row_step + j * pixel_step + c);
            spread_patch(line, square[i]);
        }
        store_points(square, HR_PATCH_SIDE, spread_patch, points + c, point_step);
    }
}

static void taps_to_points(const int8_t *taps, size_t pairs, int16_t *points, size_t point_step) {
    for (size_t half = 0; half < 2 * pairs; half++) {
        const int8_t *from = taps + (half / 2 * 18 + half % 2) * PANEL;
        short_vec square[3][HR_PATCH_SIDE];
        UNROLLED
        for (size_t i = 0; i < 3; i++) {
            short_vec line[3];
            UNROLLED
            for (size_t j = 0; j < 3; j++) line[j] = load_widened(from + (3 * i + j) * 2 * PANEL);
            fetch_later(taps + (half * 9 + i * 3) * PANEL);
            spread_taps(line, square[i]);
        }
        store_points(square, 3, spread_taps, points + half * PANEL, point_step);
    }
}

typedef sum_vec tile_sums[HR_TILE_SIDE][HR_TILE_SIDE]; /* by column, and then by row */

HR_ALWAYS_INLINE void collect_vector(const uint32_t *points, size_t step, tile_sums out) {
    sum_vec square[HR_PATCH_SIDE][HR_TILE_SIDE], line[HR_PATCH_SIDE];
    for (int i = 0; i < HR_PATCH_SIDE; i++, points += HR_PATCH_SIDE * step) {
        UNROLLED
        for (size_t j = 0; j < HR_PATCH_SIDE; j++) line[j] = load_sums(points + j * step);
        collect_tile(line, square[i]);
    }
    for (int j = 0; j < HR_TILE_SIDE; j++) {
        UNROLLED
        for (int i = 0; i < HR_PATCH_SIDE; i++) line[i] = square[i][j];
        collect_tile(line, out[j]);
    }
}

HR_ALWAYS_INLINE sum_vec divided_by_576(sum_vec sums) {
    const uint32_t inverse_of_nine = 0x38E38E39;
    return (sum_vec)((int_vec)(sums * inverse_of_nine) >> 6);
}

HR_ALWAYS_INLINE void put_tile(const panel_result *r, bool usual, hr_tile t, tile_sums low, tile_sums high) {
    for (int i = 0; i < t.bottom; i++)
        for (int j = 0; j < t.right; j++)
            put_pixel(r, usual, (size_t)t.corner + i * t.row_step + j * t.pixel_step,
                      divided_by_576(low[j][i]), divided_by_576(high[j][i]));
}

static void points_to_tile(const uint32_t *points, size_t point_step, const hr_tile *tile,
                           const hr_integer_result *result) {
    tile_sums low, high;
    collect_vector(points, point_step, low);
    collect_vector(points + LANES, point_step, high);
    const panel_result r = panel_result_of(result);
    if (is_usual(&r))
        put_tile(&r, true, *tile, low, high);
    else
        put_tile(&r, false, *tile, low, high);
}

#endif
