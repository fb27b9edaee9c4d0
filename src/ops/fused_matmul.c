#include "ops/matrix.h"

static const char *const then_names[] = {"nothing", "mul",  "relu_grad",  "relu",      "relu6", "tanh",
                                         "sigmoid", "silu", "exact_gelu", "tanh_gelu", NULL};

const hr_function_code hr_then_functions[] = {HR_FUNCTION_COUNT,    HR_FUNCTION_mul,   HR_FUNCTION_relu_grad,
                                              HR_FUNCTION_relu,     HR_FUNCTION_relu6, HR_FUNCTION_tanh,
                                              HR_FUNCTION_sigmoid,  HR_FUNCTION_silu,  HR_FUNCTION_exact_gelu,
                                              HR_FUNCTION_tanh_gelu};

static size_t count_outputs(const void *params, size_t input_count) {
    (void)input_count;
    const hr_fused_matmul_params *p = params;
    return p->gives_slope || p->gives_row_sums ? 2 : 1;
}

/* The pass that makes it has matched the other inputs' types. */
static hr_status infer(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_fused_matmul_params *p = params;
    HR_TRY(hr_op_matmul.infer(&p->product, in, out, err));
    if (p->gives_slope) out[1] = out[0];
    if (p->gives_row_sums) out[1] = (hr_type){out->dtype, {1, {out->shape.dims[0]}}};
    return HR_OK;
}

static const hr_param params[] = {
    {.name = "transpose_a",
     .type = HR_PARAM_BOOL,
     .offset = offsetof(hr_fused_matmul_params, product.transpose_a),
     .fallback = "false",
     .doc = "As matmul's."},
    {.name = "transpose_b",
     .type = HR_PARAM_BOOL,
     .offset = offsetof(hr_fused_matmul_params, product.transpose_b),
     .fallback = "false",
     .doc = "As matmul's."},
    {HR_PARAM(hr_fused_matmul_params, has_bias, BOOL), .fallback = "false",
     .doc = "Adds an input to each row."},
    {HR_PARAM(hr_fused_matmul_params, has_addend, BOOL), .fallback = "false",
     .doc = "Adds an input of the result's shape."},
    {HR_PARAM(hr_fused_matmul_params, then, CHOICE), .fallback = "\"nothing\"", .choices = then_names,
     .doc = "What is done to the sum."},
    {HR_PARAM(hr_fused_matmul_params, gives_slope, BOOL), .fallback = "false",
     .doc = "Also gives gelu's slope."},
    {HR_PARAM(hr_fused_matmul_params, gives_row_sums, BOOL), .fallback = "false",
     .doc = "Also sums each row of the left factor."},
};

const hr_op hr_op_fused_matmul = {
    {"fused_matmul", "A matrix product, and what follows it.", HR_PARAMS(hr_fused_matmul_params, params)},
    .inputs = "a b bias? addend? operand?",
    .count_outputs = count_outputs,
    .is_internal = true,
    .infer = infer,
};
