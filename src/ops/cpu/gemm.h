/* Matrix products of any size from the loops of wide/wide.h, in blocks that fit the caches. Any cut of the
 * rows and columns gives the same bits. */
#ifndef HR_OPS_CPU_GEMM_H
#define HR_OPS_CPU_GEMM_H

#include "ops/cpu/wide/wide.h"

/* out[rows, columns] = a[rows, depth] b[depth, columns] + addend + bias */
typedef struct {
    size_t rows, columns, depth;
    hr_matrix a, b;
    float *out;
    size_t out_stride;
    const float *addend; /* NULL, or laid out like `out`, which it may be */
    const float *bias;   /* NULL, or one for each column */
    /* Optional. It sees each element once, in runs within a row, when they are final and still in the cache.
     */
    void (*finish)(const void *context, float *run, size_t count);
    const void *context;
    const float
        *partner;    /* NULL, or what `finish` reads or writes, laid out like `out`, to be fetched early */
    float *row_sums; /* NULL, or given the sum of each row of `a`, whose `row_stride` must then be 1 */
} hr_gemm;

/* In bytes, a multiple of 64. It is enough for any part of the product too. */
size_t hr_gemm_scratch_size(const hr_gemm *product);

/* On the calling thread. `scratch` is aligned to 64 bytes. */
void hr_gemm_run(const hr_wide_kernels *wide, const hr_gemm *product, void *scratch);

/* Does the rest, once `out` holds a b by other means. The addend must not be `out`. */
void hr_gemm_finish(const hr_gemm *product);

/* The part of a product that gives these rows and columns, or as many of them as there are. */
hr_gemm hr_gemm_part(const hr_gemm *product, size_t row, size_t rows, size_t column, size_t columns);

#endif
