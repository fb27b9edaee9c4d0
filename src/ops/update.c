#include "ops/update.h"

static hr_status infer_momentum(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    HR_TRY(hr_expect_float("the weight", in[0], HR_ANY_RANK, err));
    HR_TRY(hr_expect_type("the velocity", in[1], in[0], err));
    HR_TRY(hr_expect_type("the gradient", in[2], in[0], err));
    out[0] = out[1] = *in[0];
    return hr_expect_float("the learning rate", in[3], 0, err);
}

const hr_param hr_momentum_param_list[] = {
    {HR_PARAM(hr_momentum_params, momentum, NUMBER), .fallback = "0.9", .max = 1,
     .doc = "The share of the velocity that each step keeps."},
    {HR_PARAM(hr_momentum_params, weight_decay, NUMBER), .fallback = "0", .max = 1,
     .doc = "Adds this multiple of each weight and bias to its gradient."},
    {HR_PARAM(hr_momentum_params, nesterov, BOOL), .fallback = "false",
     .doc = "Steps along gradient + momentum * velocity, rather than along the velocity."},
};

const hr_op hr_op_momentum = {
    {"momentum", "One step of gradient descent with momentum.",
     HR_PARAMS(hr_momentum_params, hr_momentum_param_list)},
    .inputs = "weight velocity gradient learning_rate",
    .outputs = 2,
    .storage = HR_STORAGE_UPDATE,
    .infer = infer_momentum,
};

hr_op_family hr_update_ops = {&hr_op_momentum, NULL};
