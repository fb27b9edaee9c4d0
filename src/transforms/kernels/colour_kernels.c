#include "transforms/kernels/colour_kernels.h"

#include "core/cpu.h"
#include "transforms/kernels/one_pixel.h"

static void look_up(uint8_t *out, const uint8_t *in, size_t count, const uint8_t table[HR_LEVELS]) {
    for (size_t i = 0; i < count; i++) out[i] = table[in[i]];
}

static void blend(uint8_t *out, const uint8_t *from, const uint8_t *to, size_t count, hr_blend how) {
    for (size_t i = 0; i < count; i++) out[i] = hr_blend_level(from[i], to[i], how);
}

static void grey(uint8_t *out, uint8_t *const rgb[3], size_t count) {
    const uint8_t *red = rgb[0], *green = rgb[1], *blue = rgb[2];
    for (size_t i = 0; i < count; i++) out[i] = hr_grey_level((hr_rgb){red[i], green[i], blue[i]});
}

static uint64_t sum(const uint8_t *in, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += in[i];
    return total;
}

static hr_level_range extremes(const uint8_t *in, size_t count, hr_level_range range) {
    uint8_t least = range.least, most = range.most;
    for (size_t i = 0; i < count; i++) {
        least = HR_MIN(least, in[i]);
        most = HR_MAX(most, in[i]);
    }
    return (hr_level_range){least, most};
}

static void turn_hue(uint8_t *const rgb[3], size_t count, unsigned turn) {
    uint8_t *reds = rgb[0], *greens = rgb[1], *blues = rgb[2];
    for (size_t i = 0; i < count; i++) {
        hr_rgb pixel = hr_turn_hue((hr_rgb){reds[i], greens[i], blues[i]}, turn);
        reds[i] = pixel.red;
        greens[i] = pixel.green;
        blues[i] = pixel.blue;
    }
}

static void smooth(uint8_t *out, const uint8_t *in, size_t count, size_t step, size_t stride) {
    const uint8_t *corner = in - stride - step;
    for (size_t i = 0; i < count; i++) {
        uint16_t total = 4 * in[i] + 6;
        for (size_t y = 0; y < 3; y++)
            for (size_t x = 0; x < 3; x++) total += corner[y * stride + x * step + i];
        out[i] = (uint8_t)(total / 13);
    }
}

static void convolve(float *out, const hr_symmetric_filter *filter, size_t first, size_t end) {
    const float *middle = filter->lines[0];
    for (size_t i = first; i < end; i++) out[i] = filter->weights[0] * middle[i];
    for (int distance = 1; distance <= filter->radius; distance++) {
        const float *before = filter->lines[-distance], *after = filter->lines[distance];
        float weight = filter->weights[distance];
        for (size_t i = first; i < end; i++) out[i] += weight * (before[i] + after[i]);
    }
}

static void to_floats(float *out, const uint8_t *in, size_t count) {
    for (size_t i = 0; i < count; i++) out[i] = in[i];
}

static void to_bytes(uint8_t *out, const float *in, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float raised = in[i] + 0.5f;
        out[i] = (uint8_t)(int)raised;
    }
}

const hr_colour_kernels hr_scalar_colour_kernels = {look_up,  blend,  grey,     sum,       extremes,
                                                    turn_hue, smooth, convolve, to_floats, to_bytes};

void hr_colour_kernels_init(hr_colour_kernels *kernels, unsigned cpu_flags) {
    *kernels = hr_scalar_colour_kernels;
#if defined(__x86_64__)
    if (cpu_flags & HR_CPU_AVX2) hr_colour_kernels_use_avx2(kernels);
#else
    (void)cpu_flags;
#endif
}
