/* The kernels for sound. Most work on eight frames at once, one in each lane of a vector, so no sum crosses
 * lanes and every instruction set gives the bits of the plain build of audio_portable.h. */
#ifndef HR_TRANSFORMS_KERNELS_AUDIO_KERNELS_H
#define HR_TRANSFORMS_KERNELS_AUDIO_KERNELS_H

#include "transforms/kernels/fft_plan.h"

enum { HR_FRAME_LANES = 8 };

/* One number of each of eight frames. It may lie wherever floats do. */
typedef float hr_frame_lanes
    __attribute__((vector_size(HR_FRAME_LANES * sizeof(float)), aligned(4), may_alias));

/* A matrix whose rows are zero outside one run of columns each. */
typedef struct {
    size_t first, count;
    const float *weights;
} hr_band;

typedef struct {
    const hr_band *bands;
    size_t count;
} hr_filter_bank;

/* Output j * up + i is the product of the `taps` weights of phase i with the input from
 * j * down + starts[i] on. */
typedef struct {
    size_t up, down;
    size_t taps; /* a multiple of HR_FRAME_LANES */
    const uint32_t *starts;
    const float *weights;
} hr_polyphase_filter;

/* Each value becomes scale * ln(max(value + add, least)) + shift. */
typedef struct {
    float add;
    float least; /* at least FLT_MIN */
    float scale, shift;
} hr_log_curve;

typedef struct {
    /* Lane f of out[i] is frames[f][i] * window[i]. */
    void (*gather)(hr_frame_lanes *out, const float *const frames[HR_FRAME_LANES], const float *window,
                   size_t length);

    /* `frames` begins with the plan's length of samples, has room for twice its points, and is used up.
     * `bins` has the same room and 2 more, and gets each bin's squared magnitude, or its two parts. */
    void (*power_spectrum)(const hr_fft_plan *plan, hr_frame_lanes *frames, hr_frame_lanes *bins);
    void (*complex_spectrum)(const hr_fft_plan *plan, hr_frame_lanes *frames, hr_frame_lanes *bins);

    /* Multiplies the bank by eight columns. Strides are between rows, in floats. */
    void (*filter)(const hr_filter_bank *bank, const float *in, size_t in_stride, float *out,
                   size_t out_stride);

    void (*resample)(const hr_polyphase_filter *filter, const float *in, float *out, size_t count);

    /* `out` may be `in`. NaN and infinity stay as they are. */
    void (*log)(hr_log_curve curve, const float *in, float *out, size_t count);

    /* Raises what lies more than `range` below the largest value. */
    void (*limit_range)(float *values, size_t count, float range);
} hr_audio_kernels;

void hr_audio_kernels_init(hr_audio_kernels *kernels, unsigned cpu_flags);
void hr_audio_kernels_use_avx2(hr_audio_kernels *kernels);

#endif
