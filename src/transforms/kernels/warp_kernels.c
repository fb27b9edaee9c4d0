#include "transforms/kernels/warp_kernels.h"

#include "core/cpu.h"

enum { ONE = 1 << HR_WARP_BITS };

static int32_t position(const int32_t *listed, int32_t start, int32_t step, int index) {
    return listed ? listed[index] : start + index * step;
}

static bool is_inside(const hr_warp_line *line, int32_t x, int32_t y) {
    return x >= 0 && y >= 0 && x < line->width * ONE && y < line->height * ONE;
}

static const uint8_t *pixel_at(const hr_warp_line *line, int column, int row) {
    return line->pixels + ((size_t)row * line->width + column) * line->channels;
}

void hr_warp_nearest_from(const hr_warp_line *line, int first) {
    for (int i = first; i < line->count; i++) {
        int32_t x = position(line->xs, line->x, line->step_x, i),
                y = position(line->ys, line->y, line->step_y, i);
        const uint8_t *from = is_inside(line, x, y) ? pixel_at(line, x / ONE, y / ONE) : line->fill;
        for (int channel = 0; channel < line->channels; channel++)
            line->out[i * line->channels + channel] = from[channel];
    }
}

/* Every product fits 16 bits, or is the upper half of 32. */
static void blend(const hr_warp_line *line, int32_t x, int32_t y, uint8_t *out) {
    x = HR_MAX(x - ONE / 2, 0);
    y = HR_MAX(y - ONE / 2, 0);
    int left = x / ONE, right = HR_MIN(left + 1, line->width - 1);
    int top = y / ONE, bottom = HR_MIN(top + 1, line->height - 1);
    uint32_t across = (uint32_t)(x % ONE + 128) >> 8, down = (uint32_t)(y % ONE);
    for (int channel = 0; channel < line->channels; channel++) {
        uint32_t upper = pixel_at(line, left, top)[channel] * (256 - across) +
                         pixel_at(line, right, top)[channel] * across;
        uint32_t lower = pixel_at(line, left, bottom)[channel] * (256 - across) +
                         pixel_at(line, right, bottom)[channel] * across;
        out[channel] = (uint8_t)(((upper * (ONE - 1 - down) >> 16) + (lower * down >> 16) + 128) >> 8);
    }
}

void hr_warp_bilinear_from(const hr_warp_line *line, int first) {
    for (int i = first; i < line->count; i++) {
        int32_t x = position(line->xs, line->x, line->step_x, i),
                y = position(line->ys, line->y, line->step_y, i);
        uint8_t *out = line->out + (size_t)i * line->channels;
        if (is_inside(line, x, y))
            blend(line, x, y, out);
        else
            for (int channel = 0; channel < line->channels; channel++) out[channel] = line->fill[channel];
    }
}

static void nearest(const hr_warp_line *line) {
    hr_warp_nearest_from(line, 0);
}

static void bilinear(const hr_warp_line *line) {
    hr_warp_bilinear_from(line, 0);
}

void hr_warp_kernels_init(hr_warp_kernels *kernels, unsigned cpu_flags) {
    *kernels = (hr_warp_kernels){nearest, bilinear};
#if defined(__x86_64__)
    if (cpu_flags & HR_CPU_AVX2) hr_warp_kernels_use_avx2(kernels);
#else
    (void)cpu_flags;
#endif
}
