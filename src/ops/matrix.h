/* Matrix products. */
#ifndef HR_OPS_MATRIX_H
#define HR_OPS_MATRIX_H

#include "ops/elementwise.h"

typedef struct {
    bool transpose_a, transpose_b;
} hr_matmul_params;

extern const hr_op hr_op_matmul; /* (a, b) */
extern const hr_op hr_op_dense;  /* (x, weight, bias?) */

hr_ref hr_matmul(hr_builder *builder, hr_ref a, bool transpose_a, hr_ref b, bool transpose_b);

/* `x` as a matrix whose columns are its last axis. */
hr_ref hr_as_rows(hr_builder *builder, hr_ref x);

/* What becomes of a fused product's sum. The two after the first also take an operand, as their first input.
 */
typedef enum {
    HR_THEN_NOTHING,
    HR_THEN_MUL,
    HR_THEN_RELU_GRAD,
    HR_THEN_RELU,
    HR_THEN_RELU6,
    HR_THEN_TANH,
    HR_THEN_SIGMOID,
    HR_THEN_SILU,
    HR_THEN_EXACT_GELU,
    HR_THEN_TANH_GELU,
} hr_then;

extern const hr_function_code hr_then_functions[HR_THEN_TANH_GELU + 1];

typedef struct {
    hr_matmul_params product;
    bool has_bias, has_addend;
    int then;            /* an hr_then */
    bool gives_slope;    /* of a gelu, as a second result */
    bool gives_row_sums; /* instead, of a left factor that is one transposed matrix */
} hr_fused_matmul_params;

enum { HR_MOST_FUSED_MATMUL_INPUTS = 5 };

/* then(a b + bias + addend). After (a, b) come those of the bias, the addend and the operand that it has. */
extern const hr_op hr_op_fused_matmul;

#endif
