/* Optimizer steps, which change variables in place. */
#ifndef HR_OPS_UPDATE_H
#define HR_OPS_UPDATE_H

#include "ops/op.h"

typedef struct {
    double momentum, weight_decay;
    bool nesterov;
} hr_momentum_params;

extern const hr_op hr_op_momentum; /* (weight, velocity, gradient, learning rate) gives (weight, velocity) */

extern const hr_param hr_momentum_param_list[3];

#endif
