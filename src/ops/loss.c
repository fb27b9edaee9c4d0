/* The losses that compare element with element. */
#include "ops/loss.h"

#include "ops/build.h"
#include "ops/reduction.h"

const char *const hr_loss_reduction_names[] = {"mean", "sum", "none", NULL};

hr_ref hr_reduce_losses(hr_builder *builder, hr_ref losses, int reduction) {
    if (reduction == HR_LOSS_NONE) return losses;
    return hr_reduce_all(builder, reduction == HR_LOSS_MEAN ? &hr_op_reduce_mean : &hr_op_reduce_sum, losses);
}

static hr_ref l1_loss(const hr_use *use, hr_ref prediction, hr_ref target) {
    return HR_OP(use->builder, abs, HR_OP(use->builder, sub, prediction, target));
}

static hr_ref mse_loss(const hr_use *use, hr_ref prediction, hr_ref target) {
    return HR_OP(use->builder, square, HR_OP(use->builder, sub, prediction, target));
}

static hr_ref smooth_l1_loss(const hr_use *use, hr_ref prediction, hr_ref target) {
    hr_builder *b = use->builder;
    double beta = ((const hr_loss_params *)use->params)->beta;
    hr_ref distance = l1_loss(use, prediction, target);
    if (beta == 0) return distance;
    hr_ref is_near = HR_OP(b, less, distance, hr_scalar_like(b, distance, beta));
    return HR_OP(b, select, is_near, hr_scale(b, mse_loss(use, prediction, target), 0.5 / beta),
                 hr_shift(b, distance, -0.5 * beta));
}

/* At least -100, as in PyTorch, so that a certain prediction has a finite loss and gradient. */
static hr_ref bounded_log(hr_builder *b, hr_ref x) {
    hr_ref is_zero = HR_OP(b, equal, x, hr_scalar_like(b, x, 0)), bound = hr_scalar_like(b, x, -100);
    hr_ref logarithm = HR_OP(b, log, HR_OP(b, select, is_zero, hr_scalar_like(b, x, 1), x));
    return HR_OP(b, select, is_zero, bound, HR_OP(b, maximum, logarithm, bound));
}

static hr_ref binary_cross_entropy(const hr_use *use, hr_ref prediction, hr_ref target) {
    hr_builder *b = use->builder;
    hr_ref one = hr_scalar_like(b, target, 1);
    hr_ref if_true = bounded_log(b, prediction), if_false = bounded_log(b, HR_OP(b, sub, one, prediction));
    return HR_OP(b, sub, HR_OP(b, mul, HR_OP(b, sub, target, one), if_false), HR_OP(b, mul, target, if_true));
}

/* max(x, 0) - x * target + log(1 + exp(-|x|)). One test picks both branches, so the slope at 0 is right. */
static hr_ref sigmoid_cross_entropy_with_logits(const hr_use *use, hr_ref x, hr_ref target) {
    hr_builder *b = use->builder;
    hr_ref is_positive = HR_OP(b, greater, x, hr_scalar_like(b, x, 0));
    hr_ref tail = HR_OP(b, log1p, HR_OP(b, exp, HR_OP(b, select, is_positive, HR_OP(b, neg, x), x)));
    return HR_OP(b, add, HR_OP(b, sub, hr_keep_where(b, is_positive, x), HR_OP(b, mul, x, target)), tail);
}

/* The target must not broadcast: [n] against [n, 1] would silently compare every pair. */
static hr_ref compare(const hr_use *use, hr_ref (*each)(const hr_use *, hr_ref, hr_ref)) {
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require(b, hr_expect_float("the prediction", &use->in_type[0], HR_ANY_RANK, &cause), &cause) ||
        !hr_require(b, hr_expect_type("the target", &use->in_type[1], &use->in_type[0], &cause), &cause))
        return HR_NO_REF;
    hr_ref losses = each(use, use->in[0], use->in[1]);
    if (use->input_count > 2)
        losses = HR_OP(b, mul, losses, hr_broadcast(b, use->in[2], &use->in_type[0].shape));
    return hr_reduce_losses(b, losses, ((const hr_loss_params *)use->params)->reduction);
}

static void expand_l2_loss(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    *out = hr_scale(b, hr_reduce_all(b, &hr_op_reduce_sum, HR_OP(b, square, use->in[0])), 0.5);
}

static const hr_param plain[] = {HR_LOSS_REDUCTION_PARAM(hr_loss_params)};

static const hr_param smooth[] = {
    HR_LOSS_REDUCTION_PARAM(hr_loss_params),
    {HR_PARAM(hr_loss_params, beta, NUMBER), .fallback = "1", .max = 1e30,
     .doc = "The distance below which the loss is a parabola."},
};

#define DEFINE(op, names, list, text)                                                                        \
    static void expand_##op(const hr_use *use, hr_ref *out) {                                                \
        *out = compare(use, op);                                                                             \
    }                                                                                                        \
    const hr_op hr_op_##op = {                                                                               \
        {#op, text, HR_PARAMS(hr_loss_params, list)}, .inputs = (names), .expand = expand_##op}

DEFINE(l1_loss, "prediction target", plain, "The absolute difference.");
DEFINE(mse_loss, "prediction target", plain, "The squared difference.");
DEFINE(smooth_l1_loss, "prediction target", smooth,
       "d * d / (2 * beta) for a distance d below beta, and d - beta / 2 above.");
DEFINE(binary_cross_entropy, "prediction target weight?", plain,
       "-target * log(prediction) - (1 - target) * log(1 - prediction). No logarithm is below -100.");
DEFINE(sigmoid_cross_entropy_with_logits, "logits target weight?", plain,
       "binary_cross_entropy of sigmoid(logits), without its overflow.");

const hr_op hr_op_l2_loss = {
    {.name = "l2_loss", .doc = "Half the sum of the squares."},
    .inputs = "x",
    .expand = expand_l2_loss,
};

hr_op_family hr_loss_ops = {&hr_op_l1_loss,
                            &hr_op_mse_loss,
                            &hr_op_smooth_l1_loss,
                            &hr_op_binary_cross_entropy,
                            &hr_op_sigmoid_cross_entropy_with_logits,
                            &hr_op_l2_loss,
                            NULL};
