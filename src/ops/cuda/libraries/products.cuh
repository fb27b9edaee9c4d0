/* Matrix products by cuBLASLt. Those of float32 do not round their factors to TF32. */
#ifndef HR_OPS_CUDA_LIBRARIES_PRODUCTS_CUH
#define HR_OPS_CUDA_LIBRARIES_PRODUCTS_CUH

#include "ops/cuda/libraries/tuner.cuh"

#include <cublasLt.h>
#include <map>

namespace hr_cuda {

struct product_plan {
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatrixLayout_t first = nullptr, second = nullptr, out = nullptr;
    cublasLtMatmulAlgo_t algorithm;
    bool has_algorithm = false;

    ~product_plan();
};

struct products {
    const tuner &shared;
    cublasLtHandle_t handle = nullptr;
    std::map<std::string, product_plan> plans;

    explicit products(const tuner &common) : shared(common) {
    }
    ~products();

    hr_status open(hr_error *err);
    hr_status multiply(const product &work, bool *is_done, hr_error *err);
};

} // namespace hr_cuda

#endif
