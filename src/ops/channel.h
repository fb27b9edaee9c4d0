/* Operators that pair [batch, channels, ...] with one value a channel. */
#ifndef HR_OPS_CHANNEL_H
#define HR_OPS_CHANNEL_H

#include "ops/op.h"

extern const hr_op hr_op_bias_add;    /* (x, bias) */
extern const hr_op hr_op_channel_sum; /* (x) */

/* For shape rules: `bias` must hold one float for each channel of `x`. */
HR_MUST_USE hr_status hr_expect_bias(const hr_type *bias, const hr_type *x, hr_error *err);

#endif
