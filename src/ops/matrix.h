/* Matrix products. */
#ifndef HR_OPS_MATRIX_H
#define HR_OPS_MATRIX_H

#include "ops/op.h"

typedef struct {
    bool transpose_a, transpose_b;
} hr_matmul_params;

extern const hr_op hr_op_matmul; /* (a, b) */

#endif
