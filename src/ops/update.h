/* Optimizer steps, which change variables in place. */
#ifndef HR_OPS_UPDATE_H
#define HR_OPS_UPDATE_H

#include "ops/op.h"

/* Each rule reads those that its descriptor lists. */
typedef struct {
    double weight_decay, momentum, beta1, beta2, epsilon, trust, alpha, l1, l2, initial_accumulator;
    bool nesterov, centered;
    bool decay_biases; /* an optimizer's, which knows what a tensor is for; the operators ignore it */
} hr_update_params;

/* The name, the states, whether it takes the step's number, and the documentation. */
/* clang-format off */
#define HR_EACH_UPDATE_RULE(DO) \
    DO(sgd, "", "", "Plain gradient descent.") \
    DO(momentum, " velocity", "", "Gradient descent with momentum, as in PyTorch's SGD.") \
    DO(adam, " moment1 moment2", " step", "Adam, as in PyTorch: weight decay is added to the gradient.") \
    DO(adam_weight_decay, " moment1 moment2", " step", \
       "Adam with the weight decay apart from the gradient, as in PyTorch's AdamW.") \
    DO(lamb, " moment1 moment2", " step", \
       "The direction of adam_weight_decay, scaled to the norm of each weight. For large batches.") \
    DO(lars, " velocity", "", "Momentum, with each gradient scaled to the norm of its weight. For large batches.") \
    DO(rms_prop, " mean_square mean velocity", "", "Divides by the gradient's recent size, as in PyTorch's RMSprop.") \
    DO(ftrl, " accumulator linear", "", "FTRL-Proximal, whose l1 makes weights exactly zero.")
/* clang-format on */

#define HR_UPDATE_CODE(name, ...) HR_UPDATE_##name,
typedef enum { HR_EACH_UPDATE_RULE(HR_UPDATE_CODE) HR_UPDATE_RULE_COUNT } hr_update_code;

enum { HR_MOST_UPDATE_STATES = 3 };

/* (weight, states..., gradient, learning rate, step if it takes one, scale?, proceed?) gives the weight and
 * the states. The gradient is first multiplied by `scale`, and nothing changes unless `proceed` holds. */
#define HR_DECLARE_UPDATE(name, ...) extern const hr_op hr_op_##name;
HR_EACH_UPDATE_RULE(HR_DECLARE_UPDATE)

typedef struct {
    hr_descriptor descriptor; /* of the optimizer: the operator's parameters, and "decay_biases" */
    const hr_op *op;
    const char *states; /* their names, each after a space */
    size_t state_count;
    bool takes_step;
} hr_update_rule;

extern const hr_update_rule hr_update_rules[HR_UPDATE_RULE_COUNT];

extern const hr_op hr_op_global_norm; /* (values...) gives the root of the sum of all squares, as float32 */

#endif
