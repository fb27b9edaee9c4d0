/* Batch norm's statistics over all ranks. */
#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/ranks/collectives.h"
}

namespace hr_cuda {

static hr_status prepare_pooling_moments(call_t call, size_t *scratch_size) {
    *scratch_size = (2 * count_of(call->in[0]) + 1) * sizeof(double);
    return HR_OK;
}

/* In float64, so that squares of float32 means lose nothing that the variance needs. */
static hr_status pool_moments(call_t call) {
    size_t channels = count_of(call->in[0]);
    view means = call->in[0], variances = call->in[1];
    double *sums = (double *)call->scratch, *squares = sums + channels, *total = squares + channels;
    double own = (double)params_of<hr_pool_moments_params>(call).count;
    HR_TRY(for_each(call, channels, [=] __device__(size_t c) {
        sums[c] = own * means[c];
        squares[c] = own * variances[c] + sums[c] * means[c];
        if (c == 0) *total = own;
    }));
    HR_TRY(gpu_of(call).host.sum_over_ranks(call, sums, 2 * channels + 1));
    view pooled_mean = call->out[0], biased = call->out[1], unbiased = call->out[2];
    fault_report too_few(call, "training needs several values a channel, but the ranks have %.0f");
    return for_each(call, channels, [=] __device__(size_t c) {
        if (*total < 2) too_few(*total);
        double mean = sums[c] / *total, spread = squares[c] / *total - mean * mean;
        if (spread < 0) spread = 0;
        pooled_mean.set(c, (float)mean);
        biased.set(c, (float)spread);
        unbiased.set(c, (float)(spread * *total / (*total - 1)));
    });
}

const named_kernel moments_kernels[] = {
    {"pool_moments", pool_moments, prepare_pooling_moments},
    {},
};

} // namespace hr_cuda
