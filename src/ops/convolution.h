/* Convolution of [batch, channels, height, width] with [filters, channels, height, width]. */
#ifndef HR_OPS_CONVOLUTION_H
#define HR_OPS_CONVOLUTION_H

#include "ops/window.h"

typedef struct {
    hr_int_list stride, padding;
} hr_conv2d_params;

extern const hr_op hr_op_conv2d;             /* (x, weight, optional bias) */
extern const hr_op hr_op_conv2d_input_grad;  /* (x, weight, dy); only the shape of x matters */
extern const hr_op hr_op_conv2d_weight_grad; /* (x, weight, dy); only the shape of the weight matters */

hr_window hr_conv2d_window(const hr_conv2d_params *params, const hr_shape *x, const hr_shape *weight);

#endif
