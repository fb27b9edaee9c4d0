/* The steps of a pass, in their order, each as one thread does it for one item of one picture. A step needs
 * all of the one before to be over. Within one, no thread waits for another or reads what another writes, so
 * a loop on the host gives the same as the GPU. An item past the end does nothing. */
#ifndef HR_TRANSFORMS_GPU_THREADS_H
#define HR_TRANSFORMS_GPU_THREADS_H

#include "transforms/gpu/output.h"
#include "transforms/gpu/segment.h"
#include "transforms/gpu/view.h"

HR_PORTABLE bool hr_gpu_awaits_mean(const hr_gpu_picture *picture) {
    return picture->kind == HR_GPU_DECODED && picture->before_contrast < picture->adjustment_count;
}

enum { HR_GPU_LOOKUP_ITEMS = HR_GPU_MOST_CODES * HR_GPU_LOOKUP_SIZE };

static inline int hr_gpu_table_items(const hr_gpu_format *format) {
    return HR_GPU_LOOKUP_ITEMS + 3 * (format->size.width + format->size.height);
}

HR_PORTABLE void hr_gpu_make_tables(const hr_gpu_pass *pass, uint32_t index, int item) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    if (picture->kind != HR_GPU_DECODED) return;
    if (item < HR_GPU_LOOKUP_ITEMS)
        hr_gpu_fill_lookup(&picture->jpeg, pass->scratch + picture->scratch, item);
    else
        hr_gpu_fill_filter(&picture->jpeg, pass->scratch + picture->scratch, item - HR_GPU_LOOKUP_ITEMS);
}

/* An item is a segment. */
HR_PORTABLE void hr_gpu_decode(const hr_gpu_pass *pass, uint32_t index, int item, hr_gpu_coefficients block) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    if (picture->kind != HR_GPU_DECODED) return;
    if (!hr_gpu_decode_segment(&picture->jpeg, pass->scratch + picture->scratch, item, block))
        pass->is_unsound[index] = 1;
}

/* An item is a pixel. */
HR_PORTABLE void hr_gpu_render(const hr_gpu_pass *pass, uint32_t index, int item) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    if (picture->kind == HR_GPU_LEFT_OUT || item >= hr_gpu_pixel_count(&pass->format)) return;
    if (picture->kind != HR_GPU_DECODED) {
        hr_gpu_copy_pixel(pass, picture, item);
        return;
    }
    uint8_t *scratch = pass->scratch + picture->scratch;
    hr_size size = pass->format.size;
    hr_rgb pixel = hr_gpu_view_pixel(&picture->jpeg, scratch, size, item % size.width, item / size.width);
    for (int i = 0; i < picture->before_contrast; i++)
        pixel = hr_gpu_adjust(pixel, picture->adjustments[i], 0);
    if (hr_gpu_awaits_mean(picture))
        ((hr_rgb *)(scratch + picture->waiting_pixels))[item] = pixel;
    else
        hr_gpu_write_pixel(pass, picture, item, pixel);
}

/* The other three are only for a pass with a contrast. An item is a column. */
HR_PORTABLE void hr_gpu_sum_column(const hr_gpu_pass *pass, uint32_t index, int item) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    hr_size size = pass->format.size;
    if (!hr_gpu_awaits_mean(picture) || item >= size.width) return;
    uint8_t *scratch = pass->scratch + picture->scratch;
    const hr_rgb *column = (const hr_rgb *)(scratch + picture->waiting_pixels) + item;
    uint32_t sum = 0;
    for (int y = 0; y < size.height; y++) sum += hr_grey_level(column[(size_t)y * size.width]);
    ((uint32_t *)(scratch + picture->column_sums))[item] = sum;
}

/* There is one item. */
HR_PORTABLE void hr_gpu_find_mean(const hr_gpu_pass *pass, uint32_t index, int item) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    if (!hr_gpu_awaits_mean(picture) || item > 0) return;
    uint8_t *scratch = pass->scratch + picture->scratch;
    uint64_t total = 0;
    for (int x = 0; x < pass->format.size.width; x++)
        total += ((const uint32_t *)(scratch + picture->column_sums))[x];
    scratch[picture->mean] = hr_mean_level(total, (uint64_t)hr_gpu_pixel_count(&pass->format));
}

/* An item is a pixel. */
HR_PORTABLE void hr_gpu_finish_jitter(const hr_gpu_pass *pass, uint32_t index, int item) {
    const hr_gpu_picture *picture = &pass->pictures[index];
    if (!hr_gpu_awaits_mean(picture) || item >= hr_gpu_pixel_count(&pass->format)) return;
    const uint8_t *scratch = pass->scratch + picture->scratch;
    hr_rgb pixel = ((const hr_rgb *)(scratch + picture->waiting_pixels))[item];
    for (int i = picture->before_contrast; i < picture->adjustment_count; i++)
        pixel = hr_gpu_adjust(pixel, picture->adjustments[i], scratch[picture->mean]);
    hr_gpu_write_pixel(pass, picture, item, pixel);
}

#endif
