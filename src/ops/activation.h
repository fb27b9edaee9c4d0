/* Operators on each element that are chains of those in ops/elementwise.h. */
#ifndef HR_OPS_ACTIVATION_H
#define HR_OPS_ACTIVATION_H

#include "ops/op.h"

typedef struct {
    bool approximate;
} hr_gelu_params;

typedef struct {
    double alpha;
} hr_alpha_params;

extern const hr_param hr_gelu_param_list[1], hr_elu_param_list[1], hr_leaky_relu_param_list[1];

extern const hr_op hr_op_gelu, hr_op_elu, hr_op_leaky_relu;      /* (x), with parameters */
extern const hr_op hr_op_softplus, hr_op_hsigmoid, hr_op_hswish; /* (x) */
extern const hr_op hr_op_prelu;                                  /* (x, weight) */
extern const hr_op hr_op_clip;                                   /* (x, low, high) */
extern const hr_op hr_op_add_n;                                  /* (values...) */

/* (x), with gelu's parameters. It is no chain, so that a matrix product can give it together with gelu. */
extern const hr_op hr_op_gelu_slope;

#endif
