#include "transforms/kernels/jpeg_kernels.h"

#include "core/cpu.h"

HR_ALWAYS_INLINE void store_lead(int16_t *to, const hr_lane_entry *entry) {
    for (int i = 0; i < HR_LEAD_SPAN; i++) to[i] = (int16_t)entry->lead[i];
    to[HR_LEAD_SPAN] = 0;
}

#include "transforms/kernels/jpeg_portable.h"

size_t hr_unstuff_scalar(uint8_t *out, const uint8_t *in, size_t size) {
    size_t written = 0;
    for (size_t i = 0; i < size; i += in[i] == 0xFF ? 2 : 1) out[written++] = in[i];
    return written;
}

static void idct(const hr_block_run *run) {
    for (int i = 0; i < run->count; i++) {
        int16_t *block = run->coefficients + i * run->block_step;
        hr_idct_block(run->out + i * run->out_step, run->stride, block, 1, run->quantiser);
        memset(block, 0, 64 * sizeof *block);
    }
}

void hr_jpeg_kernels_init(hr_jpeg_kernels *kernels, unsigned cpu_flags) {
    *kernels = (hr_jpeg_kernels){.unstuff = hr_unstuff_scalar, .idct = idct};
    use_portable_kernels(kernels);
#if defined(__x86_64__)
    if (cpu_flags & HR_CPU_AVX2) hr_jpeg_kernels_use_avx2(kernels);
    if (cpu_flags & HR_CPU_AVX512) hr_jpeg_kernels_use_avx512(kernels);
#elif defined(__aarch64__)
    if (cpu_flags & HR_CPU_NEON) hr_jpeg_kernels_use_neon(kernels);
#else
    (void)cpu_flags;
#endif
}
