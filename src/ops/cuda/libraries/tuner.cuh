/* What the calls of cuBLASLt and cuDNN share: their workspace, and choosing among algorithms by timing them.
 */
#ifndef HR_OPS_CUDA_LIBRARIES_TUNER_CUH
#define HR_OPS_CUDA_LIBRARIES_TUNER_CUH

#include "ops/cuda/libraries.cuh"

#include <functional>
#include <initializer_list>
#include <string>

namespace hr_cuda {

enum { LIBRARY_ALIGNMENT = 16 }; /* what their fastest kernels ask for; every whole tensor has it */

struct tuner {
    const gpu &device;
    std::string setting; /* the GPU and the libraries' versions, for which alone a choice holds */
    void *workspace = nullptr;
    size_t workspace_size = 0;
    cudaEvent_t started = nullptr, ended = nullptr;

    explicit tuner(const gpu &owner) : device(owner) {
    }
    ~tuner();

    hr_status open(const cudaDeviceProp &properties, hr_error *err);

    /* `attempt` queues the work by one of `count` candidates, and says whether that could do it. *out is the
     * one in the cache, or the fastest of the first that can, or -1. */
    hr_status choose(const std::string &key, int count, const std::function<bool(int)> &attempt, int *out,
                     hr_error *err) const;
};

std::string make_key(const char *kind, std::initializer_list<int64_t> numbers);

} // namespace hr_cuda

#endif
