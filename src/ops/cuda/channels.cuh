/* Kernels in which a thread stays with a few channels and goes down their rows. So it keeps their
 * coefficients in registers, and neighbouring threads read neighbouring bytes. */
#ifndef HR_OPS_CUDA_CHANNELS_CUH
#define HR_OPS_CUDA_CHANNELS_CUH

#include "ops/cuda/gpu.cuh"

namespace hr_cuda {

/* [outer, channels, inner], whose rows are all the pairs of an outer and an inner position. */
struct channel_layout {
    size_t rows, channels, inner;

    explicit channel_layout(around shape)
        : rows(shape.outer * shape.inner), channels(shape.length), inner(shape.inner) {
    }

    __device__ size_t place(size_t row, size_t channel) const {
        return inner == 1 ? row * channels + channel
                          : (row / inner * channels + channel) * inner + row % inner;
    }

    bool takes_packs(const hr_tensor *tensor) const {
        return tensor->dtype == HR_BF16 && inner == 1 && channels % PACK == 0;
    }
};

/* One thread's share. */
struct channel_rows {
    size_t channel, first, step;
};

template <int WIDTH> struct channel_sums { lanes<WIDTH> first, second; };

struct channel_grid {
    dim3 blocks, threads;

    channel_grid(call_t call, const channel_layout &layout, int width) {
        enum { BLOCKS_AT_ONCE = 4, LEAST_ROWS = 4 };
        size_t columns = HR_MAX(layout.channels / width, 1);
        while (threads.x < WARP && threads.x < columns) threads.x *= 2;
        threads.y = BLOCK / threads.x;
        blocks.x = (unsigned)HR_CEIL_DIV(columns, threads.x);
        size_t wanted = gpu_of(call).processors * BLOCKS_AT_ONCE / blocks.x;
        blocks.y = (unsigned)HR_MAX(HR_MIN(wanted, layout.rows / (threads.y * LEAST_ROWS)), 1);
    }
};

/* The floats that sum_by_channel() needs, at either width. */
inline size_t partial_count(call_t call, const channel_layout &layout) {
    size_t slices = HR_MAX(channel_grid(call, layout, 1).blocks.y, channel_grid(call, layout, PACK).blocks.y);
    return slices * 2 * layout.channels;
}

template <int WIDTH> __device__ channel_rows own_rows() {
    return {((size_t)blockIdx.x * blockDim.x + threadIdx.x) * WIDTH,
            (size_t)blockIdx.y * blockDim.y + threadIdx.y, (size_t)gridDim.y * blockDim.y};
}

template <int WIDTH, typename Body>
__global__ void __launch_bounds__(BLOCK) each_channel(size_t channels, const __grid_constant__ Body body) {
    channel_rows own = own_rows<WIDTH>();
    if (own.channel < channels) body(own);
}

/* Calls body(channel_rows). */
template <int WIDTH, typename Body>
hr_status for_each_channel(call_t call, const channel_layout &layout, Body body) {
    channel_grid grid(call, layout, WIDTH);
    HR_LAUNCH((each_channel<WIDTH, Body>), grid.blocks, grid.threads, 0, gpu_of(call).stream, layout.channels,
              body);
    return launched(call);
}

/* The partial sums lie as [2, channels, slices]. */
template <int WIDTH, typename Body>
__global__ void __launch_bounds__(BLOCK)
    sum_slices(size_t channels, float *partials, const __grid_constant__ Body body) {
    __shared__ float of_threads[2 * WIDTH][BLOCK];
    channel_rows own = own_rows<WIDTH>();
    channel_sums<WIDTH> sums = {};
    if (own.channel < channels) body(own, sums);
    HR_EACH_LANE(i) {
        of_threads[i][threadIdx.y * blockDim.x + threadIdx.x] = sums.first.at[i];
        of_threads[WIDTH + i][threadIdx.y * blockDim.x + threadIdx.x] = sums.second.at[i];
    }
    __syncthreads();
    for (unsigned which = threadIdx.y; own.channel < channels && which < 2 * WIDTH; which += blockDim.y) {
        float total = 0;
        for (unsigned y = 0; y < blockDim.y; y++) total += of_threads[which][y * blockDim.x + threadIdx.x];
        partials[(which / WIDTH * channels + own.channel + which % WIDTH) * gridDim.y + blockIdx.y] = total;
    }
}

template <typename Finish> struct join_slices {
    const float *partials;
    size_t channels, slices;
    Finish finish;

    __device__ void operator()(size_t channel, size_t lane) const {
        double first = 0, second = 0;
        for (size_t slice = lane; slice < slices; slice += WARP) {
            first += partials[channel * slices + slice];
            second += partials[(channels + channel) * slices + slice];
        }
        first = warp_sum(first);
        second = warp_sum(second);
        if (lane == 0) finish(channel, first, second);
    }
};

/* body(channel_rows, channel_sums &) adds up a thread's share. finish(channel, first, second) gets the
 * totals. */
template <int WIDTH, typename Body, typename Finish>
hr_status sum_by_channel(call_t call, const channel_layout &layout, float *partials, Body body,
                         Finish finish) {
    if (layout.channels == 0) return HR_OK;
    channel_grid grid(call, layout, WIDTH);
    HR_LAUNCH((sum_slices<WIDTH, Body>), grid.blocks, grid.threads, 0, gpu_of(call).stream, layout.channels,
              partials, body);
    HR_TRY(launched(call));
    return for_each_warp(call, layout.channels,
                         join_slices<Finish>{partials, layout.channels, grid.blocks.y, finish});
}

/* out = scale * the sum of each channel of x. In reduction.cu. */
hr_status sum_channels(call_t call, const channel_layout &layout, float *partials, const hr_tensor *x,
                       view out, double scale);

} // namespace hr_cuda

#endif
