/* What one GPU thread does to get a pixel of a view from decoded planes. It rounds where vision/filter.c,
 * vision/upsample.c and the pixel kernels do, and so gives their bits. */
#ifndef HR_TRANSFORMS_GPU_VIEW_H
#define HR_TRANSFORMS_GPU_VIEW_H

#include "transforms/gpu/work.h"
#include "transforms/kernels/jpeg_block.h"
#include "transforms/kernels/one_pixel.h"

/* Four times what the pixels [first, end) of an output take from one sample. */
HR_PORTABLE int64_t hr_gpu_sample_weight(const hr_axis *axis, const hr_sampling *sampling, int index,
                                         int first, int end, int sample) {
    int margin = sampling->smooth;
    int low = HR_MAX(sample * sampling->factor - margin, first);
    int high = HR_MIN((sample + 1) * sampling->factor + margin, end);
    int64_t sum = 0;
    for (int position = low; position < high; position++) {
        int quarters = 4;
        if (sampling->smooth)
            quarters = 3 * (position / 2 == sample) + (hr_sampling_neighbour(sampling, position) == sample);
        sum += quarters * hr_axis_weight(axis, index, position);
    }
    return sum;
}

/* Items run over the outputs of both axes, for each component. */
HR_PORTABLE void hr_gpu_fill_filter(const hr_gpu_jpeg *jpeg, uint8_t *scratch, int item) {
    int width = jpeg->view[HR_GPU_X].window_length, outputs = width + jpeg->view[HR_GPU_Y].window_length;
    if (!jpeg->resizes || item >= jpeg->component_count * outputs) return;
    const hr_gpu_component *component = &jpeg->components[item / outputs];
    int along = item % outputs < width ? HR_GPU_X : HR_GPU_Y;
    int index = item % outputs - (along == HR_GPU_X ? 0 : width);
    if (component->filters[along].is_shared) return;

    const hr_axis axis = jpeg->view[along];
    hr_sampling used = component->sampling[along];
    int first, end;
    hr_axis_support(&axis, index, &first, &end);
    hr_sampling_cover(&used, first, end);
    hr_gpu_taps *taps = (hr_gpu_taps *)(scratch + component->filters[along].offset);
    taps[index] = (hr_gpu_taps){used.first - component->origin[along], used.count};

    int64_t sum = 0, running = 0;
    for (int position = first; position < end; position++) sum += 4 * hr_axis_weight(&axis, index, position);
    double unit = (double)(1 << HR_WEIGHT_BITS) / (double)sum;
    int16_t *weights = (int16_t *)(taps + axis.window_length) + index;
    for (int tap = 0, given = 0; tap < used.count; tap++) {
        running += hr_gpu_sample_weight(&axis, &used, index, first, end, used.first + tap);
        int rounded =
            (int)((double)running * unit + 0.5); /* NOLINT(bugprone-incorrect-roundings): never negative */
        weights[(size_t)tap * axis.window_length] = (int16_t)(rounded - given);
        given = rounded;
    }
}

/* Down the columns first, then along the row. */
HR_PORTABLE int32_t hr_gpu_resample(const hr_gpu_jpeg *jpeg, const hr_gpu_component *component,
                                    const uint8_t *scratch, int x, int y) {
    int width = jpeg->view[HR_GPU_X].window_length, height = jpeg->view[HR_GPU_Y].window_length;
    const hr_gpu_taps *all_across = (const hr_gpu_taps *)(scratch + component->filters[HR_GPU_X].offset);
    const hr_gpu_taps *all_down = (const hr_gpu_taps *)(scratch + component->filters[HR_GPU_Y].offset);
    const int16_t *across_weights = (const int16_t *)(all_across + width) + x;
    const int16_t *down_weights = (const int16_t *)(all_down + height) + y;
    hr_gpu_taps across = all_across[x], down = all_down[y];
    int stride = component->stride;
    const uint8_t *corner = scratch + component->plane + (size_t)down.first * stride + across.first;
    int32_t sum = 0;
    for (int column = 0; column < across.count; column++) {
        int32_t line = 0;
        for (int row = 0; row < down.count; row++)
            line += down_weights[row * height] * corner[row * stride + column];
        sum += across_weights[column * width] * hr_shift_rounding(line, HR_WEIGHT_BITS - HR_FRACTION_BITS);
    }
    return hr_shift_rounding(sum, HR_WEIGHT_BITS);
}

/* The plane's value at a pixel of the picture, as libjpeg-turbo upsamples it. */
HR_PORTABLE int hr_gpu_upsample(const hr_gpu_component *component, const uint8_t *scratch, int x, int y) {
    const hr_sampling *across = &component->sampling[HR_GPU_X], *down = &component->sampling[HR_GPU_Y];
    int near_row = y / down->factor, far_row = down->smooth ? hr_sampling_neighbour(down, y) : near_row;
    const uint8_t *plane = scratch + component->plane;
    const uint8_t *near = plane + (size_t)(near_row - component->origin[HR_GPU_Y]) * component->stride;
    const uint8_t *far = plane + (size_t)(far_row - component->origin[HR_GPU_Y]) * component->stride;
    int own = x / across->factor - component->origin[HR_GPU_X], blend = 3 * near[own] + far[own];
    if (!across->smooth) return (blend + 1 + y % 2) >> 2;
    int other = hr_sampling_neighbour(across, x) - component->origin[HR_GPU_X];
    int bias = down->smooth ? 8 - x % 2 : 4 + 4 * (x % 2);
    return (3 * blend + 3 * near[other] + far[other] + bias) >> 4;
}

/* Resampled if the view resizes, and otherwise a level. */
HR_PORTABLE int32_t hr_gpu_component_at(const hr_gpu_jpeg *jpeg, int index, const uint8_t *scratch, int x,
                                        int y) {
    const hr_gpu_component *component = &jpeg->components[index];
    if (jpeg->resizes) return hr_gpu_resample(jpeg, component, scratch, x, y);
    const hr_axis *across = &jpeg->view[HR_GPU_X], *down = &jpeg->view[HR_GPU_Y];
    return hr_gpu_upsample(component, scratch, across->source_start + across->window_start + x,
                           down->source_start + down->window_start + y);
}

HR_PORTABLE hr_rgb hr_gpu_to_rgb(const hr_gpu_jpeg *jpeg, int32_t first, int32_t second, int32_t third) {
    bool is_ycc = jpeg->colour == HR_COLOUR_YCC;
    if (jpeg->resizes && is_ycc) return hr_narrow_ycc(first, second, third);
    if (jpeg->resizes)
        return (hr_rgb){hr_narrow_level(first), hr_narrow_level(second), hr_narrow_level(third)};
    if (!is_ycc) return (hr_rgb){(uint8_t)first, (uint8_t)second, (uint8_t)third};
    int16_t luma = (int16_t)first, cb = (int16_t)(second - 128), cr = (int16_t)(third - 128);
    return (hr_rgb){hr_jpeg_red(luma, cr), hr_jpeg_green(luma, cb, cr), hr_jpeg_blue(luma, cb)};
}

/* Pixel (x, y) of the upright result, which has `size`. */
HR_PORTABLE hr_rgb hr_gpu_view_pixel(const hr_gpu_jpeg *jpeg, const uint8_t *scratch, hr_size size, int x,
                                     int y) {
    if (jpeg->mirror_x) x = size.width - 1 - x;
    if (jpeg->mirror_y) y = size.height - 1 - y;
    int stored_x = jpeg->transpose ? y : x, stored_y = jpeg->transpose ? x : y;
    int32_t first = hr_gpu_component_at(jpeg, 0, scratch, stored_x, stored_y), second = first, third = first;
    if (jpeg->component_count == 3) {
        second = hr_gpu_component_at(jpeg, 1, scratch, stored_x, stored_y);
        third = hr_gpu_component_at(jpeg, 2, scratch, stored_x, stored_y);
    }
    return hr_gpu_to_rgb(jpeg, first, second, third);
}

#endif
