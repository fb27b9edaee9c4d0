#include "ops/build.h"
#include "ops/loss.h"
#include "ops/reduction.h"
#include "ops/sequences/softmax.h"

static hr_status infer_losses(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    const hr_type *logits = in[0], *labels = in[1];
    HR_TRY(hr_expect_float("the prediction", logits, logits->shape.rank == 0 ? 2 : HR_ANY_RANK, err));
    hr_shape rows = logits->shape, column = logits->shape;
    column.dims[--rows.rank] = 1;
    bool one_a_row = hr_shape_equal(&labels->shape, &rows) || hr_shape_equal(&labels->shape, &column);
    if (!one_a_row || !hr_dtype_is_integer(labels->dtype))
        return hr_fail(err, HR_ERR_TYPE,
                       "the labels are %s, expected an integer for each row of the prediction %s, or a "
                       "probability for each element",
                       hr_type_format(labels).text, hr_shape_format(&logits->shape).text);
    out[0] = out[1] = (hr_type){HR_F32, rows}; /* 16 bits could not count the rows */
    return HR_OK;
}

static hr_status infer_losses_grad(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    hr_type losses[2];
    HR_TRY(infer_losses(params, in, losses, err));
    *out = *in[0];
    return hr_expect_type("the gradient", in[2], losses, err);
}

static hr_ref losses_gradient(const hr_backward *use, size_t input) {
    if (use->out_gradient[0] == HR_NO_REF) return HR_NO_REF;
    return HR_APPLY(use->builder, &hr_op_label_losses_grad, use->params, use->in[input], use->in[1],
                    use->out_gradient[0]);
}

/* The result is dlosses * slope, where the slope is softmax(logits) less a constant, or 0 in an ignored row.
 */
static hr_ref losses_grad_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    hr_ref logits = use->in[0], labels = use->in[1], outer = use->out_gradient[0];
    if (input == 2) {
        hr_ref slope = HR_APPLY(b, use->op, use->params, logits, labels, hr_full(b, &use->in_type[2], 1));
        hr_ref sums = hr_reduce_axis(b, &hr_op_reduce_sum, HR_OP(b, mul, outer, slope), -1);
        return hr_cast_to(b, hr_reshape(b, sums, &use->in_type[2].shape), HR_F32);
    }
    hr_shape column = use->in_type[0].shape;
    column.dims[column.rank - 1] = 1;
    hr_ref counts = hr_result(HR_APPLY_ALL(b, &hr_op_label_losses, use->params, logits, labels), 1);
    hr_ref weights = hr_reshape(b, HR_OP(b, mul, counts, use->in[2]), &column);
    hr_ref weighted = HR_OP(b, mul, outer, hr_cast_to(b, weights, use->in_type[0].dtype));
    return hr_softmax_backward(b, hr_softmax(b, logits), weighted);
}

static hr_ref with_integer_labels(const hr_use *use) {
    const hr_cross_entropy_params *params = use->params;
    hr_builder *b = use->builder;
    const hr_ref *rows = HR_APPLY_ALL(b, &hr_op_label_losses, params, use->in[0], use->in[1]);
    if (!rows) return HR_NO_REF;
    if (params->reduction != HR_LOSS_MEAN || params->ignore_index.count == 0)
        return hr_reduce_losses(b, rows[0], params->reduction);
    hr_ref count = HR_OP(b, maximum, hr_reduce_all(b, &hr_op_reduce_sum, rows[1]), hr_scalar(b, HR_F32, 1));
    return HR_OP(b, div, hr_reduce_all(b, &hr_op_reduce_sum, rows[0]), count);
}

static hr_ref with_probabilities(const hr_use *use) {
    const hr_cross_entropy_params *params = use->params;
    hr_builder *b = use->builder;
    if (params->ignore_index.count > 0) return hr_refuse(b, "\"ignore_index\" needs integer labels");
    hr_ref logs = HR_APPLY(b, &hr_op_log_softmax, &(hr_softmax_params){-1}, use->in[0]);
    if (logs == HR_NO_REF) return HR_NO_REF;
    hr_shape rows = use->in_type[0].shape;
    double classes = (double)rows.dims[--rows.rank];
    hr_ref labels = hr_cast_to(b, use->in[1], use->in_type[0].dtype);
    if (params->smoothing > 0)
        labels = hr_shift(b, hr_scale(b, labels, 1 - params->smoothing), params->smoothing / classes);
    hr_ref sums = hr_reduce_axis(b, &hr_op_reduce_sum, HR_OP(b, mul, logs, labels), -1);
    return hr_reduce_losses(b, HR_OP(b, neg, hr_reshape(b, sums, &rows)), params->reduction);
}

static void expand_cross_entropy(const hr_use *use, hr_ref *out) {
    const hr_type *logits = &use->in_type[0], *labels = &use->in_type[1];
    bool is_soft = hr_dtype_is_real(labels->dtype) && hr_shape_equal(&labels->shape, &logits->shape);
    *out =
        hr_cast_to(use->builder, is_soft ? with_probabilities(use) : with_integer_labels(use), logits->dtype);
}

static const hr_param params[] = {
    HR_LOSS_REDUCTION_PARAM(hr_cross_entropy_params),
    {HR_PARAM(hr_cross_entropy_params, smoothing, NUMBER), .fallback = "0", .max = 1,
     .doc = "The share of each label that is spread evenly over all the classes."},
    {HR_PARAM(hr_cross_entropy_params, ignore_index, INTS), .fallback = "null", .max_count = 1,
     .doc = "A label whose rows have no loss and are left out of the mean. The mean of no rows is 0."},
};

const hr_op hr_op_softmax_cross_entropy = {
    {"softmax_cross_entropy",
     "-log(softmax(logits)[label]), with the classes in the last axis. Labels are integers, or probabilities "
     "in the shape of the logits.",
     HR_PARAMS(hr_cross_entropy_params, params)},
    .inputs = "logits labels",
    .expand = expand_cross_entropy,
};

const hr_op hr_op_label_losses = {
    {"label_losses", "Each row's cross-entropy, and whether it counts.",
     HR_PARAMS(hr_cross_entropy_params, params)},
    .inputs = "logits labels",
    .outputs = 2,
    .is_internal = true,
    .infer = infer_losses,
    .gradient = losses_gradient,
};

const hr_op hr_op_label_losses_grad = {
    {"label_losses_grad", "The gradient of label_losses' logits.",
     HR_PARAMS(hr_cross_entropy_params, params)},
    .inputs = "logits labels dy",
    .is_internal = true,
    .infer = infer_losses_grad,
    .gradient = losses_grad_gradient,
};

hr_op_family hr_cross_entropy_ops = {&hr_op_softmax_cross_entropy, &hr_op_label_losses,
                                     &hr_op_label_losses_grad, NULL};
