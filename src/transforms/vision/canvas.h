/* The destination of a rendering: takes rows of 8-bit pixels and writes them in a pixel format. */
#ifndef HR_TRANSFORMS_VISION_CANVAS_H
#define HR_TRANSFORMS_VISION_CANVAS_H

#include "transforms/vision/geometry.h"
#include "transforms/vision/pixel_format.h"
#include "transforms/workspace.h"

typedef struct {
    const hr_pixel_kernels *kernels;
    const hr_pixel_format *format;
    hr_size size;
    uint8_t *data;
    uint8_t *row; /* room for one row of bytes, to change its layout in */
    bool upside_down;
} hr_canvas;

/* `data` has room for `size` pixels of `format`. */
HR_MUST_USE hr_status hr_canvas_init(hr_canvas *canvas, void *data, hr_size size,
                                     const hr_pixel_format *format, hr_workspace *work, hr_error *err);

/* Both write `rows` rows from row `y` on; `stride` is the distance between the given rows. */
void hr_canvas_put_planes(const hr_canvas *canvas, int y, int rows, const uint8_t *const planes[],
                          size_t stride);
void hr_canvas_put_pixels(const hr_canvas *canvas, int y, int rows, const uint8_t *pixels, size_t stride);

void hr_split_channels(const hr_pixel_kernels *kernels, uint8_t *const planes[], const uint8_t *pixels,
                       int channels, size_t count);

#endif
