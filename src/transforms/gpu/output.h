/* What one GPU thread does to a pixel on its way into the batch: colour jitter, erasing, the output's type
 * and layout, MixUp and CutMix. */
#ifndef HR_TRANSFORMS_GPU_OUTPUT_H
#define HR_TRANSFORMS_GPU_OUTPUT_H

#include "transforms/gpu/work.h"
#include "transforms/kernels/one_pixel.h"

HR_PORTABLE hr_rgb hr_gpu_adjust(hr_rgb pixel, hr_gpu_adjustment adjustment, uint8_t mean) {
    if (adjustment.quality == HR_HUE) return hr_turn_hue(pixel, adjustment.turn);
    uint8_t dull = 0;
    if (adjustment.quality == HR_CONTRAST) dull = mean;
    if (adjustment.quality == HR_SATURATION) dull = hr_grey_level(pixel);
    hr_blend how = {adjustment.factor, 0};
    return (hr_rgb){hr_blend_level(dull, pixel.red, how), hr_blend_level(dull, pixel.green, how),
                    hr_blend_level(dull, pixel.blue, how)};
}

HR_PORTABLE bool hr_gpu_box_holds(hr_box box, int x, int y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/* `x` and `y` count from the erased box's corner. */
HR_PORTABLE uint32_t hr_gpu_noise(const hr_gpu_format *format, const hr_gpu_picture *picture, int channel,
                                  int x, int y) {
    hr_box box = picture->erased;
    bool planar = format->noise_is_planar;
    int line = planar ? channel * box.height + y : y;
    int index = planar ? x : 3 * x + channel, length = planar ? box.width : 3 * box.width;
    uint64_t draw = (uint64_t)line * HR_CEIL_DIV(length, HR_NOISES_A_DRAW) + index / HR_NOISES_A_DRAW;
    uint64_t bits = hr_rng_peek(picture->noise, draw) >> index % HR_NOISES_A_DRAW * HR_QUANTILE_BITS;
    return format->quantiles ? format->quantiles[bits % HR_QUANTILES]
                             : format->levels[channel * HR_LEVELS + bits % HR_LEVELS];
}

HR_PORTABLE uint32_t hr_gpu_load_element(const void *elements, size_t index, int bytes) {
    if (bytes == 4) return ((const uint32_t *)elements)[index];
    return bytes == 2 ? ((const uint16_t *)elements)[index] : ((const uint8_t *)elements)[index];
}

HR_PORTABLE void hr_gpu_store_element(void *elements, size_t index, int bytes, uint32_t bits) {
    if (bytes == 4) ((uint32_t *)elements)[index] = bits;
    if (bytes == 2) ((uint16_t *)elements)[index] = (uint16_t)bits;
    if (bytes == 1) ((uint8_t *)elements)[index] = (uint8_t)bits;
}

HR_PORTABLE int hr_gpu_pixel_count(const hr_gpu_format *format) {
    return format->size.width * format->size.height;
}

/* Writes pixel number `item` of a picture that the GPU decoded. */
HR_PORTABLE void hr_gpu_write_pixel(const hr_gpu_pass *pass, const hr_gpu_picture *picture, int item,
                                    hr_rgb pixel) {
    const hr_gpu_format *format = &pass->format;
    size_t pixels = (size_t)hr_gpu_pixel_count(format), first = 3 * pixels * picture->place;
    int x = item % format->size.width, y = item / format->size.width;
    bool is_erased = hr_gpu_box_holds(picture->erased, x, y);
    const uint8_t levels[3] = {pixel.red, pixel.green, pixel.blue};
    HR_UNROLL_ON_GPU
    for (int channel = 0; channel < 3; channel++) {
        uint32_t bits =
            is_erased ? format->paint[channel] : format->levels[channel * HR_LEVELS + levels[channel]];
        if (is_erased && format->paints_noise)
            bits = hr_gpu_noise(format, picture, channel, x - picture->erased.x, y - picture->erased.y);
        size_t index = format->planar ? channel * pixels + item : 3 * (size_t)item + channel;
        hr_gpu_store_element(pass->batch, first + index, format->element_bytes, bits);
    }
}

/* Writes three elements of a picture that is copied or blank. */
HR_PORTABLE void hr_gpu_copy_pixel(const hr_gpu_pass *pass, const hr_gpu_picture *picture, int item) {
    size_t pixels = (size_t)hr_gpu_pixel_count(&pass->format), first = 3 * pixels * picture->place;
    int bytes = pass->format.element_bytes;
    for (size_t index = (size_t)item; index < 3 * pixels; index += pixels) {
        uint32_t bits = picture->kind == HR_GPU_COPIED ? hr_gpu_load_element(picture->made, index, bytes) : 0;
        hr_gpu_store_element(pass->batch, first + index, bytes, bits);
    }
}

HR_PORTABLE uint32_t hr_gpu_blend_elements(const hr_gpu_group *group, bool is_float, uint32_t own,
                                           uint32_t other) {
    if (!is_float) return hr_blend_level((uint8_t)other, (uint8_t)own, (hr_blend){group->own_share, 0.5f});
    float first, second;
    memcpy(&first, &own, sizeof first);
    memcpy(&second, &other, sizeof second);
    float mixed = first * group->own_share + second * group->other_share;
    memcpy(&own, &mixed, sizeof own);
    return own;
}

/* Mixes one element of each row of a group with that of the row before, in place: the thread carries what it
 * overwrites to the next row. */
HR_PORTABLE void hr_gpu_mix_element(const hr_gpu_mixing *mixing, const hr_gpu_group *group, int element) {
    if ((uint32_t)element >= mixing->elements) return;
    if (group->pastes) {
        int pixel = element / group->depth;
        if (!hr_gpu_box_holds(group->box, pixel % group->size.width,
                              pixel / group->size.width % group->size.height))
            return;
    }
    const bool *is_filler = mixing->is_filler;
    size_t first = group->first, end = first + group->count;
    while (is_filler && first < end && is_filler[first]) first++;
    while (is_filler && first < end && is_filler[end - 1]) end--;
    if (end - first < 2) return;
    int bytes = mixing->is_float ? 4 : 1;
    uint32_t other = hr_gpu_load_element(mixing->batch, (end - 1) * mixing->elements + element, bytes);
    for (size_t row = first; row < end; row++) {
        if (is_filler && is_filler[row]) continue;
        size_t index = row * mixing->elements + element;
        uint32_t own = hr_gpu_load_element(mixing->batch, index, bytes);
        uint32_t mixed = group->pastes ? other : hr_gpu_blend_elements(group, mixing->is_float, own, other);
        hr_gpu_store_element(mixing->batch, index, bytes, mixed);
        other = own;
    }
}

#endif
