#include "transforms/vision/warp.h"

#include "transforms/vision/moves.h"
#include "transforms/vision/opencv.h"
#include "transforms/vision/place.h"

#include <math.h>
#include <string.h>

/* Steps are rounded, so a blended line starts afresh this often. */
enum { STRETCH = 256 };

static int32_t to_fixed(double value) {
    return (int32_t)floor(value * (1 << HR_WARP_BITS) + 0.5);
}

/* With room for what rounded steps add up to. */
static bool is_in_reach(hr_point point) {
    return fabs(point.x) < HR_WARP_REACH - 1 && fabs(point.y) < HR_WARP_REACH - 1;
}

static bool suits_kernels(const hr_tensor *in, hr_size size, const hr_warp *warp) {
    return in->dtype == HR_U8 && warp->interpolation != HR_BICUBIC &&
           hr_picture_channels(in) <= HR_MAX_CHANNELS && hr_shape_count(&in->shape) >= 4 &&
           HR_MAX(size.width, size.height) < HR_WARP_REACH;
}

static bool has_even_steps(const hr_warp *warp) {
    if (!hr_matrix_is_affine(&warp->to_source)) return false;
    if (HR_MAX(warp->size.width, warp->size.height) >= HR_WARP_REACH) return false;
    for (int corner = 0; corner < 4; corner++) {
        hr_point point = {corner & 1 ? warp->size.width : 0, corner & 2 ? warp->size.height : 0};
        if (!is_in_reach(hr_matrix_apply(&warp->to_source, point))) return false;
    }
    return true;
}

/* Rounds as Pillow does, so that the same pixels are picked. */
static void pick_bytes(const hr_warp_kernels *kernels, const hr_warp *warp, hr_warp_line *line) {
    const hr_matrix *matrix = &warp->to_source;
    hr_point start = hr_matrix_apply(matrix, (hr_point){0.5, 0.5});
    line->count = warp->size.width;
    for (int y = 0; y < warp->size.height; y++) {
        line->x = to_fixed(start.x) + y * to_fixed(matrix->at[0][1]);
        line->y = to_fixed(start.y) + y * to_fixed(matrix->at[1][1]);
        kernels->nearest(line);
        line->out += (size_t)line->count * line->channels;
    }
}

static void blend_bytes(const hr_warp_kernels *kernels, const hr_warp *warp, hr_warp_line *line) {
    for (int y = 0; y < warp->size.height; y++) {
        for (int x = 0; x < warp->size.width; x += STRETCH) {
            hr_point start = hr_matrix_apply(&warp->to_source, (hr_point){x + 0.5, y + 0.5});
            line->x = to_fixed(start.x);
            line->y = to_fixed(start.y);
            line->count = HR_MIN(STRETCH, warp->size.width - x);
            kernels->bilinear(line);
            line->out += (size_t)line->count * line->channels;
        }
    }
}

/* Rounds down, which keeps it within its pixel. NaN, from the horizon, comes out as -1. */
static int32_t to_listed(double position) {
    double limited = position > -1 ? position : -1;
    limited = limited < HR_WARP_REACH ? limited : HR_WARP_REACH;
    return (int32_t)((limited + 1) * (1 << HR_WARP_BITS)) - (1 << HR_WARP_BITS);
}

static void project_bytes(const hr_warp_kernels *kernels, const hr_warp *warp, hr_warp_line line) {
    int32_t xs[STRETCH], ys[STRETCH];
    line.xs = xs;
    line.ys = ys;
    for (int y = 0; y < warp->size.height; y++) {
        for (int x = 0; x < warp->size.width; x += STRETCH) {
            line.count = HR_MIN(STRETCH, warp->size.width - x);
            for (int i = 0; i < line.count; i++) {
                hr_point point = hr_matrix_apply(&warp->to_source, (hr_point){x + i + 0.5, y + 0.5});
                xs[i] = to_listed(point.x);
                ys[i] = to_listed(point.y);
            }
            (warp->interpolation == HR_NEAREST ? kernels->nearest : kernels->bilinear)(&line);
            line.out += (size_t)line.count * line.channels;
        }
    }
}

static void warp_bytes(const hr_warp_kernels *kernels, const hr_tensor *in, hr_size size, const hr_warp *warp,
                       const uint8_t *fill, uint8_t *out) {
    hr_warp_line line = {in->data, size.width, size.height, (int)hr_picture_channels(in), .out = out};
    memcpy(line.fill, fill, (size_t)line.channels);
    if (!has_even_steps(warp)) {
        project_bytes(kernels, warp, line);
        return;
    }
    line.step_x = to_fixed(warp->to_source.at[0][0]);
    line.step_y = to_fixed(warp->to_source.at[1][0]);
    (warp->interpolation == HR_NEAREST ? pick_bytes : blend_bytes)(kernels, warp, &line);
}

static void put_element(hr_dtype dtype, void *pixel, size_t channel, double value) {
    if (dtype == HR_U8)
        ((uint8_t *)pixel)[channel] = (uint8_t)HR_CLAMP(value + 0.5, 0, 255);
    else
        ((float *)pixel)[channel] = (float)value;
}

static void blend_pixel(const hr_tensor *in, hr_size size, hr_point point, void *out) {
    double x = HR_MAX(point.x - 0.5, 0), y = HR_MAX(point.y - 0.5, 0);
    int left = (int)x, top = (int)y;
    double across = x - left, down = y - top;
    size_t channels = hr_picture_channels(in), at = ((size_t)top * size.width + left) * channels;
    size_t right = left + 1 < size.width ? channels : 0;
    size_t below = top + 1 < size.height ? channels * size.width : 0;
    for (size_t channel = 0; channel < channels; channel++, at++) {
        double upper = hr_load_level(in, at) * (1 - across) + hr_load_level(in, at + right) * across;
        double lower =
            hr_load_level(in, at + below) * (1 - across) + hr_load_level(in, at + below + right) * across;
        put_element(in->dtype, out, channel, upper * (1 - down) + lower * down);
    }
}

/* The four pixels around a position, and their weights. Pillow warps with a sharper cubic than it resizes
 * with. */
static void weigh_cubic(double position, int length, size_t pixels[4], double weights[4]) {
    int before = (int)(position + 0.5) - 1; /* NOLINT(bugprone-incorrect-roundings): never negative */
    double t = position - 0.5 - before, u = 1 - t;
    for (int i = 0; i < 4; i++) pixels[i] = (size_t)HR_CLAMP(before - 1 + i, 0, length - 1);
    weights[0] = -t * u * u;
    weights[1] = u + t * u * u;
    weights[2] = t + t * t * u;
    weights[3] = -t * t * u;
}

static void blend_cubic(const hr_tensor *in, hr_size size, hr_point point, void *out) {
    size_t columns[4], rows[4], channels = hr_picture_channels(in);
    double across[4], down[4];
    weigh_cubic(point.x, size.width, columns, across);
    weigh_cubic(point.y, size.height, rows, down);
    for (size_t channel = 0; channel < channels; channel++) {
        double sum = 0;
        for (int y = 0; y < 4; y++) {
            double row = 0;
            for (int x = 0; x < 4; x++)
                row +=
                    across[x] * hr_load_level(in, (rows[y] * size.width + columns[x]) * channels + channel);
            sum += down[y] * row;
        }
        put_element(in->dtype, out, channel, sum);
    }
}

static void warp_any(const hr_tensor *in, hr_size size, const hr_warp *warp, const uint8_t *fill,
                     uint8_t *out) {
    size_t pixel_bytes = hr_picture_channels(in) * hr_dtype_size(in->dtype);
    const uint8_t *pixels = in->data;
    for (int y = 0; y < warp->size.height; y++) {
        for (int x = 0; x < warp->size.width; x++, out += pixel_bytes) {
            hr_point point = hr_matrix_apply(&warp->to_source, (hr_point){x + 0.5, y + 0.5});
            bool is_inside = point.x >= 0 && point.y >= 0 && point.x < size.width && point.y < size.height;
            if (!is_inside)
                memcpy(out, fill, pixel_bytes);
            else if (warp->interpolation == HR_NEAREST)
                memcpy(out, pixels + ((size_t)point.y * size.width + (size_t)point.x) * pixel_bytes,
                       pixel_bytes);
            else if (warp->interpolation == HR_BILINEAR)
                blend_pixel(in, size, point, out);
            else
                blend_cubic(in, size, point, out);
        }
    }
}

hr_status hr_warp_tensor(const hr_call *call, const hr_tensor *in, const hr_warp *warp, hr_tensor *out,
                         hr_error *err) {
    hr_size size;
    hr_tensor fill;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    HR_TRY(hr_check_picture_size(warp->size.width, warp->size.height, err));
    HR_TRY(hr_fill_pixel(in, warp->fill, &call->work->scratch, &fill, err));
    if (call->work->moves)
        HR_TRY(hr_log_move(call->work, &(hr_move){size, {.size = warp->size}, true, warp->to_source}, err));
    hr_shape shape = in->shape;
    shape.dims[0] = warp->size.height;
    shape.dims[1] = warp->size.width;
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));
    if (hr_is_opencv(warp->interpolation))
        hr_warp_as_opencv(in, size, warp, &fill, out);
    else if (suits_kernels(in, size, warp))
        warp_bytes(&call->work->dsp.warp, in, size, warp, fill.data, out->data);
    else
        warp_any(in, size, warp, fill.data, out->data);
    return HR_OK;
}
