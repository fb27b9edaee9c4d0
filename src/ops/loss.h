/* Losses. Parameters that are all zero are the defaults, but for smooth_l1_loss's `beta`. */
#ifndef HR_OPS_LOSS_H
#define HR_OPS_LOSS_H

#include "ops/op.h"

typedef enum { HR_LOSS_MEAN, HR_LOSS_SUM, HR_LOSS_NONE } hr_loss_reduction;

extern const char *const hr_loss_reduction_names[];

/* A whole hr_param, for a field named `reduction`. */
#define HR_LOSS_REDUCTION_PARAM(owner)                                                                       \
    {                                                                                                        \
        HR_PARAM(owner, reduction, CHOICE), .fallback = "\"mean\"", .choices = hr_loss_reduction_names,      \
                                            .doc = "How the losses become one number, if at all."            \
    }

hr_ref hr_reduce_losses(hr_builder *builder, hr_ref losses, int reduction);

typedef struct {
    int reduction; /* an hr_loss_reduction */
    double beta;   /* for smooth_l1_loss alone */
} hr_loss_params;

/* (prediction, target), of one type. */
extern const hr_op hr_op_l1_loss, hr_op_mse_loss, hr_op_smooth_l1_loss;

/* (prediction, target, weight?) */
extern const hr_op hr_op_binary_cross_entropy, hr_op_sigmoid_cross_entropy_with_logits;

extern const hr_op hr_op_l2_loss; /* (x), without parameters */

typedef struct {
    int reduction;
    double smoothing;
    hr_int_list ignore_index; /* at most one label */
} hr_cross_entropy_params;

/* (logits, labels). The classes are the last axis. Labels are floats of the same type, or integers of any
 * type without that axis, or with a length of 1 there; one that is no class fails with HR_ERR_TYPE. */
extern const hr_op hr_op_softmax_cross_entropy;

/* What that is made of, for integer labels. They ignore `reduction`. */
extern const hr_op
    hr_op_label_losses; /* (logits, labels) to the losses and to 0 or 1 for whether each counts */
extern const hr_op hr_op_label_losses_grad; /* (logits, labels, dlosses) */

#endif
