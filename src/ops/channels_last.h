/* The compiler's own forms of the operators on pictures, for [batch, height, width, channels]. Weights keep
 * their layout. None has a gradient, and a backend need not have them. */
#ifndef HR_OPS_CHANNELS_LAST_H
#define HR_OPS_CHANNELS_LAST_H

#include "ops/batch_norm.h"
#include "ops/convolution.h"
#include "ops/pooling.h"

typedef enum { HR_CLAMP_NONE, HR_CLAMP_RELU, HR_CLAMP_RELU6 } hr_clamp;

/* Where this is on, the last of the inputs given holds coefficients, and x is read as
 * activation(x * scale + shift). */
typedef struct {
    bool is_on;
    int activation; /* an hr_clamp */
} hr_input_norm;

/* The tallest window, with its dilation, that can have one. */
enum { HR_MOST_NORMALIZED_ROWS = 16 };

typedef struct {
    hr_conv2d_params base;
    int activation; /* an hr_clamp */
    hr_input_norm input_norm;
    bool has_constant_weight; /* of float32, which a kernel may read as it prepares */
} hr_conv2d_last_params;

typedef struct {
    hr_pool2d_params base;
    hr_input_norm input_norm;
} hr_max_pool2d_last_params;

typedef struct {
    hr_batch_norm_params base;
    int activation; /* an hr_clamp */
} hr_norm_last_params;

/* For the descriptors of operators whose parameters start with those of a convolution, or of pooling. */
/* clang-format off */
#define HR_CONVOLUTION_LAST_PARAMS \
    {HR_WINDOW_PARAM(hr_conv2d_params, stride, 1), .fallback = "1"}, \
    {HR_WINDOW_PARAM(hr_conv2d_params, padding, 0), .fallback = "0"}, \
    {HR_WINDOW_PARAM(hr_conv2d_params, dilation, 1), .fallback = "1"}, \
    {HR_PARAM(hr_conv2d_params, groups, INT), .fallback = "1"}

#define HR_POOL_LAST_PARAMS \
    {HR_WINDOW_PARAM(hr_pool2d_params, size, 1)}, \
    {HR_WINDOW_PARAM(hr_pool2d_params, stride, 1), .fallback = "null"}, \
    {HR_WINDOW_PARAM(hr_pool2d_params, padding, 0), .fallback = "0"}, \
    {HR_PARAM(hr_pool2d_params, ceil_mode, BOOL), .fallback = "false"}
/* clang-format on */

/* (x, weight, optional shift, scale and addend): activation(convolution * scale + shift + addend) */
extern const hr_op hr_op_conv2d_last;
extern const hr_op hr_op_conv2d_input_grad_last;  /* (dy, weight) */
extern const hr_op hr_op_conv2d_weight_grad_last; /* (x, dy) */

extern const hr_op hr_op_channel_sum_last; /* (x) */
extern const hr_op hr_op_moments_last;     /* (x) -> (mean, variance), in float32 */

/* (x, weight, bias, mean, variance, optional addend): activation(batch_norm_inference + addend) */
extern const hr_op hr_op_normalize_last;

/* (weight, bias, mean, variance) -> float32 [2, channels]: the scale and shift that normalize_last would use.
 */
extern const hr_op hr_op_norm_coefficients;

/* (x, dy, weight, mean, variance, bias if there is an activation) -> (dx, dweight, dbias). `dy` is the
 * gradient after the activation, whose input is computed again from x. */
extern const hr_op hr_op_batch_norm_grad_last;

enum { HR_MOST_POOL_TAPS = 256 };

extern const hr_op hr_op_max_pool2d_last;      /* (x) -> (y, the tap of each largest value as uint8) */
extern const hr_op hr_op_max_pool2d_grad_last; /* (dy, taps), with an input_size */
extern const hr_op hr_op_avg_pool2d_last;      /* (x) */
extern const hr_op hr_op_avg_pool2d_grad_last; /* (dy) */

static inline hr_shape hr_shape_channels_last(const hr_shape *first) {
    return (hr_shape){4, {first->dims[0], first->dims[2], first->dims[3], first->dims[1]}};
}

static inline hr_shape hr_shape_channels_first(const hr_shape *last) {
    return (hr_shape){4, {last->dims[0], last->dims[3], last->dims[1], last->dims[2]}};
}

/* The form here of conv2d, or of one of its gradients. */
const hr_op *hr_convolution_op_last(const hr_op *op);

/* As hr_convolution_of(), for the three convolutions here. */
hr_convolution hr_convolution_of_last(const hr_op *op, const hr_conv2d_params *params, const hr_shape *first,
                                      const hr_shape *second);

/* Whether a convolution has enough channels to fill vectors, or needs what only these forms do quickly. */
bool hr_convolution_prefers_last(const hr_convolution *c);

#endif
