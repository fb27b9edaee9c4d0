/* A window that slides over the last two axes of [batch, channels, height, width]. */
#ifndef HR_OPS_WINDOW_H
#define HR_OPS_WINDOW_H

#include "ops/op.h"

/* The window's movement along one axis. */
typedef struct {
    int64_t input, size, stride, padding, dilation, output;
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
    return output * slide->stride + tap * slide->dilation - slide->padding;
}

static inline bool hr_window_is_inside(const hr_window *window, int64_t y, int64_t x) {
    return y >= 0 && y < window->y.input && x >= 0 && x < window->x.input;
}

/* From the first tap to the last. */
static inline int64_t hr_slide_reach(const hr_slide *slide) {
    return (slide->size - 1) * slide->dilation + 1;
}

/* The height and width of [batch, channels, height, width]. */
static inline hr_int_list hr_sides_of(const hr_shape *images) {
    return (hr_int_list){&images->dims[2], 2};
}

typedef struct {
    hr_int_list size, stride, padding, dilation; /* an empty `dilation` means 1 */
    bool rounds_up;                              /* a last window may hang over the end of the padding */
} hr_window_rule;

/* An output length is 0 where the window is larger than the padded input. */
hr_window hr_window_over(hr_int_list sides, hr_window_rule rule);

/* Starts an hr_param for the height and width of a result. */
#define HR_SIDES_PARAM(owner, field)                                                                         \
    HR_PARAM(owner, field, INTS), .min = 1, .max = 0x1p31, .min_count = 1, .max_count = 2

/* For shape rules: the type of `channels` results for each position of the window, which must fit. */
HR_MUST_USE hr_status hr_window_output(const hr_window *window, const hr_type *images, int64_t channels,
                                       hr_type *out, hr_error *err);

#endif
