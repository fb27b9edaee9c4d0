/* The transposition that NEON's resampling and IDCT share. */
#ifndef HR_TRANSFORMS_KERNELS_NEON_TRANSPOSE_H
#define HR_TRANSFORMS_KERNELS_NEON_TRANSPOSE_H

#include "core/common.h"

#include <arm_neon.h>

HR_ALWAYS_INLINE void hr_transpose_8x8(int16x8_t rows[8]) {
    int32x4_t twos[8];
    int64x2_t fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = vreinterpretq_s32_s16(vtrn1q_s16(rows[i], rows[i + 1]));
        twos[i + 1] = vreinterpretq_s32_s16(vtrn2q_s16(rows[i], rows[i + 1]));
    }
    for (int half = 0; half < 8; half += 4) {
        for (int i = half; i < half + 2; i++) {
            fours[i] = vreinterpretq_s64_s32(vtrn1q_s32(twos[i], twos[i + 2]));
            fours[i + 2] = vreinterpretq_s64_s32(vtrn2q_s32(twos[i], twos[i + 2]));
        }
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = vreinterpretq_s16_s64(vtrn1q_s64(fours[i], fours[i + 4]));
        rows[i + 4] = vreinterpretq_s16_s64(vtrn2q_s64(fours[i], fours[i + 4]));
    }
}

#endif
