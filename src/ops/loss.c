#include "ops/loss.h"

#include "ops/build.h"

static const hr_type scalar = {.dtype = HR_F32};

static hr_status infer_loss(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    const hr_type *logits = in[0], *labels = in[1];
    HR_TRY(hr_expect_float("the prediction", logits, 2, err));
    hr_shape row = {1, {logits->shape.dims[0]}}, column = {2, {logits->shape.dims[0], 1}};
    bool one_a_sample = hr_shape_equal(&labels->shape, &row) || hr_shape_equal(&labels->shape, &column);
    if (!one_a_sample || !hr_dtype_is_integer(labels->dtype))
        return hr_fail(err, HR_ERR_TYPE,
                       "the labels are %s, expected an integer for each row of the prediction %s",
                       hr_type_format(labels).text, hr_shape_format(&logits->shape).text);
    *out = scalar;
    return HR_OK;
}

static hr_status infer_loss_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_loss(params, in, out, err));
    *out = *in[0];
    return hr_expect_type("the gradient", in[2], &scalar, err);
}

static hr_ref cross_entropy_gradient(const hr_backward *use, size_t input) {
    if (input != 0) return HR_NO_REF;
    return HR_APPLY(use->builder, &hr_op_softmax_cross_entropy_grad, NULL, use->in[0], use->in[1],
                    use->out_gradient[0]);
}

const hr_op hr_op_softmax_cross_entropy = {
    {.name = "softmax_cross_entropy", .doc = "The mean of -log(softmax(logits)[label])."},
    .inputs = "logits labels",
    .infer = infer_loss,
    .gradient = cross_entropy_gradient,
};

const hr_op hr_op_softmax_cross_entropy_grad = {
    {.name = "softmax_cross_entropy_grad", .doc = "The gradient of softmax_cross_entropy's logits."},
    .inputs = "logits labels dy",
    .is_internal = true,
    .infer = infer_loss_grad,
};

hr_op_family hr_loss_ops = {&hr_op_softmax_cross_entropy, &hr_op_softmax_cross_entropy_grad, NULL};
