/* Reordering axes. */
#ifndef HR_OPS_ARRAYS_TRANSPOSE_H
#define HR_OPS_ARRAYS_TRANSPOSE_H

#include "ops/arrays/axes.h"

typedef struct {
    hr_int_list perm; /* without `values`: the axes reversed */
} hr_transpose_params;

/* (x). It becomes a reshape if no element moves, and otherwise hr_op_permute, whose `perm` names each axis by
 * its number from 0. */
extern const hr_op hr_op_transpose, hr_op_permute;

/* Axis i of the result is the axis of `x` at position i of the list. */
#define HR_TRANSPOSE(builder, x, ...)                                                                        \
    HR_APPLY(builder, &hr_op_transpose,                                                                      \
             (&(hr_transpose_params){{(const int64_t[]){__VA_ARGS__},                                        \
                                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)}}),           \
             x)

hr_ref hr_swap_axes(hr_builder *builder, hr_ref x, int64_t one, int64_t other);

#endif
