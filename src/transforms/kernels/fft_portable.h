/* A mixed-radix Fourier transform of eight real frames, by decimation in frequency. It works in place and
 * leaves the points out of order, so that eight frames of a usual length stay in the first-level cache.
 * Each instruction set's file compiles it anew. */
#ifndef HR_TRANSFORMS_KERNELS_FFT_PORTABLE_H
#define HR_TRANSFORMS_KERNELS_FFT_PORTABLE_H

#include "transforms/kernels/audio_kernels.h"

enum { LARGEST_UNROLLED_RADIX = 7 };

/* The lanes that one register holds: compilers make slow code for a wider vector. Lanes never meet, so
 * taking them a part at a time changes no result. */
#if defined(__AVX__)
enum { PART_LANES = 8 };
#else
enum { PART_LANES = 4 };
#endif
typedef float part __attribute__((vector_size(PART_LANES * sizeof(float)), aligned(4), may_alias));

HR_ALWAYS_INLINE part load_part(const float *from) {
    return *(const part *)from;
}

HR_ALWAYS_INLINE void store_part(float *to, part value) {
    *(part *)to = value;
}

typedef struct __attribute__((may_alias)) {
    part re, im;
} point;

/* `lanes` is the part's first lane, in an array of hr_frame_lanes that alternate between re and im. */
HR_ALWAYS_INLINE point load_point(const float *lanes, size_t i) {
    return (point){load_part(lanes + 2 * i * HR_FRAME_LANES),
                   load_part(lanes + (2 * i + 1) * HR_FRAME_LANES)};
}

HR_ALWAYS_INLINE void store_point(float *lanes, size_t i, point value) {
    store_part(lanes + 2 * i * HR_FRAME_LANES, value.re);
    store_part(lanes + (2 * i + 1) * HR_FRAME_LANES, value.im);
}

HR_ALWAYS_INLINE point plus(point a, point b) {
    return (point){a.re + b.re, a.im + b.im};
}

HR_ALWAYS_INLINE point minus(point a, point b) {
    return (point){a.re - b.re, a.im - b.im};
}

/* a + ib */
HR_ALWAYS_INLINE point plus_i(point a, point b) {
    return (point){a.re - b.im, a.im + b.re};
}

/* a - ib */
HR_ALWAYS_INLINE point minus_i(point a, point b) {
    return (point){a.re + b.im, a.im - b.re};
}

HR_ALWAYS_INLINE point scaled(point a, float factor) {
    return (point){a.re * factor, a.im * factor};
}

HR_ALWAYS_INLINE point turned(point a, hr_complex root) {
    return (point){a.re * root.re - a.im * root.im, a.re * root.im + a.im * root.re};
}

/* The points of one small transform. Its result k is turned by roots[k * turn]. */
typedef struct {
    float *lanes;
    size_t first, gap;
    const hr_complex *roots;
    size_t turn;
} butterfly;

HR_ALWAYS_INLINE point take(butterfly at, size_t k) {
    return load_point(at.lanes, at.first + k * at.gap);
}

HR_ALWAYS_INLINE void put(butterfly at, size_t k, point value) {
    if (k > 0 && at.turn > 0) value = turned(value, at.roots[k * at.turn]);
    store_point(at.lanes, at.first + k * at.gap, value);
}

HR_ALWAYS_INLINE void butterfly_of_2(butterfly at) {
    point a = take(at, 0), b = take(at, 1);
    put(at, 0, plus(a, b));
    put(at, 1, minus(a, b));
}

HR_ALWAYS_INLINE void butterfly_of_4(butterfly at) {
    point even_sum = plus(take(at, 0), take(at, 2)), even_difference = minus(take(at, 0), take(at, 2));
    point odd_sum = plus(take(at, 1), take(at, 3)), odd_difference = minus(take(at, 1), take(at, 3));
    put(at, 0, plus(even_sum, odd_sum));
    put(at, 1, minus_i(even_difference, odd_difference));
    put(at, 2, minus(even_sum, odd_sum));
    put(at, 3, plus_i(even_difference, odd_difference));
}

/* Points q and radix - q meet the same cosines and opposite sines, so they are taken in `pairs`: their sum
 * at q, and their difference at radix - q. The radix's own roots lie `root_gap` apart. */
HR_ALWAYS_INLINE void odd_butterfly(butterfly at, size_t radix, size_t root_gap, point *pairs) {
    point first = take(at, 0), total = first;
    for (size_t q = 1; q <= radix / 2; q++) {
        pairs[q] = plus(take(at, q), take(at, radix - q));
        pairs[radix - q] = minus(take(at, q), take(at, radix - q));
        total = plus(total, pairs[q]);
    }
    put(at, 0, total);
#pragma GCC unroll 3
    for (size_t k = 1; k <= radix / 2; k++) {
        point cosines = plus(first, scaled(pairs[1], at.roots[k * root_gap].re));
        point sines = scaled(pairs[radix - 1], at.roots[k * root_gap].im);
        for (size_t q = 2, angle = k; q <= radix / 2; q++) {
            angle = angle + k < radix ? angle + k : angle + k - radix;
            cosines = plus(cosines, scaled(pairs[q], at.roots[angle * root_gap].re));
            sines = plus(sines, scaled(pairs[radix - q], at.roots[angle * root_gap].im));
        }
        put(at, k, plus_i(cosines, sines));
        put(at, radix - k, minus_i(cosines, sines));
    }
}

HR_ALWAYS_INLINE void any_butterfly(butterfly at, size_t radix, size_t root_gap, point *spare) {
    point pairs[LARGEST_UNROLLED_RADIX];
    if (radix == 2)
        butterfly_of_2(at);
    else if (radix == 4)
        butterfly_of_4(at);
    else
        odd_butterfly(at, radix, root_gap, radix <= LARGEST_UNROLLED_RADIX ? pairs : spare);
}

/* Splits each of `blocks` transforms into `radix` shorter ones. */
HR_ALWAYS_INLINE void run_pass(const hr_fft_plan *plan, float *lanes, size_t blocks, size_t radix,
                               point *spare) {
    const hr_complex *roots = plan->roots;
    size_t root_gap = plan->points / radix, gap = root_gap / blocks;
    for (size_t block = 0; block < blocks; block++)
        for (size_t j = 0; j < gap; j++)
            any_butterfly((butterfly){lanes, block * gap * radix + j, gap, roots, j * blocks}, radix,
                          root_gap, spare);
}

static void transform_points(const hr_fft_plan *plan, float *lanes, point *spare) {
    size_t blocks = 1;
    for (size_t pass = 0; pass < plan->pass_count; pass++) {
        size_t radix = plan->radices[pass];
        switch (radix) { /* a constant radix unrolls its butterfly */
        case 2: run_pass(plan, lanes, blocks, 2, spare); break;
        case 3: run_pass(plan, lanes, blocks, 3, spare); break;
        case 4: run_pass(plan, lanes, blocks, 4, spare); break;
        case 5: run_pass(plan, lanes, blocks, 5, spare); break;
        case 7: run_pass(plan, lanes, blocks, 7, spare); break;
        default: run_pass(plan, lanes, blocks, radix, spare);
        }
        blocks *= radix;
    }
}

HR_ALWAYS_INLINE void put_bin(float *bins, size_t k, point value, bool as_power) {
    if (as_power)
        store_part(bins + k * HR_FRAME_LANES, value.re * value.re + value.im * value.im);
    else
        store_point(bins, k, value);
}

HR_ALWAYS_INLINE void bins_of_odd_length(const hr_fft_plan *plan, const float *lanes, float *bins,
                                         bool as_power) {
    for (size_t k = 0; k < hr_fft_bins(plan); k++)
        put_bin(bins, k, load_point(lanes, plan->places[k]), as_power);
}

/* Points k and count - k together give the spectra of the even and of the odd samples, and so two bins. */
HR_ALWAYS_INLINE void bins_of_even_length(const hr_fft_plan *plan, const float *lanes, float *bins,
                                          bool as_power) {
    const uint32_t *places = plan->places;
    const hr_complex *roots = plan->frame_roots;
    size_t count = plan->points;
    point first = load_point(lanes, 0);
    put_bin(bins, 0, (point){.re = first.re + first.im}, as_power);
    put_bin(bins, count, (point){.re = first.re - first.im}, as_power);
    for (size_t k = 1; k <= count / 2; k++) {
        point low = load_point(lanes, places[k]), high = load_point(lanes, places[count - k]);
        point even = scaled((point){low.re + high.re, low.im - high.im}, 0.5f);
        point odd = turned(scaled((point){low.im + high.im, high.re - low.re}, 0.5f), roots[k]);
        put_bin(bins, k, plus(even, odd), as_power);
        put_bin(bins, count - k, (point){even.re - odd.re, odd.im - even.im}, as_power);
    }
}

HR_ALWAYS_INLINE void spectrum(const hr_fft_plan *plan, float *frames, float *bins, bool as_power) {
    bool is_odd = plan->length % 2;
    for (float *lanes = frames; lanes < frames + HR_FRAME_LANES; lanes += PART_LANES) {
        for (size_t i = plan->length; is_odd && i-- > 0;)
            store_point(lanes, i, (point){.re = load_part(lanes + i * HR_FRAME_LANES)});
        transform_points(plan, lanes, (point *)bins);
    }
    for (size_t lane = 0; lane < HR_FRAME_LANES; lane += PART_LANES) {
        if (is_odd)
            bins_of_odd_length(plan, frames + lane, bins + lane, as_power);
        else
            bins_of_even_length(plan, frames + lane, bins + lane, as_power);
    }
}

static void power_spectrum(const hr_fft_plan *plan, hr_frame_lanes *frames, hr_frame_lanes *bins) {
    spectrum(plan, (float *)frames, (float *)bins, true);
}

static void complex_spectrum(const hr_fft_plan *plan, hr_frame_lanes *frames, hr_frame_lanes *bins) {
    spectrum(plan, (float *)frames, (float *)bins, false);
}

#endif
