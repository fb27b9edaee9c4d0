/* The kernels that change the colours of 8-bit pixels, and blur them. The scalar ones in colour_kernels.c are
 * the definition; every other gives the same bits. An output may be one of the inputs, unless noted. */
#ifndef HR_TRANSFORMS_KERNELS_COLOUR_KERNELS_H
#define HR_TRANSFORMS_KERNELS_COLOUR_KERNELS_H

#include "core/common.h"

enum {
    HR_LEVELS = 256,
    HR_HUE_BITS = 13, /* a sixth of the colour circle is 1 << 13 */
    HR_MOST_BLEND_FACTOR = 1000000,
};

/* ITU-R 601's shares of red, green and blue in grey, times 1 << 16. */
enum { HR_RED_SHARE = 19595, HR_GREEN_SHARE = 38470, HR_BLUE_SHARE = 7471 };

/* from + factor * (to - from) + bias, each step rounded to float32; then truncated, and limited to a byte. */
typedef struct {
    float factor, bias;
} hr_blend;

typedef struct {
    uint8_t least, most;
} hr_level_range;

/* Output i is weights[0] * lines[0][i] plus, for each d, weights[d] * (lines[-d][i] + lines[d][i]). */
typedef struct {
    const float *const *lines; /* points at the middle one */
    const float *weights;
    int radius;
} hr_symmetric_filter;

typedef struct {
    void (*look_up)(uint8_t *out, const uint8_t *in, size_t count, const uint8_t table[HR_LEVELS]);
    void (*blend)(uint8_t *out, const uint8_t *from, const uint8_t *to, size_t count, hr_blend blend);
    void (*grey)(uint8_t *out, uint8_t *const rgb[3], size_t count);
    uint64_t (*sum)(const uint8_t *in, size_t count);

    /* `range`, widened to hold the input. */
    hr_level_range (*extremes)(const uint8_t *in, size_t count, hr_level_range range);

    /* `turn` is at most 6 << HR_HUE_BITS. */
    void (*turn_hue)(uint8_t *const rgb[3], size_t count, unsigned turn);

    /* The rounded mean of 3 x 3 values around each, with the middle one counted five times. Neighbours lie
     * `step` and `stride` away. Not in place. */
    void (*smooth)(uint8_t *out, const uint8_t *in, size_t count, size_t step, size_t stride);

    /* Outputs [first, end). Not in place. */
    void (*convolve)(float *out, const hr_symmetric_filter *filter, size_t first, size_t end);
    void (*to_floats)(float *out, const uint8_t *in, size_t count);

    /* Rounds values from 0 to 255. */
    void (*to_bytes)(uint8_t *out, const float *in, size_t count);
} hr_colour_kernels;

/* The others use these for what is left after their last whole vector. */
extern const hr_colour_kernels hr_scalar_colour_kernels;

void hr_colour_kernels_init(hr_colour_kernels *kernels, unsigned cpu_flags);
void hr_colour_kernels_use_avx2(hr_colour_kernels *kernels);

#endif
