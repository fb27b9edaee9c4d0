/* Whether a batch ends in a step, and at which rate and scale. */
#include "ops/backend.h"
#include "train/optimizer/optimizer.h"

/* By then a dynamic scale has come down to 1 from any usual start, so the scale is not the cause. */
enum { MOST_OVERFLOWS_IN_A_ROW = 100 };

static double scheduled_rate(const hr_optimizer *optimizer) {
    if (!optimizer->schedule) return optimizer->options.learning_rate;
    uint64_t steps = (uint64_t)optimizer->planned_steps, step = HR_MIN((uint64_t)optimizer->steps, steps - 1);
    return optimizer->options.learning_rate *
           optimizer->schedule->share(optimizer->schedule_params, step, steps);
}

static void adjust_scale(hr_optimizer *optimizer, bool has_overflowed) {
    optimizer->skipped_steps += has_overflowed;
    optimizer->overflows_in_a_row = has_overflowed ? optimizer->overflows_in_a_row + 1 : 0;
    optimizer->steady_steps = has_overflowed ? 0 : optimizer->steady_steps + 1;
    if (optimizer->scaling != HR_SCALING_DYNAMIC) return;
    if (has_overflowed) optimizer->loss_scale = fmaxf(optimizer->loss_scale / 2, 1);
    if (optimizer->steady_steps < optimizer->options.loss_scale_interval) return;
    optimizer->steady_steps = 0;
    if (isfinite(2 * optimizer->loss_scale)) optimizer->loss_scale *= 2;
}

static bool may_be_overflow(const hr_optimizer *optimizer) {
    if (optimizer->scaling == HR_SCALING_NONE) return false;
    if (optimizer->scaling == HR_SCALING_DYNAMIC) return optimizer->loss_scale > 1;
    return optimizer->overflows_in_a_row < MOST_OVERFLOWS_IN_A_ROW;
}

static void forget_pending(hr_optimizer *optimizer) {
    optimizer->pending_batches = 0;
    optimizer->pending_share = 0;
    optimizer->pending_weights = 0;
}

/* Only a step's first batch overwrites the sums, so a weight that joins later would bring an old one. */
static hr_status check_same_weights(hr_optimizer *optimizer, uint64_t weights, hr_error *err) {
    bool is_known = optimizer->pending_batches > 0 && optimizer->pending_weights != 0;
    if (!is_known || optimizer->pending_weights == weights) return HR_OK;
    forget_pending(optimizer);
    return hr_fail(err, HR_ERR_INVALID,
                   "with \"accumulate\", all batches of a step must update the same variables");
}

static hr_status check_finite(hr_optimizer *optimizer, double norm, double loss, hr_error *err) {
    optimizer->finiteness = HR_ALL_FINITE;
    if (!isfinite(norm) && !may_be_overflow(optimizer)) optimizer->finiteness = HR_GRADIENT_NOT_FINITE;
    if (!isfinite(loss)) optimizer->finiteness = HR_LOSS_NOT_FINITE;
    if (optimizer->finiteness == HR_ALL_FINITE) return HR_OK;
    forget_pending(optimizer);
    return hr_fail(err, HR_ERR_TYPE, "the %s is not finite", isfinite(loss) ? "gradient" : "loss");
}

/* Returns whether the weights change, and gives what turns the gradients at hand into the step's. */
static bool take_step(hr_optimizer *optimizer, double norm, double *scale) {
    bool has_terms = optimizer->pending_share > 0, proceeds = has_terms && isfinite(norm);
    *scale = optimizer->options.accumulate > 1 && has_terms ? 1 / optimizer->pending_share : 1;
    if (optimizer->scaling != HR_SCALING_NONE) {
        *scale /= optimizer->loss_scale;
        adjust_scale(optimizer, !isfinite(norm));
    }
    optimizer->gradient_norm = norm * *scale;
    const double longest = optimizer->options.clip_norm, margin = 1e-6; /* as in PyTorch */
    if (proceeds && longest > 0) *scale *= fmin(longest / (optimizer->gradient_norm + margin), 1);
    optimizer->learning_rate = scheduled_rate(optimizer);
    optimizer->steps++;
    optimizer->updates += proceeds;
    forget_pending(optimizer);
    return proceeds;
}

static hr_status decide(const hr_kernel_call *call) {
    const hr_decision_params *p = call->params;
    hr_optimizer *optimizer = p->optimizer;
    double norm = hr_tensor_number(call->in[0], 0), share = hr_tensor_number(call->in[1], 0), scale = 1;
    if (!(share >= 0 && isfinite(share)))
        return hr_fail(call->err, HR_ERR_TYPE, "the batch's share is %g, expected a number from 0", share);
    HR_TRY(check_same_weights(optimizer, p->weights, call->err));
    if (!p->flushes) {
        HR_TRY(check_finite(optimizer, norm, call->in[2] ? hr_tensor_number(call->in[2], 0) : 0, call->err));
        optimizer->pending_batches++;
        optimizer->pending_share += share;
        optimizer->pending_weights = p->weights;
    }
    bool is_due = optimizer->pending_batches >= (p->flushes ? 1 : optimizer->options.accumulate);
    bool proceeds = is_due && take_step(optimizer, norm, &scale);
    *(float *)call->out[HR_DECIDED_RATE]->data = proceeds ? (float)optimizer->learning_rate : 0;
    *(int64_t *)call->out[HR_DECIDED_STEP]->data = optimizer->updates;
    *(float *)call->out[HR_DECIDED_SCALE]->data = (float)scale;
    *(bool *)call->out[HR_DECIDED_PROCEED]->data = proceeds;
    return HR_OK;
}

static hr_status infer(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    out[HR_DECIDED_RATE] = out[HR_DECIDED_SCALE] = (hr_type){.dtype = HR_F32};
    out[HR_DECIDED_STEP] = (hr_type){.dtype = HR_I64};
    out[HR_DECIDED_PROCEED] = (hr_type){.dtype = HR_BOOL};
    return hr_expect_float("the batch's share", in[1], 0, err);
}

static const hr_kernel kernel = {&hr_op_decide_step, .run = decide};

const hr_op hr_op_decide_step = {
    {"decide_step", "Counts a batch, and gives the numbers of the optimizer's step.",
     .params_size = sizeof(hr_decision_params)},
    .inputs = "norm share loss?",
    .outputs = HR_DECIDED_COUNT,
    .is_internal = true,
    .has_effect = true,
    .infer = infer,
    .kernel = &kernel,
};
