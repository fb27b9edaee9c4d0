/* Sums of squares, and other summaries of a whole tensor. They work in float32, whatever floats they are
 * given. */
#ifndef HR_OPS_ARRAYS_NORMS_H
#define HR_OPS_ARRAYS_NORMS_H

#include "ops/reduction.h"

typedef struct {
    hr_int_list axis; /* without `values`: all */
    double epsilon;   /* of l2_normalize */
} hr_rescaling_params;

extern const hr_op hr_op_norm;         /* (x), with hr_reduce_params */
extern const hr_op hr_op_l2_normalize; /* (x) */
extern const hr_op hr_op_clip_by_norm; /* (x limit) */

#endif
