#ifndef HR_OPS_CUDA_CLAMP_CUH
#define HR_OPS_CUDA_CLAMP_CUH

#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/channels_last.h"
}

namespace hr_cuda {

/* `activation` is an hr_clamp. NaN stays NaN. */
inline __device__ float clamp(float x, int activation) {
    if (activation != HR_CLAMP_NONE && x < 0) return 0;
    return activation == HR_CLAMP_RELU6 && x > 6 ? 6 : x;
}

inline __device__ float clamp_gradient(float x, float dy, int activation) {
    if (activation != HR_CLAMP_NONE && x <= 0) return 0;
    return activation == HR_CLAMP_RELU6 && x >= 6 ? 0 : dy;
}

} // namespace hr_cuda

#endif
