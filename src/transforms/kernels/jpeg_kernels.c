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

/* `in` is in the order 0, 4, 2, 6, 1, 3, 5, 7. The sums are unsigned so that they may wrap. */
static void transform_line(int32_t out[8], const int16_t in[8], int shift) {
    for (int i = 0; i < 4; i++) {
        uint32_t even = 1u << (shift - 1), odd = 0;
        for (int k = 0; k < 4; k++) {
            even += (uint32_t)(hr_idct_even[i][k] * in[k]);
            odd += (uint32_t)(hr_idct_odd[i][k] * in[4 + k]);
        }
        out[i] = (int32_t)(even + odd) >> shift;
        out[7 - i] = (int32_t)(even - odd) >> shift;
    }
}

static void transform_block(uint8_t *out, size_t stride, const int16_t *coefficients,
                            const int16_t *quantiser) {
    static const int input_of_column[8] = {0, 1, 4, 5, 2, 3, 6, 7};
    int16_t line[8], rows[8][8];
    int32_t result[8];
    for (int column = 0; column < 8; column++) {
        for (int k = 0; k < 8; k++) {
            int slot = k / 2 * 16 + column * 2 + k % 2;
            line[k] = (int16_t)(coefficients[hr_zigzag_of_slot[slot]] * quantiser[slot]);
        }
        transform_line(result, line, HR_IDCT_FIRST_SHIFT);
        for (int y = 0; y < 8; y++)
            rows[y][input_of_column[column]] = (int16_t)HR_CLAMP(result[y], INT16_MIN, INT16_MAX);
    }
    for (int y = 0; y < 8; y++) {
        transform_line(result, rows[y], HR_IDCT_SECOND_SHIFT);
        for (int x = 0; x < 8; x++) out[y * stride + x] = (uint8_t)(HR_CLAMP(result[x], -128, 127) + 128);
    }
}

static void idct(const hr_block_run *run) {
    for (int i = 0; i < run->count; i++) {
        int16_t *block = run->coefficients + i * run->block_step;
        transform_block(run->out + i * run->out_step, run->stride, block, run->quantiser);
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
