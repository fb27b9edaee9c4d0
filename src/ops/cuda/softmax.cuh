#ifndef HR_OPS_CUDA_SOFTMAX_CUH
#define HR_OPS_CUDA_SOFTMAX_CUH

#include "ops/cuda/gpu.cuh"

namespace hr_cuda {

/* Of one row, found by a whole warp. */
struct softmax_terms {
    float largest = -INFINITY, total = 0;

    __device__ softmax_terms(const view &x, size_t first, size_t count, size_t lane) {
        for (size_t i = lane; i < count; i += WARP) largest = fmaxf(largest, x[first + i]);
        largest = warp_max(largest);
        for (size_t i = lane; i < count; i += WARP) total += expf(x[first + i] - largest);
        total = warp_sum(total);
    }

    __device__ float share(float x) const {
        return expf(x - largest) / total;
    }
};

} // namespace hr_cuda

#endif
