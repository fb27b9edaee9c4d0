/* The inner loops of the kernels on 8-bit numbers. One source, under routines/, is built for each instruction
 * set. Factors are widened to 16 bits and multiplied in pairs into 32. That is exact, which AVX2's product of
 * bytes is not, for it saturates; it is as fast there; and it leaves room for Winograd's transforms. */
#ifndef HR_OPS_CPU_INTEGERS_ROUTINES_H
#define HR_OPS_CPU_INTEGERS_ROUTINES_H

#include "ops/cpu/integers/bytes.h"
#include "ops/cpu/pictures/routines.h"

/* out[row][column] (+)= the sum over runs and k of a[row_starts[row] + run_starts[run] + k] *
 * b[run][k][column] A row of `out` is a panel, and `b` is laid out as [run][k / 2][column][k % 2]. Sums wrap.
 */
typedef struct {
    const int16_t *a, *b;
    uint32_t *out;
    const size_t *row_starts, *run_starts;
    size_t rows, runs, pairs; /* `pairs` of each run */
    bool adds;
    size_t count, a_step, b_step, out_step; /* several products of one shape, and the steps between them */
} hr_integer_product;

/* Where the sums of one panel of filters go. */
typedef struct {
    const float *scale, *shift;
    void *out;
    size_t pixel_step, filters; /* `filters` is at most a panel */
    hr_rounding rounding;
} hr_integer_result;

typedef struct {
    size_t panel;
    void (*widen)(hr_bytes in, int16_t *out, size_t count);
    void (*multiply)(const hr_integer_product *product);
    /* As multiply(), but column c has only a[... + c] * b[run][c]. It is one product, and does not add. */
    void (*depthwise)(const hr_integer_product *product);
    void (*requantize)(const uint32_t *sums, size_t pixels, const hr_integer_result *result);

    /* For each of `panels` panels of channels of a patch. */
    void (*patch_to_points)(const int16_t *patch, size_t row_step, size_t pixel_step, size_t panels,
                            int16_t *points, size_t point_step);
    /* From [pair][tap][filter][2] to [point][pair][filter][2]. */
    void (*taps_to_points)(const int8_t *taps, size_t pairs, int16_t *points, size_t point_step);
    void (*points_to_tile)(const uint32_t *points, size_t point_step, const hr_tile *tile,
                           const hr_integer_result *result);

    void (*add)(const hr_addition *sum, uint8_t *out, size_t first, size_t end);
    void (*quantize)(const float *in, float scale, hr_rounding rounding, uint8_t *out, size_t count);
} hr_integer_routines;

/* Winograd's method gives 64 times each sum, in 32 bits. */
enum { HR_MOST_WINOGRAD_REACH = INT32_MAX / 64 };

extern const hr_integer_routines hr_integer_routines_avx2, hr_integer_routines_vnni;

const hr_integer_routines *hr_integer_routines_of(const hr_kernel_call *call);

#endif
