/* Normalising each channel of [batch, channels, ...]. The other inputs hold one float a channel, and may be
 * wider than x. */
#ifndef HR_OPS_BATCH_NORM_H
#define HR_OPS_BATCH_NORM_H

#include "ops/op.h"

typedef struct {
    double epsilon;
} hr_batch_norm_params;

/* (x, weight, bias) -> (y, mean, variance). The last two have the weight's type, and the variance is biased.
 */
extern const hr_op hr_op_batch_norm;
extern const hr_op hr_op_batch_norm_inference; /* (x, weight, bias, mean, variance) */
extern const hr_op hr_op_batch_norm_grad;      /* (x, dy, weight, mean, variance) -> (dx, dweight, dbias) */

/* 1 / sqrt(variance + epsilon), in float32. */
hr_ref hr_inverse_deviation(hr_builder *builder, const hr_batch_norm_params *params, hr_ref variance);

#endif
