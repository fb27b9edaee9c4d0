/* Operators that pair [batch, channels, ...] with one value a channel. */
#ifndef HR_OPS_CHANNEL_H
#define HR_OPS_CHANNEL_H

#include "ops/op.h"

extern const hr_op hr_op_bias_add;    /* (x, bias) */
extern const hr_op hr_op_channel_sum; /* (x) */

/* One value a channel, shaped to broadcast over `x`. */
hr_ref hr_by_channel(hr_builder *builder, hr_ref values, const hr_type *x);

/* For shape rules: `values` must hold one float for each channel of `x`. */
HR_MUST_USE hr_status hr_expect_by_channel(const char *role, const hr_type *values, const hr_type *x,
                                           hr_error *err);

HR_MUST_USE hr_status hr_expect_channels(const hr_type *x, hr_error *err);

#endif
