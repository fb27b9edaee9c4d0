/* ops/cpu/blas.h for the runtime-only library, where no kernel that needs BLAS accepts a call. */
#include "ops/cpu/blas.h"

hr_status hr_blas_load(hr_error *err) {
    return hr_fail(err, HR_ERR_UNSUPPORTED, "the runtime is built without BLAS");
}

hr_status hr_blas_prefer(const char *path, hr_error *err) {
    (void)path;
    return hr_blas_load(err);
}

void hr_blas_multiply(const hr_blas_product *product) {
    (void)product;
    assert(!"BLAS was not loaded");
}
