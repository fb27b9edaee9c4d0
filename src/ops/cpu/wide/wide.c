#include "core/cpu.h"
#include "ops/cpu/cpu.h"

#define HR_VECTOR_FLOATS 4
#include "ops/cpu/wide/template.h"

const hr_wide_kernels hr_wide_portable = HR_WIDE_KERNELS;

const hr_wide_kernels *hr_wide_of(const hr_kernel_call *call) {
    const hr_cpu_backend *cpu = hr_cpu_of(call);
    if (cpu->lanes == &hr_reference_lanes) return &hr_wide_scalar;
#ifdef __x86_64__
    if (cpu->cpu_flags & HR_CPU_AVX512) return &hr_wide_avx512;
    if (cpu->cpu_flags & HR_CPU_AVX2) return &hr_wide_avx2;
#endif
    return &hr_wide_portable;
}
