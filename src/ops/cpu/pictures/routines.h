/* The inner loops of the kernels on pictures with their channels last. One source, under routines/, is built
 * for each instruction set. A panel is two vectors' worth of channels. */
#ifndef HR_OPS_CPU_PICTURES_ROUTINES_H
#define HR_OPS_CPU_PICTURES_ROUTINES_H

#include "ops/channels_last.h"
#include "ops/cpu/cpu.h"

/* Twelve sums, two factors and a broadcast fill sixteen registers. */
enum { HR_PRODUCT_ROWS = 6, HR_WIDEST_PANEL = 32 };

/* What the next block of work will touch. Routines fetch a little of it as they go, so that memory works
 * while they compute. */
typedef struct {
    const float *next, *end;
} hr_stretch;

typedef struct {
    hr_stretch stretches[2];
    size_t floats_a_step; /* of each; for a product a step is HR_PRODUCT_ROWS rows */
} hr_lookahead;

/* out[row * out_row + column] (+)= the sum over k of a[row * a_row + k * a_step] * b[k * panel + column] */
typedef struct {
    const float *a, *b;
    float *out;
    size_t a_row, a_step, out_row;
    size_t rows, depth, columns; /* `columns` is at most a panel */
    bool adds;
    hr_lookahead *ahead; /* may be NULL */
} hr_panel_product;

/* v * scale + shift + addend, limited to [low, high]. A bound of NaN does not apply. Any pointer may be NULL.
 */
typedef struct {
    const float *scale, *shift; /* by channel */
    const float *addend;        /* laid out as the result is */
    float low, high;
} hr_finish;

/* Pixels from `first` up to `end`, of tensors with `channels` floats a pixel. */
typedef struct {
    size_t first, end, channels;
} hr_pixels;

/* Batch norm's backward pass. g is dy, but zero where `forward` would limit x. */
typedef struct {
    const float *x, *dy, *mean;
    hr_finish forward;
    const float *slope, *offset; /* dx = g * forward.scale + (x - mean) * slope + offset */
} hr_norm_backward;

/* Winograd's F(4x4, 3x3) turns 6 x 6 pixels into as many points, and those into 4 x 4 results. */
enum { HR_TILE_SIDE = 4, HR_PATCH_SIDE = 6, HR_POINTS = HR_PATCH_SIDE * HR_PATCH_SIDE };

/* A square of one picture, which may reach past its edges. */
typedef struct {
    ptrdiff_t corner; /* of its first pixel, in floats from the start of the tensor */
    size_t row_step, pixel_step;
    int top, bottom, left, right; /* the rows and columns of the square that lie inside */
    size_t first_channel, channels;
} hr_tile;

/* Channel c of point p lies at data[p * point_step + c / panel * panel_step + c % panel]. */
typedef struct {
    float *data;
    size_t point_step, panel_step;
} hr_points;

/* Tap t of channel c is the panel at data[t * tap_step + c * channel_step]. */
typedef struct {
    float *data;
    ptrdiff_t tap_step;
    size_t channel_step, channels;
} hr_panel_taps;

/* Along one axis, the taps that reach a position of the result, as offsets in floats. */
typedef struct {
    size_t source, weight;
} hr_tap;

typedef struct {
    const hr_tap *first, *end;
} hr_tap_list;

/* One column of the result, or HR_COLUMNS_AT_ONCE evenly spaced ones that have the same taps. */
enum { HR_COLUMNS_AT_ONCE = 4 };

typedef struct {
    hr_tap_list taps; /* of the first */
    size_t column, count;
} hr_column_group;

/* One row of a depthwise convolution. Weights are [tap][channel]. */
typedef struct {
    const float *source;
    hr_tap_list down;
    const hr_column_group *groups;
    size_t group_count, channels;
    size_t source_step, result_step; /* in floats, between the columns of a group */
    hr_lookahead *ahead;             /* a step is a panel of a group */
} hr_depthwise_row;

/* One window of max pooling. Taps are numbered along rows of `width`. */
typedef struct {
    size_t row_step, channels;
    int rows, columns, first_tap, width;
} hr_pool_patch;

/* A `norm` with a scale is applied to x as it is read. */
typedef struct {
    size_t panel;
    void (*multiply)(const hr_panel_product *product);

    void (*finish)(const hr_finish *finish, const float *in, float *out, hr_pixels pixels);
    /* Applies a norm to `count` channels of one pixel; both pointers are at `first_channel`. */
    void (*copy_normalized)(const hr_finish *norm, const float *in, float *out, size_t first_channel,
                            size_t count);
    /* Both add to two rows of sums: of x - centre and of its square; of g and of g * (x - mean). */
    void (*sum_moments)(const float *x, const float *centre, float *sums, hr_pixels pixels);
    void (*sum_gradients)(const hr_norm_backward *norm, float *sums, hr_pixels pixels);
    void (*norm_input_grad)(const hr_norm_backward *norm, float *dx, hr_pixels pixels);

    /* The two that make points fill the last panel with zeros. */
    void (*patch_to_points)(const float *x, const hr_finish *norm, const hr_tile *patch, hr_points points);
    void (*tile_to_points)(const float *dy, const hr_tile *tile, hr_points points);
    void (*points_to_tile)(hr_points points, const hr_finish *finish, float *y, const hr_tile *tile);
    /* Between the taps of one panel of filters and their points, which are [channel][panel]. */
    void (*taps_to_points)(hr_panel_taps taps, float *points, size_t point_step);
    void (*points_to_taps)(const float *points, size_t point_step, hr_panel_taps taps);

    void (*depthwise)(const hr_depthwise_row *row, const float *weights, float *out);
    void (*depthwise_weight_grad)(const hr_depthwise_row *row, const float *dy, float *sums);

    void (*max_pool)(const hr_pool_patch *patch, const float *x, const hr_finish *norm, float *y,
                     uint8_t *taps);
    void (*max_pool_grad)(const hr_pool_patch *patch, const float *dy, const uint8_t *taps, float *dx);
} hr_picture_routines;

extern const hr_picture_routines hr_picture_routines_avx2, hr_picture_routines_avx512;

const hr_picture_routines *hr_picture_routines_of(const hr_kernel_call *call);

/* With only the bounds set. */
hr_finish hr_finish_of_activation(int activation);

/* Its scale is NULL if the call has none. */
hr_finish hr_finish_of_input_norm(const hr_kernel_call *call, hr_input_norm norm);

bool hr_finish_is_needed(const hr_finish *finish);

#endif
