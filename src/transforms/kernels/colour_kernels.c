#include "transforms/kernels/colour_kernels.h"

#include "core/cpu.h"

static void look_up(uint8_t *out, const uint8_t *in, size_t count, const uint8_t table[HR_LEVELS]) {
    for (size_t i = 0; i < count; i++) out[i] = table[in[i]];
}

static void blend(uint8_t *out, const uint8_t *from, const uint8_t *to, size_t count, hr_blend how) {
    for (size_t i = 0; i < count; i++) {
        int value = (int)((float)from[i] + how.factor * (float)(to[i] - from[i]) + how.bias);
        out[i] = (uint8_t)HR_CLAMP(value, 0, 255);
    }
}

static void grey(uint8_t *out, uint8_t *const rgb[3], size_t count) {
    const uint8_t *red = rgb[0], *green = rgb[1], *blue = rgb[2];
    for (size_t i = 0; i < count; i++) {
        int weighted = red[i] * HR_RED_SHARE + green[i] * HR_GREEN_SHARE + blue[i] * HR_BLUE_SHARE;
        out[i] = (uint8_t)((weighted + (1 << 15)) >> 16);
    }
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

/* How far a channel lies below the greatest, at a place on the hexagon that is counted from its own corner.
 */
static inline int drop_at(int place, int chroma) {
    if (place >= 6 * chroma) place -= 6 * chroma;
    int distance = HR_MIN(place, 6 * chroma - place);
    return HR_CLAMP(distance - chroma, 0, chroma);
}

/* A change of hue keeps the greatest and the least channel. The colours that share those lie on a hexagon
 * whose side is their difference, so a turn is a walk along it, and needs no division. */
static void turn_hue(uint8_t *const rgb[3], size_t count, unsigned turn) {
    uint8_t *reds = rgb[0], *greens = rgb[1], *blues = rgb[2];
    for (size_t i = 0; i < count; i++) {
        int red = reds[i], green = greens[i], blue = blues[i];
        int most = HR_MAX(red, HR_MAX(green, blue)), chroma = most - HR_MIN(red, HR_MIN(green, blue));
        int place = 4 * chroma + red - green;
        if (green == most) place = 2 * chroma + blue - red;
        if (red == most) place = green - blue;
        place += (chroma * (int)turn + (1 << (HR_HUE_BITS - 1))) >> HR_HUE_BITS;
        if (place < 0) place += 6 * chroma;
        if (place >= 6 * chroma) place -= 6 * chroma;
        reds[i] = (uint8_t)(most - drop_at(place, chroma));
        greens[i] = (uint8_t)(most - drop_at(place + 4 * chroma, chroma));
        blues[i] = (uint8_t)(most - drop_at(place + 2 * chroma, chroma));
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
