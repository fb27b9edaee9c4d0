#include "transforms/kernels/audio_portable.h"

#include <immintrin.h>

/* Four samples of a frame in the low half, and of the frame four later in the high half. */
HR_ALWAYS_INLINE __m256 load_halves(const float *const frames[HR_FRAME_LANES], int lane, size_t i) {
    return _mm256_loadu2_m128(frames[lane + 4] + i, frames[lane] + i);
}

static void gather(hr_frame_lanes *out, const float *const frames[HR_FRAME_LANES], const float *window,
                   size_t length) {
    const float *own[HR_FRAME_LANES]; /* which no store can change, so they stay in registers */
    memcpy(own, frames, sizeof own);
    size_t i = 0;
    for (; i + 4 <= length; i += 4) {
        __m256 a = load_halves(own, 0, i), b = load_halves(own, 1, i);
        __m256 c = load_halves(own, 2, i), d = load_halves(own, 3, i);
        __m256 early_ab = _mm256_unpacklo_ps(a, b), late_ab = _mm256_unpackhi_ps(a, b);
        __m256 early_cd = _mm256_unpacklo_ps(c, d), late_cd = _mm256_unpackhi_ps(c, d);
        out[i] = _mm256_shuffle_ps(early_ab, early_cd, 0x44) * window[i];
        out[i + 1] = _mm256_shuffle_ps(early_ab, early_cd, 0xEE) * window[i + 1];
        out[i + 2] = _mm256_shuffle_ps(late_ab, late_cd, 0x44) * window[i + 2];
        out[i + 3] = _mm256_shuffle_ps(late_ab, late_cd, 0xEE) * window[i + 3];
    }
    gather_from(i, out, own, window, length);
}

void hr_audio_kernels_use_avx2(hr_audio_kernels *kernels) {
    *kernels = portable_kernels;
    kernels->gather = gather;
}
