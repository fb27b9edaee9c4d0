/* What every CUDA plug-in needs: opening a GPU, naming errors, and launching kernels. */
#ifndef HR_CORE_CUDA_DEVICE_CUH
#define HR_CORE_CUDA_DEVICE_CUH

#include <cuda_runtime.h>

extern "C" {
#include "core/error.h"
}

/* Makes GPU `index` the calling thread's. HR_ERR_UNSUPPORTED says whether the driver or the GPU is missing.
 * `properties` may be NULL. */
HR_MUST_USE hr_status hr_cuda_open(int index, cudaDeviceProp *properties, hr_error *err);

/* HR_OK for cudaSuccess. Otherwise the message is `what` and CUDA's words. */
HR_MUST_USE hr_status hr_cuda_check(cudaError_t result, const char *what, hr_error *err);

#define HR_CUDA_TRY(call, err) HR_TRY(hr_cuda_check(call, #call, err))

/* HR_ERR_MEMORY names the purpose ("the batch queue"), the size and what is free. *out is then NULL. */
HR_MUST_USE hr_status hr_cuda_allocate(void **out, size_t size, const char *purpose, hr_error *err);
HR_MUST_USE hr_status hr_cuda_allocate_pinned(void **out, size_t size, const char *purpose, hr_error *err);

/* HR_LAUNCH(kernel, grid, block, shared_bytes, stream, arguments...) stands for <<< >>>, which the tests'
 * simulator cannot parse; cudaGetLastError() tells whether it failed. Put a kernel whose template arguments
 * have a comma in parentheses. HR_DYNAMIC_SHARED(float, tile) is `extern __shared__ float tile[]`. */
#ifndef HR_SIMULATED_CUDA
#define HR_LAUNCH(kernel, grid, block, shared_bytes, stream, ...)                                            \
    kernel<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__)
#define HR_DYNAMIC_SHARED(type, name)                                                                        \
    extern __shared__ __align__(16) unsigned char hr_shared_bytes[];                                         \
    type *name = reinterpret_cast<type *>(hr_shared_bytes)
#endif

#endif
