#define HR_VECTOR_FLOATS 4
#include "ops/cpu/pictures/routines/all.h"

#include "core/cpu.h"

#include <math.h>

static const hr_picture_routines portable = HR_PICTURE_ROUTINES;

const hr_picture_routines *hr_picture_routines_of(const hr_kernel_call *call) {
#ifdef __x86_64__
    if (hr_cpu_of(call)->cpu_flags & HR_CPU_AVX512) return &hr_picture_routines_avx512;
    if (hr_cpu_of(call)->cpu_flags & HR_CPU_AVX2) return &hr_picture_routines_avx2;
#endif
    (void)call;
    return &portable;
}

hr_finish hr_finish_of_activation(int activation) {
    return (hr_finish){.low = activation == HR_CLAMP_NONE ? NAN : 0,
                       .high = activation == HR_CLAMP_RELU6 ? 6 : NAN};
}

hr_finish hr_finish_of_input_norm(const hr_kernel_call *call, hr_input_norm norm) {
    hr_finish finish = hr_finish_of_activation(norm.activation);
    const hr_tensor *const *last = call->in;
    while (last[1]) last++;
    if (!norm.is_on || !(*last)->data) return finish;
    finish.scale = (*last)->data;
    finish.shift = finish.scale + (*last)->shape.dims[1];
    return finish;
}

bool hr_finish_is_needed(const hr_finish *finish) {
    return finish->scale || finish->shift || finish->addend || !isnan(finish->low);
}
