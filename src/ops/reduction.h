/* Operators that fold axes away. */
#ifndef HR_OPS_REDUCTION_H
#define HR_OPS_REDUCTION_H

#include "ops/op.h"

typedef struct {
    hr_int_list axis; /* without `values`: all */
    bool keep_dims;
} hr_reduce_params;

/* (x) */
extern const hr_op hr_op_reduce_sum, hr_op_reduce_mean, hr_op_reduce_prod, hr_op_reduce_max, hr_op_reduce_min,
    hr_op_reduce_all, hr_op_reduce_any;

typedef enum { HR_FOLD_SUM, HR_FOLD_PRODUCT, HR_FOLD_MAX, HR_FOLD_MIN } hr_fold;

/* The axes from `first` up to `end` get a length of 1. A sum of floats is multiplied by `scale`. */
typedef struct {
    int fold; /* an hr_fold */
    int64_t first, end;
    double scale;
} hr_fold_params;

/* What the others are made of: (x), of floats, int32, int64 or bool. */
extern const hr_op hr_op_fold;

#endif
