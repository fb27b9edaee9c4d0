#include "transforms/vision/colour/enhance.h"

#include "transforms/kernels/one_pixel.h"

#include <math.h>
#include <string.h>

static hr_blend blend_by(double factor) {
    return (hr_blend){.factor = (float)factor};
}

static void blend_with_level(const hr_edit *edit, int level, double factor) {
    uint8_t flat[HR_LEVELS], table[HR_LEVELS];
    memset(flat, level, sizeof flat);
    for (int i = 0; i < HR_LEVELS; i++) table[i] = (uint8_t)i;
    edit->dsp->colour.blend(table, flat, table, HR_LEVELS, blend_by(factor));
    edit->dsp->colour.look_up(edit->out, edit->in, hr_edit_bytes(edit), table);
}

void hr_adjust_brightness(const hr_edit *edit, double factor) {
    blend_with_level(edit, 0, factor);
}

void hr_adjust_contrast(const hr_edit *edit, double factor) {
    const hr_colour_kernels *kernels = &edit->dsp->colour;
    uint64_t total = 0, pixels = hr_edit_pixels(edit);
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) {
        if (edit->channels == 3) kernels->grey(stretch.planes[0], stretch.planes, stretch.count);
        total += kernels->sum(stretch.planes[0], stretch.count);
    }
    blend_with_level(edit, hr_mean_level(total, pixels), factor);
}

void hr_adjust_saturation(const hr_edit *edit, double factor) {
    if (edit->channels == 1) {
        hr_edit_copy(edit);
        return;
    }
    const hr_colour_kernels *kernels = &edit->dsp->colour;
    uint8_t grey[HR_STRETCH_PIXELS];
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) {
        kernels->grey(grey, stretch.planes, stretch.count);
        for (int channel = 0; channel < 3; channel++) {
            uint8_t **plane = &stretch.planes[channel];
            if (factor == 0)
                *plane = grey;
            else
                kernels->blend(*plane, grey, *plane, stretch.count, blend_by(factor));
        }
        hr_stretch_put(edit, &stretch);
    }
}

/* The border keeps its values. */
void hr_adjust_sharpness(const hr_edit *edit, double factor) {
    assert(edit->out != edit->in);
    if (edit->size.width < 3 || edit->size.height < 3) {
        hr_edit_copy(edit);
        return;
    }
    const hr_colour_kernels *kernels = &edit->dsp->colour;
    size_t step = (size_t)edit->channels, stride = step * edit->size.width;
    size_t last_row = hr_edit_bytes(edit) - stride;
    memcpy(edit->out, edit->in, stride);
    memcpy(edit->out + last_row, edit->in + last_row, stride);
    for (size_t row = stride; row < last_row; row += stride) {
        const uint8_t *in = edit->in + row;
        uint8_t *out = edit->out + row;
        /* Running on into the next row, where one can, spares common widths a scalar remainder. */
        size_t smoothed = row + stride < last_row ? stride : stride - 2 * step;
        kernels->smooth(out + step, in + step, smoothed, step, stride);
        memcpy(out, in, step);
        memcpy(out + stride - step, in + stride - step, step);
        kernels->blend(out, out, in, stride, blend_by(factor));
    }
}

unsigned hr_hue_turn(double factor) {
    return (unsigned)lround((factor - floor(factor)) * (6 << HR_HUE_BITS));
}

void hr_adjust_hue(const hr_edit *edit, double factor) {
    if (edit->channels == 1) {
        hr_edit_copy(edit);
        return;
    }
    unsigned turn = hr_hue_turn(factor);
    for (hr_stretch stretch = {0}; hr_stretch_next(edit, &stretch);) {
        edit->dsp->colour.turn_hue(stretch.planes, stretch.count, turn);
        hr_stretch_put(edit, &stretch);
    }
}
