/* Convolutions by cuDNN's graph API. Engines that are not deterministic, or that round float32, are left out.
 */
#ifndef HR_OPS_CUDA_LIBRARIES_CONVOLUTIONS_CUH
#define HR_OPS_CUDA_LIBRARIES_CONVOLUTIONS_CUH

#include "ops/cuda/libraries/tuner.cuh"

#include <cudnn.h>
#include <map>
#include <vector>

namespace hr_cuda {

struct convolution_plan {
    std::vector<cudnnBackendDescriptor_t>
        descriptors;                           /* all that were made for it, each after those that it uses */
    cudnnBackendDescriptor_t chosen = nullptr; /* an execution plan, if there is any */

    ~convolution_plan();
};

struct convolutions {
    const tuner &shared;
    cudnnHandle_t handle = nullptr; /* made for the first convolution, since that loads much */
    std::map<std::string, convolution_plan> plans;

    explicit convolutions(const tuner &common) : shared(common) {
    }
    ~convolutions();

    hr_status convolve(const convolution &work, bool *is_done, hr_error *err);
};

} // namespace hr_cuda

#endif
