/* The CUDA backend, and how its kernels are listed and launched. The results do not depend on the order in
 * which threads run, so a run can be repeated bit for bit on the same GPU. */
#ifndef HR_OPS_CUDA_GPU_CUH
#define HR_OPS_CUDA_GPU_CUH

#include "core/cuda/device.cuh"
#include "ops/cuda/view.cuh"

#include <jansson.h>
#include <math.h>

extern "C" {
#include "ops/cuda/plugin.h"
}

namespace hr_cuda {

/* The first bad value that a kernel has met. */
struct fault {
    int is_set;
    const char *op, *format; /* the host's; the format takes doubles */
    double values[4];
};

struct libraries;

struct gpu {
    hr_backend backend;
    hr_accelerator accelerator;
    hr_cuda_host host;
    int index;
    cudaStream_t stream, side_stream;
    cudaEvent_t handover; /* between those two */
    bool has_transfers;   /* since the host last waited for them */
    size_t processors;
    fault *found, *fetched; /* on the GPU, and pinned */
    libraries *library;     /* or NULL */
    hr_kernel *kernels;
    const hr_kernel *families[2];
};

using call_t = const hr_kernel_call *;

inline const gpu &gpu_of(call_t call) {
    return *(const gpu *)call->backend;
}

template <typename T> const T &params_of(call_t call) {
    return *(const T *)call->params;
}

/* A kernel that reports one must still stay within its tensors. */
struct fault_report {
    fault *record;
    const char *op, *format;

    fault_report(call_t call, const char *message)
        : record(gpu_of(call).found), op(call->op->descriptor.name), format(message) {
    }

    __device__ void operator()(double a, double b = 0, double c = 0, double d = 0) const {
        if (atomicCAS(&record->is_set, 0, 1) == 0) *record = {1, op, format, {a, b, c, d}};
    }
};

enum { IN_PLACE = 1, FLOAT32_ONLY = 2 }; /* see hr_kernel's `works_in_place` and `takes_halves` */

/* A family ends with a NULL name. */
struct named_kernel {
    const char *op;
    hr_status (*run)(call_t call);
    hr_status (*prepare)(call_t call, size_t *scratch_size);
    unsigned flags;
};

/* clang-format off */
#define HR_EACH_CUDA_FAMILY(DO) \
    DO(elementwise) DO(reduction) DO(moving) DO(indexing) DO(lines) DO(random) DO(detection) DO(matrix) DO(rows) \
    DO(attention) DO(lstm) DO(ctc) DO(convolution) DO(pooling) DO(batch_norm) DO(moments) DO(update) DO(quantization)
/* clang-format on */

#define HR_DECLARE_CUDA_FAMILY(name) extern const named_kernel name##_kernels[];
HR_EACH_CUDA_FAMILY(HR_DECLARE_CUDA_FAMILY)

/* Cuts a call's scratch into parts. Before a run there is none, and only `used` means anything. */
struct scratch {
    uintptr_t start;
    size_t used = 0;

    explicit scratch(call_t call) : start((uintptr_t)call->scratch) {
    }

    view take(size_t count, hr_dtype dtype) {
        view part((void *)(start + used), dtype);
        used += HR_ROUND_UP(count * size_of(dtype), 64);
        return part;
    }

    template <typename T> T *take(size_t count) {
        return (T *)take(count * sizeof(T), HR_U8).data;
    }
};

/* The `prepare` of a kernel whose `Job(call)` cuts up its member `room`. */
template <typename Job> hr_status room_of(call_t call, size_t *scratch_size) {
    *scratch_size = Job(call).room.used;
    return HR_OK;
}

enum { BLOCK = 256, WARP = 32, BLOCKS_A_PROCESSOR = 8 };

inline size_t threads_at_once(call_t call) {
    return gpu_of(call).processors * BLOCKS_A_PROCESSOR * BLOCK;
}

inline hr_status launched(call_t call) {
    return hr_cuda_check(cudaGetLastError(), "cannot launch a kernel", call->err);
}

template <typename Body>
__global__ void __launch_bounds__(BLOCK) each_element(size_t count, const __grid_constant__ Body body) {
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < count;
         i += (size_t)gridDim.x * blockDim.x)
        body(i);
}

/* Calls body(i) for each i below `count`. */
template <typename Body> hr_status for_each(call_t call, size_t count, Body body) {
    if (count == 0) return HR_OK;
    size_t blocks = HR_CEIL_DIV(HR_MIN(count, 4 * threads_at_once(call)), BLOCK);
    HR_LAUNCH(each_element<Body>, (unsigned)blocks, (unsigned)HR_MIN(HR_ROUND_UP(count, WARP), (size_t)BLOCK),
              0, gpu_of(call).stream, count, body);
    return launched(call);
}

template <typename Body> struct by_warp {
    Body body;
    __device__ void operator()(size_t i) const {
        body(i / WARP, (size_t)(i % WARP));
    }
};

/* Calls body(item, lane) on all the lanes of one warp for each item. */
template <typename Body> hr_status for_each_warp(call_t call, size_t count, Body body) {
    return for_each(call, count * WARP, by_warp<Body>{body});
}

/* These give every lane the same bits. */
template <typename T> __device__ T warp_sum(T value) {
    for (int flipped = WARP / 2; flipped; flipped /= 2) value += __shfl_xor_sync(~0u, value, flipped);
    return value;
}

inline __device__ float warp_max(float value) {
    for (int flipped = WARP / 2; flipped; flipped /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0u, value, flipped));
    return value;
}

inline hr_status copy_bytes(call_t call, void *to, const void *from, size_t size) {
    if (size == 0 || to == from) return HR_OK;
    return hr_cuda_check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, gpu_of(call).stream),
                         "cannot copy", call->err);
}

inline hr_status clear(call_t call, const hr_tensor *tensor) {
    if (count_of(tensor) == 0) return HR_OK;
    return hr_cuda_check(cudaMemsetAsync(tensor->data, 0, bytes_of(tensor), gpu_of(call).stream),
                         "cannot clear", call->err);
}

/* Copies `count` elements of one type. In moving.cu. */
hr_status copy_strided(call_t call, size_t count, view to, walk to_path, view from, walk from_path);

} // namespace hr_cuda

#endif
