/* Normalising each channel of [batch, channels, ...]. The other inputs hold one float a channel, and may be
 * wider than x. */
#ifndef HR_OPS_BATCH_NORM_H
#define HR_OPS_BATCH_NORM_H

#include "ops/op.h"

/* Whose rows the statistics are of. Unless they are this process's alone, the gradient is a collective. */
typedef enum { HR_OWN_ROWS, HR_ALL_RANKS, HR_OTHER_RANKS } hr_norm_rows;

typedef struct {
    double epsilon;
    int rows; /* an hr_norm_rows */
} hr_batch_norm_params;

/* (x, weight, bias) -> (y, mean, variance). The last two have the weight's type, and the variance is biased.
 */
extern const hr_op hr_op_batch_norm;
extern const hr_op hr_op_batch_norm_inference; /* (x, weight, bias, mean, variance) */
extern const hr_op hr_op_batch_norm_grad;      /* (x, dy, weight, mean, variance) -> (dx, dweight, dbias) */

/* batch_norm_inference, with the gradient of training: the statistics are those of x over the ranks. */
extern const hr_op hr_op_global_batch_norm;

/* 1 / sqrt(variance + epsilon), in float32. */
hr_ref hr_inverse_deviation(hr_builder *builder, const hr_batch_norm_params *params, hr_ref variance);

#endif
