#include "transforms/vision/canvas.h"

#include <string.h>

hr_status hr_canvas_init(hr_canvas *canvas, void *data, hr_size size, const hr_pixel_format *format,
                         hr_workspace *work, hr_error *err) {
    uint8_t *row = hr_arena_alloc(&work->scratch, (size_t)size.width * format->channels);
    *canvas = (hr_canvas){&work->dsp.pixel, format, size, data, row, false};
    return row ? HR_OK : hr_fail_memory(err);
}

void hr_split_channels(const hr_pixel_kernels *kernels, uint8_t *const planes[], const uint8_t *pixels,
                       int channels, size_t count) {
    if (channels == 3) {
        kernels->split3(planes, pixels, count);
        return;
    }
    for (int channel = 0; channel < channels; channel++) {
        uint8_t *plane = planes[channel];
        for (size_t i = 0; i < count; i++) plane[i] = pixels[i * channels + channel];
    }
}

static void merge_channels(const hr_pixel_kernels *kernels, uint8_t *pixels, const uint8_t *const planes[],
                           int channels, size_t count) {
    if (channels == 3) {
        kernels->merge3(pixels, planes, count);
        return;
    }
    for (int channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < count; i++) pixels[i * channels + channel] = planes[channel][i];
}

/* Rows that already have the canvas's layout. An interleaved canvas is one plane. */
static void put_rows(const hr_canvas *canvas, int plane, int y, int rows, const uint8_t *bytes,
                     size_t stride) {
    const hr_pixel_format *format = canvas->format;
    size_t length = (size_t)canvas->size.width * (format->planar ? 1 : format->channels);
    size_t row_bytes = length * hr_dtype_size(format->dtype);
    uint8_t *top = canvas->data + (size_t)plane * canvas->size.height * row_bytes;
    if (stride == length && !canvas->upside_down) {
        length *= rows;
        rows = 1;
    }
    for (int row = y; row < y + rows; row++, bytes += stride) {
        uint8_t *to = top + (canvas->upside_down ? canvas->size.height - 1 - row : row) * row_bytes;
        if (format->dtype == HR_U8)
            memcpy(to, bytes, length);
        else
            canvas->kernels->affine(to, bytes, length, &format->affine[plane]);
    }
}

void hr_canvas_put_planes(const hr_canvas *canvas, int y, int rows, const uint8_t *const planes[],
                          size_t stride) {
    int channels = canvas->format->channels;
    if (canvas->format->planar || channels == 1) {
        for (int channel = 0; channel < channels; channel++)
            put_rows(canvas, channel, y, rows, planes[channel], stride);
        return;
    }
    for (int row = 0; row < rows; row++) {
        const uint8_t *lines[HR_MAX_CHANNELS] = {0};
        for (int channel = 0; channel < channels; channel++) lines[channel] = planes[channel] + row * stride;
        merge_channels(canvas->kernels, canvas->row, lines, channels, (size_t)canvas->size.width);
        put_rows(canvas, 0, y + row, 1, canvas->row, 0);
    }
}

void hr_canvas_put_pixels(const hr_canvas *canvas, int y, int rows, const uint8_t *pixels, size_t stride) {
    int channels = canvas->format->channels;
    if (!canvas->format->planar || channels == 1) {
        put_rows(canvas, 0, y, rows, pixels, stride);
        return;
    }
    uint8_t *lines[HR_MAX_CHANNELS] = {0};
    for (int channel = 0; channel < channels; channel++)
        lines[channel] = canvas->row + channel * canvas->size.width;
    for (int row = 0; row < rows; row++) {
        hr_split_channels(canvas->kernels, lines, pixels + row * stride, channels,
                          (size_t)canvas->size.width);
        for (int channel = 0; channel < channels; channel++)
            put_rows(canvas, channel, y + row, 1, lines[channel], 0);
    }
}
