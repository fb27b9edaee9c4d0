/* Reading at positions that a tensor gives. Indices are of any integer type; one outside its axis, or below
 * 0, fails the run. */
#ifndef HR_OPS_ARRAYS_GATHER_H
#define HR_OPS_ARRAYS_GATHER_H

#include "ops/arrays/axes.h"

extern const hr_op hr_op_gather; /* (x indices), with hr_axis_params */

typedef struct {
    int64_t depth;
    int dtype; /* an hr_dtype; mind that 0 is HR_BOOL */
} hr_one_hot_params;

extern const hr_op hr_op_one_hot; /* (indices) */

/* (indices), with hr_shape_params. The last axis holds a position in that shape; it goes, and the result
 * counts the elements before that position, as int64. */
extern const hr_op hr_op_flat_index;

hr_ref hr_take(hr_builder *builder, hr_ref x, hr_ref indices, int64_t axis);

/* Each line of `indices` along `axis` picks from the same line of `x`. The other axes agree, and the indices
 * are int64 and known to be in range. */
hr_ref hr_take_along(hr_builder *builder, hr_ref x, hr_ref indices, int axis);

/* For indices whose last axis holds a position on the first `*axes` axes of `shape`: their flat index. */
hr_ref hr_flatten_positions(hr_builder *builder, hr_ref indices, const hr_shape *shape, int *axes);

#endif
