#include "ops/cpu/cpu.h"

#include <stdlib.h>

#define LIST(name) hr_##name##_kernels,

static const hr_kernel *const scalar_families[] = {HR_EACH_SCALAR_FAMILY(LIST) NULL};
static const hr_kernel *const all_families[] = {HR_EACH_FAST_FAMILY(LIST) HR_EACH_SCALAR_FAMILY(LIST) NULL};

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
    const hr_lane_table *lanes =
        table.families == scalar_families ? &hr_reference_lanes : hr_lanes_for(cpu_flags);
    *cpu = (hr_cpu_backend){table, .cpu_flags = cpu_flags, .lanes = lanes,
                            .gather_product = hr_gather_product_for(cpu_flags)};
    hr_status status = hr_parallel_create(threads, &cpu->pool, err);
    if (status == HR_OK)
        *out = &cpu->backend;
    else
        free(cpu);
    return status;
}

hr_status hr_cpu_backend_open(int threads, unsigned cpu_flags, hr_backend **out, hr_error *err) {
    return open_backend((hr_backend){"cpu", all_families, .destroy = destroy}, threads, cpu_flags, out, err);
}

hr_status hr_reference_backend_open(hr_backend **out, hr_error *err) {
    return open_backend((hr_backend){"reference", scalar_families, .destroy = destroy}, 1, 0, out, err);
}
