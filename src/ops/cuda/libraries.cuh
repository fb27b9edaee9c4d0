/* The work that cuBLASLt and cuDNN are offered first. */
#ifndef HR_OPS_CUDA_LIBRARIES_CUH
#define HR_OPS_CUDA_LIBRARIES_CUH

#include "ops/cuda/gpu.cuh"

namespace hr_cuda {

/* A batch of matrices that are stored by rows. */
struct matrices {
    view values;
    int64_t row_stride, batch_stride;
    bool is_transposed; /* when it is used */

    matrices transposed() const {
        return {values, row_stride, batch_stride, !is_transposed};
    }

    __device__ size_t place(size_t index, size_t row, size_t column) const {
        return index * batch_stride + (is_transposed ? column * row_stride + row : row * row_stride + column);
    }
};

/* out = a b, summed in float32. The factors have one type, and `out` has that or float32. */
struct product {
    size_t count, rows, columns, depth;
    matrices a, b, out;
};

hr_status multiply(call_t call, const product &work); /* in matrix.cu */

/* Axes in the order of [batch, channels, height, width], however they lie. */
struct pictures {
    view values;
    int64_t lengths[4], strides[4];

    __device__ size_t place(size_t n, size_t c, size_t y, size_t x) const {
        return n * strides[0] + c * strides[1] + y * strides[2] + x * strides[3];
    }
};

enum class makes { y, x, weight };

/* The convolution, or one of its gradients. All three have one type. */
struct convolution {
    makes result;
    hr_convolution shape;
    pictures x, weight, y;
};

/* Each queues the work, unless it leaves *is_done false. The first time that it meets a shape it waits for
 * the stream, so that cannot be during a capture. */
struct libraries {
    virtual hr_status multiply(const product &work, bool *is_done, hr_error *err) = 0;
    virtual hr_status convolve(const convolution &work, bool *is_done, hr_error *err) = 0;
    virtual ~libraries() = default;
};

/* In libraries/, which the simulated build lacks. */
hr_status open_libraries(const gpu &device, const cudaDeviceProp &properties, libraries **out, hr_error *err);

} // namespace hr_cuda

#endif
