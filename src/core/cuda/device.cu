#include "core/cuda/device.cuh"

static const double MIB = 1 << 20;

/* core/error.c calls this. No plug-in is given a URL, so none needs the library's. */
extern "C" void hr_scrub_urls(char *) {
}

hr_status hr_cuda_check(cudaError_t result, const char *what, hr_error *err) {
    if (result == cudaSuccess) return HR_OK;
    cudaGetLastError(); /* or the next launch would be blamed for it */
    if (result == cudaErrorMemoryAllocation)
        return hr_fail(err, HR_ERR_MEMORY, "%s: too little GPU memory", what);
    if (result == cudaErrorNoKernelImageForDevice)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "%s: this build has no code for this GPU; set CMAKE_CUDA_ARCHITECTURES", what);
    return hr_fail(err, HR_ERR_IO, "%s: CUDA says: %s", what, cudaGetErrorString(result));
}

static hr_status check_driver(hr_error *err) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "no NVIDIA driver is installed (libcuda.so.1 was not found)");
    if (driver / 1000 < CUDART_VERSION / 1000)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the NVIDIA driver is for CUDA %d.%d, and this build needs %d.0", driver / 1000,
                       driver % 1000 / 10, CUDART_VERSION / 1000);
    return HR_OK;
}

hr_status hr_cuda_open(int index, cudaDeviceProp *properties, hr_error *err) {
    HR_TRY(check_driver(err));
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorNoDevice || (result == cudaSuccess && count == 0))
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "the NVIDIA driver finds no GPU (is CUDA_VISIBLE_DEVICES set?)");
    HR_TRY(hr_cuda_check(result, "cannot count the GPUs", err));
    if (index < 0 || index >= count)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "there is no GPU %d: the NVIDIA driver finds %d", index,
                       count);
    HR_TRY(hr_cuda_check(cudaSetDevice(index), "cannot open the GPU", err));
    if (properties) HR_CUDA_TRY(cudaGetDeviceProperties(properties, index), err);
    return HR_OK;
}

hr_status hr_cuda_allocate(void **out, size_t size, const char *purpose, hr_error *err) {
    cudaError_t result = cudaMalloc(out, size);
    if (result != cudaSuccess) *out = NULL;
    if (result != cudaErrorMemoryAllocation) return hr_cuda_check(result, purpose, err);
    size_t available = 0, total = 0;
    cudaMemGetInfo(&available, &total);
    cudaGetLastError();
    return hr_fail(err, HR_ERR_MEMORY,
                   "too little GPU memory for %s: it needs %.1f MiB, and %.1f of %.1f are free", purpose,
                   size / MIB, available / MIB, total / MIB);
}

hr_status hr_cuda_allocate_pinned(void **out, size_t size, const char *purpose, hr_error *err) {
    cudaError_t result = cudaHostAlloc(out, size, cudaHostAllocDefault);
    if (result != cudaSuccess) *out = NULL;
    if (result != cudaErrorMemoryAllocation) return hr_cuda_check(result, purpose, err);
    cudaGetLastError();
    return hr_fail(err, HR_ERR_MEMORY, "cannot pin %.1f MiB of host memory for %s", size / MIB, purpose);
}
