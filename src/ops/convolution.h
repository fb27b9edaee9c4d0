/* Convolution of [batch, channels, height, width] with [filters, channels / groups, height, width]. */
#ifndef HR_OPS_CONVOLUTION_H
#define HR_OPS_CONVOLUTION_H

#include "ops/window.h"

typedef struct {
    hr_int_list stride, padding;
    hr_int_list dilation;       /* empty means 1 */
    int64_t groups;             /* 0 means 1 */
    hr_int_list output_padding; /* of conv2d_transpose; empty means 0 */
    hr_int_list size;           /* of a gradient: the height and width of its result */
} hr_conv2d_params;

extern const hr_op hr_op_conv2d;             /* (x, weight, optional bias) */
extern const hr_op hr_op_conv2d_transpose;   /* the same, with [channels, filters / groups, height, width] */
extern const hr_op hr_op_conv2d_input_grad;  /* (dy, weight) */
extern const hr_op hr_op_conv2d_weight_grad; /* (x, dy) */

/* What a convolution and its two gradients have in common. */
typedef struct {
    hr_window window;
    size_t batch, channels, filters, groups;
} hr_convolution;

/* `op` is one of those three, and the shapes are those of its first two inputs. */
hr_convolution hr_convolution_of(const hr_op *op, const hr_conv2d_params *params, const hr_shape *first,
                                 const hr_shape *second);

#endif
