/* A window that slides over the last two axes of [batch, channels, height, width]. */
#ifndef HR_OPS_WINDOW_H
#define HR_OPS_WINDOW_H

#include "ops/op.h"

/* The window's movement along one axis. */
typedef struct {
    int64_t input, size, stride, padding, output;
} hr_slide;

typedef struct {
    hr_slide y, x;
} hr_window;

/* Starts an hr_param that takes one number for both axes, or [height, width]. */
#define HR_WINDOW_PARAM(owner, field, least)                                                                 \
    HR_PARAM(owner, field, INTS), .min = (least), .max = 65536, .min_count = 1, .max_count = 2

static inline int64_t hr_height_of(hr_int_list pair) {
    return pair.values[0];
}

static inline int64_t hr_width_of(hr_int_list pair) {
    return pair.values[pair.count - 1];
}

/* Where a tap of the window lies in the input. Outside [0, input) it is padding. */
static inline int64_t hr_slide_position(const hr_slide *slide, int64_t output, int64_t tap) {
    return output * slide->stride + tap - slide->padding;
}

static inline bool hr_window_is_inside(const hr_window *window, int64_t y, int64_t x) {
    return y >= 0 && y < window->y.input && x >= 0 && x < window->x.input;
}

/* An output length is 0 where the window is larger than the padded input. */
hr_window hr_window_over(const hr_shape *images, hr_int_list size, hr_int_list stride, hr_int_list padding);

/* For shape rules: the type of `channels` results for each position of the window, which must fit. */
HR_MUST_USE hr_status hr_window_output(const hr_window *window, const hr_type *images, int64_t channels,
                                       hr_type *out, hr_error *err);

#endif
