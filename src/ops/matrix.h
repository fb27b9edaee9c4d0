/* Matrix products. */
#ifndef HR_OPS_MATRIX_H
#define HR_OPS_MATRIX_H

#include "ops/op.h"

typedef struct {
    bool transpose_a, transpose_b;
} hr_matmul_params;

extern const hr_op hr_op_matmul; /* (a, b) */
extern const hr_op hr_op_dense;  /* (x, weight, bias?) */

hr_ref hr_matmul(hr_builder *builder, hr_ref a, bool transpose_a, hr_ref b, bool transpose_b);

/* `x` as a matrix whose columns are its last axis. */
hr_ref hr_as_rows(hr_builder *builder, hr_ref x);

#endif
