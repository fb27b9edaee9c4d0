#include "ops/update.h"

#include <math.h>

/* clang-format off */
#define DECAY_PARAMS(decay) \
    {HR_PARAM(hr_update_params, weight_decay, NUMBER), .fallback = (decay), .max = INFINITY, \
     .doc = "How strongly each step pulls the weights towards zero."}, \
    {HR_PARAM(hr_update_params, decay_biases, BOOL), .fallback = "true", \
     .doc = "With false, weight decay leaves out biases and norms: all that has fewer than two axes."}
#define MOMENTUM_PARAM(share) \
    {HR_PARAM(hr_update_params, momentum, NUMBER), .fallback = (share), .max = 1, \
     .doc = "The share of the velocity that each step keeps."}
#define EPSILON_PARAM(least) \
    {HR_PARAM(hr_update_params, epsilon, NUMBER), .fallback = (least), .min = 1e-30, .max = 1, \
     .doc = "Added to the divisor."}
#define BETA_PARAMS \
    {HR_PARAM(hr_update_params, beta1, NUMBER), .fallback = "0.9", .max = 0.999999, \
     .doc = "The share of the gradient's mean that each step keeps."}, \
    {HR_PARAM(hr_update_params, beta2, NUMBER), .fallback = "0.999", .max = 0.999999, \
     .doc = "The same for the mean of its square."}
/* clang-format on */

/* Each list ends with "decay_biases", which its operator leaves off. */
static const hr_param sgd_params[] = {DECAY_PARAMS("0")};
static const hr_param adam_params[] = {BETA_PARAMS, EPSILON_PARAM("1e-8"), DECAY_PARAMS("0")};
static const hr_param adam_weight_decay_params[] = {BETA_PARAMS, EPSILON_PARAM("1e-8"), DECAY_PARAMS("0.01")};
static const hr_param lamb_params[] = {BETA_PARAMS, EPSILON_PARAM("1e-6"), DECAY_PARAMS("0")};

static const hr_param momentum_params[] = {
    MOMENTUM_PARAM("0.9"),
    {HR_PARAM(hr_update_params, nesterov, BOOL), .fallback = "false",
     .doc = "Steps along gradient + momentum * velocity, rather than along the velocity."},
    DECAY_PARAMS("0"),
};

static const hr_param lars_params[] = {
    MOMENTUM_PARAM("0.9"),
    {HR_PARAM(hr_update_params, trust, NUMBER), .fallback = "0.001", .max = INFINITY,
     .doc = "The gradient is scaled by trust * |weight| / (|gradient| + weight_decay * |weight|)."},
    EPSILON_PARAM("1e-8"),
    DECAY_PARAMS("0"),
};

static const hr_param rms_prop_params[] = {
    {HR_PARAM(hr_update_params, alpha, NUMBER), .fallback = "0.99", .max = 1,
     .doc = "The share of the gradient's mean square that each step keeps."},
    MOMENTUM_PARAM("0"),
    {HR_PARAM(hr_update_params, centered, BOOL), .fallback = "false",
     .doc = "Divides by the gradient's standard deviation instead."},
    EPSILON_PARAM("1e-8"),
    DECAY_PARAMS("0"),
};

static const hr_param ftrl_params[] = {
    {HR_PARAM(hr_update_params, l1, NUMBER), .fallback = "0", .max = INFINITY,
     .doc = "The penalty on the sum of absolute values."},
    {HR_PARAM(hr_update_params, l2, NUMBER), .fallback = "0", .max = INFINITY,
     .doc = "The penalty on the sum of squares."},
    {HR_PARAM(hr_update_params, initial_accumulator, NUMBER), .fallback = "0.1", .min = 1e-30,
     .max = INFINITY, .doc = "Added to the accumulator, which is the sum of the gradient's squares."},
    DECAY_PARAMS("0"),
};

static hr_status infer_update(const hr_update_rule *rule, const hr_type *const *in, hr_type *out,
                              hr_error *err) {
    const hr_type *weight = *in++;
    HR_TRY(hr_expect_float("the weight", weight, HR_ANY_RANK, err));
    for (size_t i = 0; i < rule->state_count; i++) HR_TRY(hr_expect_type("a state", *in++, weight, err));
    for (size_t i = 0; i <= rule->state_count; i++) out[i] = *weight;
    HR_TRY(hr_expect_type("the gradient", *in++, weight, err));
    HR_TRY(hr_expect_float("the learning rate", *in++, 0, err));
    if (rule->takes_step) HR_TRY(hr_expect_integer("the step", *in++, 0, err));
    if (in[0]) HR_TRY(hr_expect_float("the scale", in[0], 0, err));
    return in[1] ? hr_expect_type("proceed", in[1], &(hr_type){.dtype = HR_BOOL}, err) : HR_OK;
}

enum {
    sgd_states = 0,
    momentum_states = 1,
    adam_states = 2,
    adam_weight_decay_states = 2,
    lamb_states = 2,
    lars_states = 1,
    rms_prop_states = 3,
    ftrl_states = 2,
};

#define DEFINE_UPDATE(name, states, step, doc)                                                               \
    static hr_status infer_##name(const void *params, const hr_type *const *in, hr_type *out,                \
                                  hr_error *err) {                                                           \
        (void)params;                                                                                        \
        return infer_update(&hr_update_rules[HR_UPDATE_##name], in, out, err);                               \
    }                                                                                                        \
    const hr_op hr_op_##name = {                                                                             \
        {#name, doc " One step, in place.", name##_params, HR_COUNTOF(name##_params) - 1,                    \
         .params_size = sizeof(hr_update_params)},                                                           \
        .inputs = "weight" states " gradient learning_rate" step " scale? proceed?",                         \
        .outputs = 1 + name##_states,                                                                        \
        .storage = HR_STORAGE_UPDATE,                                                                        \
        .infer = infer_##name,                                                                               \
    };
HR_EACH_UPDATE_RULE(DEFINE_UPDATE)

#define RULE(name, states, step, doc)                                                                        \
    {{#name, doc, HR_PARAMS(hr_update_params, name##_params)},                                               \
     &hr_op_##name,                                                                                          \
     states,                                                                                                 \
     name##_states,                                                                                          \
     sizeof(step) > 1},
const hr_update_rule hr_update_rules[] = {HR_EACH_UPDATE_RULE(RULE)};

static hr_status infer_global_norm(const void *params, const hr_type *const *in, hr_type *out,
                                   hr_error *err) {
    (void)params;
    for (; *in; in++) HR_TRY(hr_expect_float("a gradient", *in, HR_ANY_RANK, err));
    *out = (hr_type){.dtype = HR_F32};
    return HR_OK;
}

const hr_op hr_op_global_norm = {
    {.name = "global_norm", .doc = "The length of all of the values, taken as one vector."},
    .inputs = "values...",
    .is_internal = true,
    .infer = infer_global_norm,
};

#define LIST(name, ...) &hr_op_##name,
hr_op_family hr_update_ops = {&hr_op_global_norm, HR_EACH_UPDATE_RULE(LIST) NULL};
