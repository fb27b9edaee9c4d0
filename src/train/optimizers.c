#include "ops/update.h"
#include "train/parts.h"
#include "train/registries.h"

static void update_with_momentum(hr_trace *trace, const void *params, const hr_traced_weight *weight,
                                 hr_ref gradient, hr_ref learning_rate) {
    hr_ref velocity = hr_trace_state(trace, weight, "velocity");
    HR_APPLY(&trace->graph->builder, &hr_op_momentum, params, weight->value, velocity, gradient,
             learning_rate);
}

static const hr_optimizer momentum = {
    {"momentum", "Stochastic gradient descent with momentum, as in PyTorch's SGD.",
     HR_PARAMS(hr_momentum_params, hr_momentum_param_list)},
    update_with_momentum,
};

static const hr_descriptor *const optimizers[] = {&momentum.descriptor};

const hr_registry hr_optimizer_registry = {"optimizer", optimizers, HR_COUNTOF(optimizers)};
