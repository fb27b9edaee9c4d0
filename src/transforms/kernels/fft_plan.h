/* The tables for the Fourier transform of real frames of any one length. */
#ifndef HR_TRANSFORMS_KERNELS_FFT_PLAN_H
#define HR_TRANSFORMS_KERNELS_FFT_PLAN_H

#include "core/arena.h"

enum { HR_LONGEST_FFT = 1 << 16, HR_MOST_FFT_PASSES = 16 };

typedef struct {
    float re, im;
} hr_complex;

/* A frame of even length is transformed as half as many complex points, each made of two samples. */
typedef struct {
    size_t length, points;
    size_t radices[HR_MOST_FFT_PASSES], pass_count;
    const hr_complex *roots;       /* exp(-2 pi i k / points), for k below `points` */
    const hr_complex *frame_roots; /* exp(-2 pi i k / length), for k up to half of `points` */
    const uint32_t *places;        /* where the passes leave each frequency */
} hr_fft_plan;

/* Returns false when memory is short. */
bool hr_fft_plan_init(hr_fft_plan *plan, size_t length, hr_arena *arena);

static inline size_t hr_fft_bins(const hr_fft_plan *plan) {
    return plan->length / 2 + 1;
}

#endif
