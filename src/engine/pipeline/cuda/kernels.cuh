/* Launching the kernels that make pictures. */
#ifndef HR_ENGINE_PIPELINE_CUDA_KERNELS_CUH
#define HR_ENGINE_PIPELINE_CUDA_KERNELS_CUH

#include "core/cuda/device.cuh"

extern "C" {
#include "engine/pipeline/device/plugin.h"
}

HR_MUST_USE hr_status hr_launch_pass(const hr_gpu_pass &pass, cudaStream_t stream, hr_error *err);
HR_MUST_USE hr_status hr_launch_mixing(const hr_gpu_mixing &mixing, cudaStream_t stream, hr_error *err);

#endif
