/* Losses. Each gives the mean over the batch, as a scalar. */
#ifndef HR_OPS_LOSS_H
#define HR_OPS_LOSS_H

#include "ops/op.h"

/* Logits are [batch, classes]. Labels are [batch] or [batch, 1], of any integer type; one that is no class
 * fails the kernel with HR_ERR_TYPE. */
extern const hr_op hr_op_softmax_cross_entropy;      /* (logits, labels) */
extern const hr_op hr_op_softmax_cross_entropy_grad; /* (logits, labels, dloss) */

#endif
