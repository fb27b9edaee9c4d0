#include "transforms/kernels/pixel_kernels.h"

#include "core/cpu.h"
#include "core/half.h"
#include "transforms/kernels/one_pixel.h"

void hr_split3_from(uint8_t *const planes[3], const uint8_t *pixels, size_t first, size_t count) {
    for (size_t i = first; i < count; i++)
        for (int channel = 0; channel < 3; channel++) planes[channel][i] = pixels[3 * i + channel];
}

void hr_merge3_from(uint8_t *pixels, const uint8_t *const planes[3], size_t first, size_t count) {
    for (size_t i = first; i < count; i++)
        for (int channel = 0; channel < 3; channel++) pixels[3 * i + channel] = planes[channel][i];
}

void hr_affine_from(void *out, const uint8_t *in, size_t first, size_t count, const hr_affine *affine) {
    for (size_t i = first; i < count; i++) {
        size_t phase = i % HR_AFFINE_PERIOD;
        float value =
            ((float)in[i] * affine->scale + affine->shift - affine->mean[phase]) / affine->std[phase];
        if (affine->dtype == HR_F32) ((float *)out)[i] = value;
        if (affine->dtype == HR_F16) ((uint16_t *)out)[i] = hr_f16_from_float(value);
        if (affine->dtype == HR_BF16) ((uint16_t *)out)[i] = hr_bf16_from_float(value);
    }
}

static void split3(uint8_t *const planes[3], const uint8_t *pixels, size_t count) {
    hr_split3_from(planes, pixels, 0, count);
}

static void merge3(uint8_t *pixels, const uint8_t *const planes[3], size_t count) {
    hr_merge3_from(pixels, planes, 0, count);
}

static void affine(void *out, const uint8_t *in, size_t count, const hr_affine *coefficients) {
    hr_affine_from(out, in, 0, count, coefficients);
}

static void resample(const hr_strip *strip) {
    const hr_filter *vertical = strip->vertical, *horizontal = strip->horizontal;
    int16_t *line = strip->scratch;
    for (int row = 0; row < strip->rows; row++) {
        size_t y = (size_t)strip->first_row + row;
        const uint8_t *source = strip->source + vertical->first[y] * strip->source_stride;
        const int16_t *weights = vertical->weights + y * vertical->taps;
        for (int x = 0; x < HR_ROUND_UP(strip->source_width, 2); x++) {
            int32_t sum = 0;
            for (int tap = 0; tap < vertical->taps; tap++)
                sum += weights[tap] * source[tap * strip->source_stride + x];
            line[x] = (int16_t)hr_shift_rounding(sum, HR_WEIGHT_BITS - HR_FRACTION_BITS);
        }
        for (size_t x = 0; x < HR_ROUND_UP((size_t)horizontal->count, HR_FILTER_GROUP); x++) {
            int32_t sum = 0;
            for (int tap = 0; tap < horizontal->taps; tap++)
                sum += horizontal->weights[x * horizontal->taps + tap] * line[horizontal->first[x] + tap];
            strip->out[row * strip->out_stride + x] = (int16_t)hr_shift_rounding(sum, HR_WEIGHT_BITS);
        }
    }
}

static void narrow(uint8_t *out, const int16_t *in, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = hr_narrow_level(in[i]);
}

static void narrow_ycc(uint8_t *const rgb[3], const int16_t *const ycc[3], size_t count) {
    for (size_t i = 0; i < count; i++) {
        hr_rgb pixel = hr_narrow_ycc(ycc[0][i], ycc[1][i], ycc[2][i]);
        rgb[0][i] = pixel.red;
        rgb[1][i] = pixel.green;
        rgb[2][i] = pixel.blue;
    }
}

static void no_fence(void) {
}

void hr_pixel_kernels_init(hr_pixel_kernels *kernels, unsigned cpu_flags) {
    *kernels = (hr_pixel_kernels){split3, merge3, resample, narrow, narrow_ycc, affine, no_fence};
#if defined(__x86_64__)
    if (cpu_flags & HR_CPU_AVX2) hr_pixel_kernels_use_avx2(kernels);
    if (cpu_flags & HR_CPU_AVX512) hr_pixel_kernels_use_avx512(kernels);
#elif defined(__aarch64__)
    if (cpu_flags & HR_CPU_NEON) hr_pixel_kernels_use_neon(kernels);
#else
    (void)cpu_flags;
#endif
}
