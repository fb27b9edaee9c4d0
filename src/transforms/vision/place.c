#include "transforms/vision/place.h"

#include "core/cast.h"
#include "transforms/tensor/border.h"
#include "transforms/vision/bicubic.h"
#include "transforms/vision/moves.h"
#include "transforms/vision/opencv.h"
#include "transforms/vision/render.h"

#include <string.h>

const char *const hr_interpolation_names[] = {[HR_BILINEAR] = "bilinear",
                                              [HR_NEAREST] = "nearest",
                                              [HR_BICUBIC] = "bicubic",
                                              [HR_OPENCV_BILINEAR] = "opencv_bilinear",
                                              [HR_OPENCV_NEAREST] = "opencv_nearest",
                                              [HR_OPENCV_BICUBIC] = "opencv_bicubic",
                                              [HR_OPENCV_AREA] = "opencv_area",
                                              NULL};

const char *const hr_padding_mode_names[] = {[HR_PAD_CONSTANT] = "constant",
                                             [HR_PAD_EDGE] = "edge",
                                             [HR_PAD_REFLECT] = "reflect",
                                             [HR_PAD_SYMMETRIC] = "symmetric",
                                             NULL};

hr_status hr_check_padding(hr_int_list padding, hr_error *err) {
    if (padding.count != 3) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"padding\" must have 1, 2 or 4 numbers, not 3");
}

/* OpenCV's bilinear is the plain one, which fuses. */
void hr_set_resampling(hr_placement *placement, int interpolation, bool antialias) {
    placement->interpolation =
        interpolation == HR_OPENCV_BILINEAR ? HR_BILINEAR : (hr_interpolation)interpolation;
    placement->antialias = antialias && !hr_is_opencv(interpolation);
}

hr_size hr_size_from_list(hr_int_list size) {
    return (hr_size){.width = (int)size.values[size.count - 1], .height = (int)size.values[0]};
}

hr_status hr_require_picture(const hr_column *column, hr_error *err) {
    if (!hr_dtype_is_span(column->dtype) && (column->shape.rank == 2 || column->shape.rank == 3))
        return HR_OK;
    return hr_refuse_input(column, "a picture: [height, width] or [height, width, channels]", err);
}

hr_status hr_require_resizable(const hr_column *column, int interpolation, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    bool is_nearest = interpolation == HR_NEAREST || interpolation == HR_OPENCV_NEAREST;
    if (is_nearest || column->dtype == HR_U8 || column->dtype == HR_F32) return HR_OK;
    return hr_refuse_input(column, "uint8 or float32, unless the interpolation is nearest", err);
}

static hr_status check_fill_count(size_t count, size_t channels, hr_error *err) {
    if (count <= 1 || count == channels) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the fill has %zu numbers, but the picture has %zu channel%s", count,
                   channels, channels == 1 ? "" : "s");
}

hr_status hr_require_fill(const hr_column *column, hr_number_list fill, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    int64_t channels = column->shape.rank == 3 ? column->shape.dims[2] : 1;
    if (channels >= 0) HR_TRY(check_fill_count(fill.count, (size_t)channels, err));
    for (size_t i = 0; i < fill.count; i++)
        if (!hr_dtype_can_hold(column->dtype, fill.values[i]))
            return hr_fail(err, HR_ERR_INVALID, "the fill %g does not fit %s", fill.values[i],
                           hr_dtype_name(column->dtype));
    return HR_OK;
}

hr_status hr_infer_picture(hr_column *column, hr_size size, hr_error *err) {
    HR_TRY(hr_require_picture(column, err));
    if (size.width > 0) HR_TRY(hr_check_picture_size(size.width, size.height, err));
    column->shape.dims[0] = size.height;
    column->shape.dims[1] = size.width;
    return HR_OK;
}

hr_status hr_tensor_picture_size(const hr_tensor *picture, hr_size *out, hr_error *err) {
    HR_TRY(hr_check_picture_size(picture->shape.dims[1], picture->shape.dims[0], err));
    *out = (hr_size){(int)picture->shape.dims[1], (int)picture->shape.dims[0]};
    return HR_OK;
}

hr_status hr_call_place(hr_call *call, hr_size size, hr_placement *out, hr_error *err) {
    HR_TRY(call->transform->place(call, size, out, err));
    return hr_check_picture_size(out->size.width, out->size.height, err);
}

hr_status hr_fill_pixel(const hr_tensor *picture, hr_number_list fill, hr_arena *arena, hr_tensor *out,
                        hr_error *err) {
    size_t channels = hr_picture_channels(picture);
    HR_TRY(check_fill_count(fill.count, channels, err));
    HR_TRY(hr_tensor_alloc(out, picture->dtype, &(hr_shape){1, {(int64_t)channels}}, arena, err));
    for (size_t channel = 0; channel < channels; channel++)
        hr_store_number(out, channel, fill.count ? fill.values[channel % fill.count] : 0);
    return HR_OK;
}

/* Pillow takes the pixel under a result's centre, and OpenCV that under its corner, as doubles find it. */
static int64_t nearest_position(const hr_placement *placement, int start, int length, int resized,
                                int index) {
    if (placement->interpolation == HR_OPENCV_NEAREST)
        return start + (int64_t)(index * (1 / ((double)resized / length)));
    return start + (2 * (int64_t)index + 1) * length / (2 * (int64_t)resized);
}

HR_ALWAYS_INLINE void pick_pixels(uint8_t *to, const uint8_t *row, const int64_t *columns, int count,
                                  const uint8_t *fill, size_t pixel_bytes) {
    for (int x = 0; x < count; x++, to += pixel_bytes)
        memcpy(to, row && columns[x] >= 0 ? row + columns[x] * pixel_bytes : fill, pixel_bytes);
}

/* `row` is NULL for a row of the fill. The usual sizes are spelt out, so that their copies are inlined. */
static void pick_row(uint8_t *to, const uint8_t *row, const int64_t *columns, int count, const uint8_t *fill,
                     size_t pixel_bytes) {
    switch (pixel_bytes) {
    case 1: pick_pixels(to, row, columns, count, fill, 1); break;
    case 3: pick_pixels(to, row, columns, count, fill, 3); break;
    case 4: pick_pixels(to, row, columns, count, fill, 4); break;
    default: pick_pixels(to, row, columns, count, fill, pixel_bytes);
    }
}

/* Every pixel of the result is one pixel of the input, or the fill value. */
static hr_status gather(const hr_tensor *in, const hr_placement *placement, hr_tensor *out, hr_arena *arena,
                        hr_error *err) {
    hr_box crop = placement->crop;
    hr_size size = placement->size;
    size_t pixel_bytes = hr_picture_channels(in) * hr_dtype_size(in->dtype);
    hr_tensor fill;
    HR_TRY(hr_fill_pixel(in, placement->fill, arena, &fill, err));
    int64_t *columns = hr_arena_array(arena, (size_t)size.width, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    for (int x = 0; x < size.width; x++) {
        int64_t position = nearest_position(placement, crop.x, crop.width, size.width,
                                            placement->flip ? size.width - 1 - x : x);
        columns[x] = hr_position_within(position, in->shape.dims[1], placement->padding_mode);
    }
    for (int y = 0; y < size.height && pixel_bytes > 0; y++) {
        int index = placement->upside_down ? size.height - 1 - y : y;
        int64_t position = nearest_position(placement, crop.y, crop.height, size.height, index);
        int64_t row = hr_position_within(position, in->shape.dims[0], placement->padding_mode);
        const uint8_t *from =
            row < 0 ? NULL : (const uint8_t *)in->data + row * in->shape.dims[1] * pixel_bytes;
        pick_row((uint8_t *)out->data + (size_t)y * size.width * pixel_bytes, from, columns, size.width,
                 fill.data, pixel_bytes);
    }
    return HR_OK;
}

/* Bilinear resizing of what the 8-bit kernels do not take: floats, and more than four channels. */
static hr_status resize_slowly(const hr_tensor *in, const hr_view *view, hr_tensor *out, hr_arena *arena,
                               hr_error *err) {
    size_t channels = hr_picture_channels(in), row_length = (size_t)in->shape.dims[1] * channels, written = 0;
    double *line = hr_arena_array(arena, row_length, sizeof *line);
    if (!line) return hr_fail_memory(err);
    double rounding = in->dtype == HR_U8 ? 0.5 : 0;
    for (int y = 0; y < view->y.window_length; y++) {
        int first, end;
        double column_total = 0;
        memset(line, 0, row_length * sizeof *line);
        int line_index = view->upside_down ? view->y.window_length - 1 - y : y;
        hr_axis_support(&view->y, line_index, &first, &end);
        for (int row = first; row < end; row++) {
            double weight = (double)hr_axis_weight(&view->y, line_index, row);
            column_total += weight;
            for (size_t i = 0; i < row_length; i++)
                line[i] += weight * hr_tensor_number(in, row * row_length + i);
        }
        for (int x = 0; x < view->x.window_length; x++) {
            int index = view->flip ? view->x.window_length - 1 - x : x;
            hr_axis_support(&view->x, index, &first, &end);
            for (size_t channel = 0; channel < channels; channel++) {
                double sum = 0, total = 0;
                for (int column = first; column < end; column++) {
                    double weight = (double)hr_axis_weight(&view->x, index, column);
                    sum += weight * line[column * channels + channel];
                    total += weight * column_total;
                }
                hr_store_number(out, written++, sum / total + rounding);
            }
        }
    }
    return HR_OK;
}

hr_status hr_place_tensor(const hr_call *call, const hr_tensor *in, const hr_placement *placement,
                          hr_tensor *out, hr_error *err) {
    hr_size size;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    HR_TRY(hr_note_placement(call->work, size, placement, err));
    hr_shape shape = in->shape;
    shape.dims[0] = placement->size.height;
    shape.dims[1] = placement->size.width;
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));

    hr_view view = hr_view_of_whole(size);
    bool is_view = hr_view_compose(&view, placement);
    size_t channels = hr_picture_channels(in);
    if (is_view && in->dtype == HR_U8 && channels >= 1 && channels <= HR_MAX_CHANNELS) {
        hr_pixel_format bytes;
        hr_canvas canvas;
        hr_pixel_format_init(&bytes, (int)channels);
        HR_TRY(hr_canvas_init(&canvas, out->data, placement->size, &bytes, call->work, err));
        canvas.upside_down = view.upside_down;
        return hr_render_bitmap(&(hr_bitmap){in->data, size, (int)channels}, &view, &canvas, call->work, err);
    }
    if (is_view && hr_view_resizes(&view)) return resize_slowly(in, &view, out, &call->work->scratch, err);
    bool resizes = !hr_size_equal(placement->size, (hr_size){placement->crop.width, placement->crop.height});
    if (resizes && placement->interpolation == HR_BICUBIC)
        return hr_resize_bicubic(in, placement, out, &call->work->scratch, err);
    if (resizes &&
        (placement->interpolation == HR_OPENCV_BICUBIC || placement->interpolation == HR_OPENCV_AREA))
        return hr_resize_as_opencv(in, placement, out, &call->work->scratch, err);
    return gather(in, placement, out, &call->work->scratch, err);
}

hr_status hr_apply_placement(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    hr_size size;
    hr_placement placement;
    HR_TRY(hr_tensor_picture_size(in, &size, err));
    HR_TRY(hr_call_place(call, size, &placement, err));
    return hr_place_tensor(call, in, &placement, out, err);
}
