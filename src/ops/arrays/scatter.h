/* Writing at positions that a tensor gives. Indices are checked as in ops/arrays/gather.h. */
#ifndef HR_OPS_ARRAYS_SCATTER_H
#define HR_OPS_ARRAYS_SCATTER_H

#include "ops/arrays/axes.h"

typedef struct {
    int64_t segments;
} hr_segment_params;

extern const hr_op hr_op_unsorted_segment_sum, hr_op_unsorted_segment_min; /* (x ids) */

/* The axes of x from `axis` on begin with those of the indices, which become one axis of `length`. */
typedef struct {
    int64_t axis, length;
} hr_scatter_params;

/* (x indices). Slices are folded in their order. The sum is the gradient of gather. */
extern const hr_op hr_op_scatter_sum, hr_op_scatter_min;

typedef struct {
    int64_t axes; /* the first axes of the variable, which an index counts through as if they were one */
} hr_overwrite_params;

extern const hr_op hr_op_overwrite; /* (variable indices updates) */

#endif
