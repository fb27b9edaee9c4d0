/* The enhancements that Pillow's arithmetic would put more than a level from MindSpore's. */
#include "transforms/vision/colour/enhance.h"

#include <math.h>

enum { QUOTIENT_BITS = 12 };

typedef struct {
    int hue, saturation, value;
} hsv;

/* OpenCV divides by multiplying with these rounded quotients. A hue that is one off would move a level by
 * six, so the same are used here. */
typedef struct {
    int saturation[HR_LEVELS], hue[HR_LEVELS];
} quotients;

static int times(int number, int quotient) {
    return (number * quotient + (1 << (QUOTIENT_BITS - 1))) >> QUOTIENT_BITS;
}

static hsv to_hsv(const uint8_t *rgb, const quotients *by) {
    int red = rgb[0], green = rgb[1], blue = rgb[2];
    int most = HR_MAX(red, HR_MAX(green, blue)), chroma = most - HR_MIN(red, HR_MIN(green, blue));
    int place = 4 * chroma + red - green;
    if (green == most) place = 2 * chroma + blue - red;
    if (red == most) place = green - blue;
    return (hsv){times(place, by->hue[chroma]), times(chroma, by->saturation[most]), most};
}

/* On the way back the circle has 255 steps, not 256. */
static void to_rgb(hsv colour, uint8_t *rgb) {
    float chroma = (float)(colour.value * colour.saturation) / 255;
    for (int channel = 0; channel < 3; channel++) {
        float sixths = fabsf((float)colour.hue * (6.0f / 255) - 2.0f * (float)channel);
        float distance = HR_MIN(sixths, 6 - sixths);
        float raised = (float)colour.value - chroma * HR_CLAMP(distance - 1, 0, 1) + 0.5f;
        rgb[channel] = (uint8_t)raised;
    }
}

void hr_adjust_hue_as_opencv(const hr_edit *edit, double factor) {
    if (edit->channels == 1) {
        hr_edit_copy(edit);
        return;
    }
    quotients by = {0};
    for (int level = 1; level < HR_LEVELS; level++) {
        by.saturation[level] = (int)lrint((double)(255 << QUOTIENT_BITS) / level);
        by.hue[level] = (int)lrint((256 << QUOTIENT_BITS) / (6.0 * level));
    }
    int turn = (int)((float)factor * 255);
    for (size_t at = 0; at < hr_edit_bytes(edit); at += 3) {
        hsv colour = to_hsv(edit->in + at, &by);
        colour.hue = (uint8_t)(colour.hue + turn);
        to_rgb(colour, edit->out + at);
    }
}

void hr_adjust_saturation_as_opencv(const hr_edit *edit, double factor) {
    if (edit->channels == 1) {
        hr_edit_copy(edit);
        return;
    }
    enum { RED_SHARE = 9798, GREEN_SHARE = 19235, BLUE_SHARE = 3735, SHARE_BITS = 15 };
    uint8_t grey[HR_STRETCH_PIXELS];
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) {
        uint8_t **rgb = stretch.planes;
        for (size_t i = 0; i < stretch.count; i++) {
            int weighted = rgb[0][i] * RED_SHARE + rgb[1][i] * GREEN_SHARE + rgb[2][i] * BLUE_SHARE;
            grey[i] = (uint8_t)((weighted + (1 << (SHARE_BITS - 1))) >> SHARE_BITS);
        }
        for (int channel = 0; channel < 3; channel++)
            edit->dsp->colour.blend(rgb[channel], grey, rgb[channel], stretch.count,
                                    (hr_blend){(float)factor, 0.5f});
        hr_stretch_put(edit, &stretch);
    }
}
