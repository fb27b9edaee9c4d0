/* A matrix product whose left factor is read through offsets, so that a convolution need not copy its
 * windows out first. */
#ifndef HR_OPS_CPU_GATHER_H
#define HR_OPS_CPU_GATHER_H

#include "core/common.h"

enum { HR_GATHER_LANES = 8 };

/* For each row i and each column c below `width`:
 *
 *     out[out_rows[i] + c] = start[c] + the sum over j of a[a_rows[i] + a_steps[j]] * b[j * width + c]
 *
 * Without `start` the sum is added to what `out` holds, and its rows may overlap. */
typedef struct {
    const float *a, *b, *start;
    float *out;
    const size_t *a_rows, *a_steps, *out_rows;
    size_t rows, steps;
    size_t width; /* a multiple of HR_GATHER_LANES */
} hr_gather_product;

typedef void (*hr_gather_fn)(const hr_gather_product *product);

hr_gather_fn hr_gather_product_for(unsigned cpu_flags);

void hr_gather_product_avx2(const hr_gather_product *product);

#endif
