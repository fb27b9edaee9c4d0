#include "ops/elementwise.h"

static hr_status infer_same(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    HR_TRY(hr_expect_float("the input", in[0], HR_ANY_RANK, err));
    *out = *in[0];
    return in[1] ? hr_expect_type("the second input", in[1], in[0], err) : HR_OK;
}

static hr_value add_gradient(const hr_backward *use, size_t input) {
    (void)input;
    return use->out_gradient[0];
}

/* Reads the output rather than the input, whose memory is then free for the rest of the step. */
static hr_value relu_gradient(const hr_backward *use, size_t input) {
    (void)input;
    return HR_APPLY(use->builder, &hr_op_relu_grad, NULL, use->out[0], use->out_gradient[0]);
}

const hr_op hr_op_add = {
    {.name = "add", .doc = "a + b."}, .inputs = 2, .outputs = 1, .infer = infer_same,
    .gradient = add_gradient,
};

const hr_op hr_op_relu = {
    {.name = "relu", .doc = "max(x, 0); NaN stays NaN."},
    .inputs = 1,
    .outputs = 1,
    .infer = infer_same,
    .gradient = relu_gradient,
};

const hr_op hr_op_relu_grad = {
    {.name = "relu_grad", .doc = "The gradient of relu."},
    .inputs = 2,
    .outputs = 1,
    .infer = infer_same,
};
