/* The CPU's functions of floats, for kernels. */
#ifndef HR_OPS_CUDA_FUNCTIONS_CUH
#define HR_OPS_CUDA_FUNCTIONS_CUH

#include "ops/cuda/gpu.cuh"

#pragma nv_diag_suppress 550 /* a function of one input leaves two variables unused */

extern "C" {
#include "ops/cpu/fast_math.h"
#include "ops/cpu/lanes_template.h"
}

namespace hr_cuda {

inline __device__ float gelu_slope(float x, bool approximate) {
    if (!approximate)
        return hr_normal_cdf(x) + x * (float)(M_2_SQRTPI * M_SQRT1_2 / 2) * hr_exp(x * x * -0.5f);
    const float linear = (float)(2 * HR_GELU_SCALE), cubic = (float)(2 * HR_GELU_SCALE * HR_GELU_CUBIC);
    float gate = hr_sigmoid(x * (linear + cubic * x * x));
    return gate + x * gate * (1 - gate) * (linear + 3 * cubic * x * x);
}

} // namespace hr_cuda

#endif
