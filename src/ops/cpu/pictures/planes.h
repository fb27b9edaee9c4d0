/* For kernels whose first input is [batch, channels, ...]. */
#ifndef HR_OPS_CPU_PICTURES_PLANES_H
#define HR_OPS_CPU_PICTURES_PLANES_H

#include "ops/cpu/cpu.h"

typedef struct {
    size_t batch, channels, length;
} hr_planes;

static inline hr_planes hr_planes_of(const hr_kernel_call *call) {
    const hr_shape *shape = &call->in[0]->shape;
    return (hr_planes){shape->dims[0], shape->dims[1], hr_shape_span(shape, 2, shape->rank)};
}

static inline hr_status hr_for_each_plane(const hr_kernel_call *call, hr_piece_fn run) {
    hr_planes planes = hr_planes_of(call);
    return hr_cpu_for_each(call, planes.batch * planes.channels, planes.length, run);
}

#endif
