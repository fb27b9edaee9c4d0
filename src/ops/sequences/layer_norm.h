/* Normalisation of each sample by its own mean and variance. */
#ifndef HR_OPS_SEQUENCES_LAYER_NORM_H
#define HR_OPS_SEQUENCES_LAYER_NORM_H

#include "ops/op.h"

typedef struct {
    int64_t axes; /* how many of the last ones */
    double epsilon;
} hr_layer_norm_params;

extern const hr_op hr_op_layer_norm; /* (x, weight?, bias?) */

/* (dy, x, weight?) to the gradients of x, the weight and the bias. */
extern const hr_op hr_op_layer_norm_grad;

typedef struct {
    int64_t groups;
    double epsilon;
} hr_group_norm_params;

extern const hr_op hr_op_group_norm; /* (x, weight?, bias?) */

#endif
