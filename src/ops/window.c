#include "ops/window.h"

static hr_slide slide_along(int64_t input, int64_t size, int64_t stride, int64_t padding) {
    int64_t travel = input + 2 * padding - size;
    return (hr_slide){input, size, stride, padding, .output = travel < 0 ? 0 : travel / stride + 1};
}

hr_window hr_window_over(const hr_shape *images, hr_int_list size, hr_int_list stride, hr_int_list padding) {
    return (hr_window){
        .y = slide_along(images->dims[2], hr_height_of(size), hr_height_of(stride), hr_height_of(padding)),
        .x = slide_along(images->dims[3], hr_width_of(size), hr_width_of(stride), hr_width_of(padding)),
    };
}

hr_status hr_window_output(const hr_window *window, const hr_type *images, int64_t channels, hr_type *out,
                           hr_error *err) {
    if (window->y.output == 0 || window->x.output == 0 || window->y.input == 0 || window->x.input == 0) {
        hr_shape size = {2, {window->y.size, window->x.size}};
        return hr_fail(
            err, HR_ERR_TYPE,
            "the window %s does not fit in the input %s, taken as [batch, channels, height, width]",
            hr_shape_format(&size).text, hr_shape_format(&images->shape).text);
    }
    *out =
        (hr_type){images->dtype, {4, {images->shape.dims[0], channels, window->y.output, window->x.output}}};
    return HR_OK;
}
