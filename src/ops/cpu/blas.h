/* OpenBLAS, loaded on first use so that programs that only read data neither need it nor pay for it. */
#ifndef HR_OPS_CPU_BLAS_H
#define HR_OPS_CPU_BLAS_H

#include "core/error.h"

#ifdef HR_RUNTIME_ONLY
enum { HR_HAS_BLAS = false };
#else
enum { HR_HAS_BLAS = true };
#endif

/* Names a file for hr_blas_load(), if that has not run yet. Safe from any thread. */
HR_MUST_USE hr_status hr_blas_prefer(const char *path, hr_error *err);

/* Loads the file that HEADRACE_OPENBLAS names, the preferred one or libopenblas.so.0, once for the process.
 * Without it: HR_ERR_UNSUPPORTED. Safe from any thread. */
HR_MUST_USE hr_status hr_blas_load(hr_error *err);

typedef struct {
    const float *data;
    int stride; /* between rows as they are stored */
    bool transposed;
} hr_blas_factor;

/* out[rows, columns] = a[rows, depth] b[depth, columns] */
typedef struct {
    int rows, columns, depth;
    hr_blas_factor a, b;
    float *out;
    int out_stride;
} hr_blas_product;

/* Runs on the calling thread alone. hr_blas_load() must have succeeded. */
void hr_blas_multiply(const hr_blas_product *product);

#endif
