/* Finding the largest and smallest elements along an axis. Indices are int64. NaN wins, as in PyTorch, and of
 * equal elements the first does. */
#ifndef HR_OPS_ARRAYS_RANKING_H
#define HR_OPS_ARRAYS_RANKING_H

#include "ops/arrays/axes.h"

typedef struct {
    int64_t axis;
    bool keep_dims;
} hr_argmax_params;

extern const hr_op hr_op_argmax, hr_op_argmin; /* (x) */

typedef struct {
    int64_t k, axis;
    bool smallest;
} hr_top_k_params;

extern const hr_op hr_op_top_k;         /* (x) to (values, indices) */
extern const hr_op hr_op_top_k_indices; /* (x); what all of them are made of */

extern const hr_op hr_op_invert_permutation; /* (x) */

#endif
