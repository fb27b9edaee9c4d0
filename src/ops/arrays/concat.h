/* Joining tensors along an axis, and parting them. */
#ifndef HR_OPS_ARRAYS_CONCAT_H
#define HR_OPS_ARRAYS_CONCAT_H

#include "ops/arrays/axes.h"

typedef struct {
    int64_t axis, parts; /* either so many equal parts, */
    hr_int_list sizes;   /* or these */
} hr_parts_params;

extern const hr_op hr_op_concat, hr_op_pack; /* (values...), with hr_axis_params */
extern const hr_op hr_op_split;              /* (x) */

hr_ref hr_concat(hr_builder *builder, const hr_ref *values, size_t count, int64_t axis);

/* Equal parts, or NULL. */
const hr_ref *hr_split(hr_builder *builder, hr_ref x, int64_t axis, size_t parts);

#endif
