#include "ops/cpu/cpu.h"

#include <stdlib.h>

#define SCALAR_FAMILIES                                                                                      \
    hr_channel_kernels, hr_convolution_kernels, hr_elementwise_kernels, hr_loss_kernels, hr_matrix_kernels,  \
        hr_pooling_kernels, hr_update_kernels

static const hr_kernel *const scalar_families[] = {SCALAR_FAMILIES, NULL};

static const hr_kernel *const all_families[] = {hr_blas_kernels,           hr_direct_convolution_kernels,
                                                hr_vector_channel_kernels, hr_vector_pooling_kernels,
                                                SCALAR_FAMILIES,           NULL};

hr_status hr_cpu_for_each(const hr_kernel_call *call, size_t count, size_t item_size, hr_piece_fn run) {
    size_t grain = HR_CEIL_DIV(HR_ELEMENTS_A_PIECE, HR_MAX(item_size, 1));
    hr_parallel_for(hr_cpu_of(call)->pool, count, grain, run, call);
    return HR_OK;
}

static void destroy(hr_backend *backend) {
    hr_cpu_backend *cpu = (hr_cpu_backend *)backend;
    hr_parallel_free(cpu->pool);
    free(cpu);
}

static hr_status open_backend(hr_backend table, int threads, unsigned cpu_flags, hr_backend **out,
                              hr_error *err) {
    *out = NULL;
    hr_cpu_backend *cpu = malloc(sizeof *cpu);
    if (!cpu) return hr_fail_memory(err);
    *cpu = (hr_cpu_backend){table, .gather_product = hr_gather_product_for(cpu_flags)};
    hr_status status = hr_parallel_create(threads, &cpu->pool, err);
    if (status == HR_OK)
        *out = &cpu->backend;
    else
        free(cpu);
    return status;
}

hr_status hr_cpu_backend_open(int threads, unsigned cpu_flags, hr_backend **out, hr_error *err) {
    return open_backend((hr_backend){"cpu", all_families, destroy}, threads, cpu_flags, out, err);
}

hr_status hr_reference_backend_open(hr_backend **out, hr_error *err) {
    return open_backend((hr_backend){"reference", scalar_families, destroy}, 1, 0, out, err);
}
