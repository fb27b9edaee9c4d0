/* What the vector pixel kernels share: choosing, for each call, the copy of an inner loop that was compiled
 * for a constant. Each instruction set's file includes this and defines the two inner loops. */
#ifndef HR_TRANSFORMS_KERNELS_PIXEL_VECTOR_H
#define HR_TRANSFORMS_KERNELS_PIXEL_VECTOR_H

#include "core/bytes.h"
#include "transforms/kernels/pixel_kernels.h"

HR_ALWAYS_INLINE void filter_down(int16_t *restrict line, const uint8_t *source, size_t stride, int width,
                                  const int16_t *restrict weights, int pairs);
HR_ALWAYS_INLINE void affine_as(void *out, const uint8_t *in, size_t count, const hr_affine *affine,
                                hr_dtype dtype);

/* The lines past the last row keep what they held: no row's result depends on another line. */
static void filter_rows_down(int16_t *lines, int width, const hr_strip *strip, int first_row, int rows) {
    const hr_filter *filter = strip->vertical;
    size_t stride = strip->source_stride;
    for (size_t y = (size_t)first_row; y < (size_t)first_row + rows; y++, lines += width) {
        const uint8_t *source = strip->source + filter->first[y] * stride;
        const int16_t *weights = filter->weights + y * filter->taps;
        int pairs = filter->taps / 2;
        while (pairs > 1 && hr_load_u32le(weights + 2 * (pairs - 1)) == 0) pairs--;
        switch (pairs) { /* a constant count keeps the weights in registers */
        case 1: filter_down(lines, source, stride, width, weights, 1); break;
        case 2: filter_down(lines, source, stride, width, weights, 2); break;
        case 3: filter_down(lines, source, stride, width, weights, 3); break;
        default: filter_down(lines, source, stride, width, weights, pairs); break;
        }
    }
}

static void affine(void *out, const uint8_t *in, size_t count, const hr_affine *coefficients) {
    if (coefficients->dtype == HR_F32)
        affine_as(out, in, count, coefficients, HR_F32);
    else if (coefficients->dtype == HR_F16)
        affine_as(out, in, count, coefficients, HR_F16);
    else
        affine_as(out, in, count, coefficients, HR_BF16);
}

#endif
