#include "ops/sequences/ctc.h"

#include "ops/build.h"
#include "ops/sequences/softmax.h"

static hr_status infer_alignments(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    static const char *const roles[] = {"logits", "targets", "input_lengths", "target_lengths"};
    int64_t blank = ((const hr_ctc_params *)params)->blank;
    HR_TRY(hr_expect_float(roles[0], in[0], 3, err));
    const hr_shape *logits = &in[0]->shape;
    for (size_t i = 1; i < HR_COUNTOF(roles); i++) {
        HR_TRY(hr_expect_integer(roles[i], in[i], i == 1 ? 2 : 1, err));
        if (in[i]->shape.dims[0] != logits->dims[0])
            return hr_fail(err, HR_ERR_TYPE, "%s %s and the logits %s differ in their batch", roles[i],
                           hr_shape_format(&in[i]->shape).text, hr_shape_format(logits).text);
    }
    if (blank >= logits->dims[2])
        return hr_fail(err, HR_ERR_TYPE, "the blank %" PRId64 " is no class of the logits %s", blank,
                       hr_shape_format(logits).text);
    out[0] = (hr_type){HR_F32, {1, {logits->dims[0]}}};
    out[1] = *in[0];
    return HR_OK;
}

static hr_ref alignments_gradient(const hr_backward *use, size_t input) {
    hr_builder *b = use->builder;
    if (use->out_gradient[1] != HR_NO_REF) {
        hr_error cause;
        return b->fail(b, hr_fail(&cause, HR_ERR_UNSUPPORTED, "the gradient of ctc_loss has no gradient"),
                       &cause);
    }
    const hr_type *logs = &use->in_type[input];
    hr_ref dlosses = hr_reshape(b, use->out_gradient[0], &(hr_shape){3, {logs->shape.dims[0], 1, 1}});
    return HR_OP(b, mul, use->out[1], hr_cast_to(b, dlosses, logs->dtype));
}

static void expand_ctc_loss(const hr_use *use, hr_ref *out) {
    const hr_ctc_params *params = use->params;
    hr_builder *b = use->builder;
    hr_ref logs = HR_APPLY(b, &hr_op_log_softmax, &(hr_softmax_params){-1}, use->in[0]);
    hr_ref losses = HR_APPLY(b, &hr_op_ctc_alignments, params, logs, use->in[1], use->in[2], use->in[3]);
    if (params->reduction == HR_LOSS_MEAN)
        losses = HR_OP(b, div, losses,
                       HR_OP(b, maximum, hr_cast_to(b, use->in[3], HR_F32), hr_scalar(b, HR_F32, 1)));
    *out = hr_cast_to(b, hr_reduce_losses(b, losses, params->reduction), use->in_type[0].dtype);
}

static const hr_param params[] = {
    HR_LOSS_REDUCTION_PARAM(hr_ctc_params),
    {HR_PARAM(hr_ctc_params, blank, INT), .fallback = "0", .max = INT32_MAX,
     .doc = "The class that stands for no label."},
    {HR_PARAM(hr_ctc_params, zero_infinity, BOOL), .fallback = "false",
     .doc = "Gives 0, not infinity, for a target that no alignment reaches. Its gradient is 0 either way."},
};

const hr_op hr_op_ctc_loss = {
    {"ctc_loss",
     "-log of the chance of all the alignments of padded targets with logits [batch, time, classes], where "
     "PyTorch has time first. The mean first divides each loss by its target's length.",
     HR_PARAMS(hr_ctc_params, params)},
    .inputs = "logits targets input_lengths target_lengths",
    .expand = expand_ctc_loss,
};

const hr_op hr_op_ctc_alignments = {
    {"ctc_alignments", "Each sequence's CTC loss, and its slope.", HR_PARAMS(hr_ctc_params, params)},
    .inputs = "logs targets input_lengths target_lengths",
    .outputs = 2,
    .is_internal = true,
    .infer = infer_alignments,
    .gradient = alignments_gradient,
};

hr_op_family hr_ctc_ops = {&hr_op_ctc_loss, &hr_op_ctc_alignments, NULL};
