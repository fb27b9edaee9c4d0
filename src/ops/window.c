#include "ops/window.h"

static hr_slide slide_along(int64_t (*side_of)(hr_int_list), hr_int_list sides, const hr_window_rule *rule) {
    hr_slide slide = {side_of(sides), side_of(rule->size), side_of(rule->stride), side_of(rule->padding),
                      .dilation = rule->dilation.count ? side_of(rule->dilation) : 1};
    int64_t travel = slide.input + 2 * slide.padding - hr_slide_reach(&slide);
    if (rule->rounds_up) travel += slide.stride - 1;
    slide.output = travel < 0 || slide.size == 0 ? 0 : travel / slide.stride + 1;
    if (rule->rounds_up && hr_slide_position(&slide, slide.output - 1, 0) >= slide.input) slide.output--;
    return slide;
}

hr_window hr_window_over(hr_int_list sides, hr_window_rule rule) {
    return (hr_window){slide_along(hr_height_of, sides, &rule), slide_along(hr_width_of, sides, &rule)};
}

hr_status hr_window_output(const hr_window *window, const hr_type *images, int64_t channels, hr_type *out,
                           hr_error *err) {
    if (window->y.output == 0 || window->x.output == 0 || window->y.input == 0 || window->x.input == 0) {
        hr_shape size = {2, {hr_slide_reach(&window->y), hr_slide_reach(&window->x)}};
        return hr_fail(
            err, HR_ERR_TYPE,
            "the window %s does not fit in the input %s, taken as [batch, channels, height, width]",
            hr_shape_format(&size).text, hr_shape_format(&images->shape).text);
    }
    *out =
        (hr_type){images->dtype, {4, {images->shape.dims[0], channels, window->y.output, window->x.output}}};
    return HR_OK;
}
