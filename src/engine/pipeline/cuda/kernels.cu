/* Each kernel gives a thread its item, and leaves the rest to transforms/gpu. A block of threads keeps to one
 * picture, so that its warps share the tables and take the same branches. */
#include "engine/pipeline/cuda/kernels.cuh"

extern "C" {
#include "transforms/gpu/threads.h"
}

namespace {

/* A crop of a photo has a few hundred segments, so small blocks leave fewer threads idle. */
constexpr unsigned DECODE_THREADS = 64, THREADS = 256;

struct assignment {
    uint32_t picture;
    int item;
};

__device__ assignment assign(unsigned blocks_each) {
    return {blockIdx.x / blocks_each, (int)(blockIdx.x % blocks_each * blockDim.x + threadIdx.x)};
}

#define PICTURE_KERNEL(name, step)                                                                           \
    __global__ void __launch_bounds__(THREADS)                                                               \
        name(const __grid_constant__ hr_gpu_pass pass, unsigned blocks_each) {                               \
        assignment own = assign(blocks_each);                                                                \
        step(&pass, own.picture, own.item);                                                                  \
    }

PICTURE_KERNEL(make_tables, hr_gpu_make_tables)
PICTURE_KERNEL(render, hr_gpu_render)
PICTURE_KERNEL(sum_columns, hr_gpu_sum_column)
PICTURE_KERNEL(find_means, hr_gpu_find_mean)
PICTURE_KERNEL(finish_jitter, hr_gpu_finish_jitter)

/* A symbol decides which coefficient is written, so a block cannot be in registers. No thread touches
 * another's. */
__global__ void __launch_bounds__(DECODE_THREADS)
    decode(const __grid_constant__ hr_gpu_pass pass, unsigned blocks_each) {
    __shared__ int16_t coefficients[64 * DECODE_THREADS];
    assignment own = assign(blocks_each);
    hr_gpu_decode(&pass, own.picture, own.item,
                  hr_gpu_coefficients{coefficients + threadIdx.x, DECODE_THREADS});
}

__global__ void __launch_bounds__(THREADS)
    mix(const __grid_constant__ hr_gpu_mixing mixing, unsigned blocks_each) {
    assignment own = assign(blocks_each);
    hr_gpu_mix_element(&mixing, &mixing.groups[own.picture], own.item);
}

/* `items` for each of the work's pictures or groups. */
template <typename Work>
hr_status launch(void (*kernel)(Work, unsigned), const Work &work, size_t items, unsigned threads,
                 cudaStream_t stream, hr_error *err) {
    size_t blocks_each = HR_CEIL_DIV(items, threads), blocks = blocks_each * work.count;
    if (blocks == 0) return HR_OK;
    if (blocks > INT32_MAX)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the batch is too large for the GPU's kernels");
    HR_LAUNCH(kernel, (unsigned)blocks, threads, 0, stream, work, (unsigned)blocks_each);
    return hr_cuda_check(cudaGetLastError(), "cannot launch the loader's kernels", err);
}

} // namespace

hr_status hr_launch_pass(const hr_gpu_pass &pass, cudaStream_t stream, hr_error *err) {
    size_t width = pass.format.size.width, pixels = width * pass.format.size.height;
    if (pass.most_segments > 0)
        HR_TRY(launch(make_tables, pass, hr_gpu_table_items(&pass.format), THREADS, stream, err));
    HR_TRY(launch(decode, pass, pass.most_segments, DECODE_THREADS, stream, err));
    HR_TRY(launch(render, pass, pixels, THREADS, stream, err));
    if (!pass.has_contrast) return HR_OK;
    HR_TRY(launch(sum_columns, pass, width, THREADS, stream, err));
    HR_TRY(launch(find_means, pass, 1, 1, stream, err));
    return launch(finish_jitter, pass, pixels, THREADS, stream, err);
}

hr_status hr_launch_mixing(const hr_gpu_mixing &mixing, cudaStream_t stream, hr_error *err) {
    return launch(mix, mixing, mixing.elements, THREADS, stream, err);
}
