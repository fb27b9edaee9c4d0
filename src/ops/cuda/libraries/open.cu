#include "ops/cuda/libraries/convolutions.cuh"
#include "ops/cuda/libraries/products.cuh"

#include <memory>
#include <new>

namespace hr_cuda {

/* The callers are C, so no exception may leave. */
template <typename Work> static hr_status guarded(hr_error *err, Work work) {
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return hr_fail_memory(err);
    }
}

struct nvidia_libraries : libraries {
    tuner shared;
    products cublas;
    convolutions cudnn;

    explicit nvidia_libraries(const gpu &device) : shared(device), cublas(shared), cudnn(shared) {
    }

    hr_status multiply(const product &work, bool *is_done, hr_error *err) override {
        return guarded(err, [&] { return cublas.multiply(work, is_done, err); });
    }

    hr_status convolve(const convolution &work, bool *is_done, hr_error *err) override {
        return guarded(err, [&] { return cudnn.convolve(work, is_done, err); });
    }
};

hr_status open_libraries(const gpu &device, const cudaDeviceProp &properties, libraries **out,
                         hr_error *err) {
    return guarded(err, [&] {
        auto made = std::make_unique<nvidia_libraries>(device);
        made->shared.setting =
            make_key(properties.name, {(int64_t)cudnnGetVersion(), (int64_t)cublasLtGetVersion()});
        HR_TRY(made->shared.open(properties, err));
        HR_TRY(made->cublas.open(err));
        *out = made.release();
        return HR_OK;
    });
}

} // namespace hr_cuda
