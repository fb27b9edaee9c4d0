/* The softmax and its logarithm. */
#ifndef HR_OPS_SEQUENCES_SOFTMAX_H
#define HR_OPS_SEQUENCES_SOFTMAX_H

#include "ops/op.h"

typedef struct {
    int64_t axis;
} hr_softmax_params;

extern const hr_op hr_op_softmax, hr_op_log_softmax; /* (x) */

/* (x), along the last axis and without parameters. */
extern const hr_op hr_op_softmax_rows, hr_op_log_softmax_rows;

/* Along the last axis. The second gives the gradient of x from the result `y`. */
hr_ref hr_softmax(hr_builder *builder, hr_ref x);
hr_ref hr_softmax_backward(hr_builder *builder, hr_ref y, hr_ref dy);

#endif
