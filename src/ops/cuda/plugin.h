/* Between the library and libheadrace_cudnn.so, which cannot see the library's symbols. */
#ifndef HR_OPS_CUDA_PLUGIN_H
#define HR_OPS_CUDA_PLUGIN_H

#include "ops/backend.h"
#include "ops/convolution.h"
#include "ops/pooling.h"

/* What the plug-in borrows. */
typedef struct {
    const hr_op *(*find_op)(const char *name);
    hr_convolution (*convolution_of)(const hr_kernel_call *call); /* in either layout */
    hr_window (*pool_window)(const hr_pool2d_params *params, hr_int_list sides);
    int (*recall_choice)(const char *key); /* see ops/cuda/choices.h */
    void (*remember_choice)(const char *key, int choice);
    hr_status (*sum_over_ranks)(const hr_kernel_call *call, double *values, size_t count); /* on the GPU */
    hr_status (*await_transfers)(hr_accelerator *accelerator, hr_error *err);
} hr_cuda_host;

/* `version` is HR_VERSION_TEXT: the two files share structs, so they must be of one release. Unless it
 * `uses_libraries`, the backend runs only its own kernels. */
typedef hr_status (*hr_cuda_open_fn)(const char *version, const hr_cuda_host *host, bool uses_libraries,
                                     hr_backend **out, hr_error *err);

#endif
