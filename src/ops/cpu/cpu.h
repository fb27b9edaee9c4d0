/* What the CPU kernels share. */
#ifndef HR_OPS_CPU_CPU_H
#define HR_OPS_CPU_CPU_H

#include "core/parallel.h"
#include "ops/backend.h"
#include "ops/cpu/families.h"
#include "ops/cpu/gather.h"
#include "ops/cpu/lanes.h"

typedef struct {
    hr_backend backend;
    hr_parallel *pool;
    unsigned cpu_flags;
    const hr_lane_table *lanes;
    hr_gather_fn gather_product;
} hr_cpu_backend;

static inline const hr_cpu_backend *hr_cpu_of(const hr_kernel_call *call) {
    return (const hr_cpu_backend *)call->backend;
}

/* With fewer elements than this, handing a simple loop to another thread costs more than it saves. */
enum { HR_ELEMENTS_A_PIECE = 8192 };

/* Runs `run`, whose context is `call`, over `count` items of `item_size` elements each. */
hr_status hr_cpu_for_each(const hr_kernel_call *call, size_t count, size_t item_size, hr_piece_fn run);

#define HR_DECLARE_KERNELS(name) extern const hr_kernel hr_##name##_kernels[];
HR_EACH_SCALAR_FAMILY(HR_DECLARE_KERNELS)
HR_EACH_FAST_FAMILY(HR_DECLARE_KERNELS)

#endif
