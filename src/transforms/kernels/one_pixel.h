/* What the pixel and colour kernels do to one pixel, for the scalar ones and the GPU's. */
#ifndef HR_TRANSFORMS_KERNELS_ONE_PIXEL_H
#define HR_TRANSFORMS_KERNELS_ONE_PIXEL_H

#include "core/portable.h"
#include "transforms/kernels/colour_kernels.h"
#include "transforms/kernels/pixel_kernels.h"

typedef struct {
    uint8_t red, green, blue;
} hr_rgb;

HR_PORTABLE int32_t hr_shift_rounding(int32_t value, int bits) {
    return (value + (1 << (bits - 1))) >> bits;
}

/* These two take resampled values. */
HR_PORTABLE uint8_t hr_narrow_level(int32_t value) {
    int32_t rounded = hr_shift_rounding(value, HR_FRACTION_BITS);
    return (uint8_t)HR_CLAMP(rounded, 0, 255);
}

HR_PORTABLE hr_rgb hr_narrow_ycc(int32_t luma, int32_t cb, int32_t cr) {
    cb -= 128 << HR_FRACTION_BITS;
    cr -= 128 << HR_FRACTION_BITS;
    int32_t red = luma + hr_shift_rounding(cr * HR_CR_TO_RED, 14);
    int32_t green =
        luma + hr_shift_rounding(cb * HR_CB_TO_GREEN, 14) + hr_shift_rounding(cr * HR_CR_TO_GREEN, 14);
    int32_t blue = luma + hr_shift_rounding(cb * HR_CB_TO_BLUE, 14);
    return (hr_rgb){hr_narrow_level(red), hr_narrow_level(green), hr_narrow_level(blue)};
}

HR_PORTABLE uint8_t hr_blend_level(uint8_t from, uint8_t to, hr_blend how) {
    int value = (int)((float)from + how.factor * (float)(to - from) + how.bias);
    return (uint8_t)HR_CLAMP(value, 0, 255);
}

HR_PORTABLE uint8_t hr_grey_level(hr_rgb pixel) {
    int weighted = pixel.red * HR_RED_SHARE + pixel.green * HR_GREEN_SHARE + pixel.blue * HR_BLUE_SHARE;
    return (uint8_t)((weighted + (1 << 15)) >> 16);
}

HR_PORTABLE uint8_t hr_mean_level(uint64_t total, uint64_t pixels) {
    return (uint8_t)((2 * total + pixels) / (2 * pixels));
}

/* How far a channel lies below the greatest, at a place on the hexagon that is counted from its own corner.
 */
HR_PORTABLE int hr_hue_drop(int place, int chroma) {
    if (place >= 6 * chroma) place -= 6 * chroma;
    int distance = HR_MIN(place, 6 * chroma - place);
    return HR_CLAMP(distance - chroma, 0, chroma);
}

/* A change of hue keeps the greatest and the least channel. The colours that share those lie on a hexagon
 * whose side is their difference, so a turn is a walk along it, and needs no division. */
HR_PORTABLE hr_rgb hr_turn_hue(hr_rgb pixel, unsigned turn) {
    int red = pixel.red, green = pixel.green, blue = pixel.blue;
    int most = HR_MAX(red, HR_MAX(green, blue)), chroma = most - HR_MIN(red, HR_MIN(green, blue));
    int place = 4 * chroma + red - green;
    if (green == most) place = 2 * chroma + blue - red;
    if (red == most) place = green - blue;
    place += (chroma * (int)turn + (1 << (HR_HUE_BITS - 1))) >> HR_HUE_BITS;
    if (place < 0) place += 6 * chroma;
    if (place >= 6 * chroma) place -= 6 * chroma;
    return (hr_rgb){(uint8_t)(most - hr_hue_drop(place, chroma)),
                    (uint8_t)(most - hr_hue_drop(place + 4 * chroma, chroma)),
                    (uint8_t)(most - hr_hue_drop(place + 2 * chroma, chroma))};
}

#endif
