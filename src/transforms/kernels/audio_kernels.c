#include "core/cpu.h"
#include "transforms/kernels/audio_portable.h"

static void gather(hr_frame_lanes *out, const float *const frames[HR_FRAME_LANES], const float *window,
                   size_t length) {
    gather_from(0, out, frames, window, length);
}

void hr_audio_kernels_init(hr_audio_kernels *kernels, unsigned cpu_flags) {
    *kernels = portable_kernels;
    kernels->gather = gather;
#if defined(__x86_64__)
    if (cpu_flags & HR_CPU_AVX2) hr_audio_kernels_use_avx2(kernels);
#else
    (void)cpu_flags;
#endif
}
