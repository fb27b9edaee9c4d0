/* On x86 these use SSE2, and on Arm NEON, which every such processor has. */
#define HR_VECTOR_FLOATS 4
#include "ops/cpu/integers/routines/all.h"

#include "core/cpu.h"

static const hr_integer_routines portable = HR_INTEGER_ROUTINES;

const hr_integer_routines *hr_integer_routines_of(const hr_kernel_call *call) {
#ifdef __x86_64__
    unsigned flags = hr_cpu_of(call)->cpu_flags;
    if (flags & HR_CPU_AVX512 && __builtin_cpu_supports("avx512vnni")) return &hr_integer_routines_vnni;
    if (flags & HR_CPU_AVX2) return &hr_integer_routines_avx2;
#endif
    (void)call;
    return &portable;
}
