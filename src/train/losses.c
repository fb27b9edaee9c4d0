#include "ops/build.h"
#include "ops/loss.h"
#include "train/parts.h"
#include "train/registries.h"

static hr_ref build_cross_entropy(hr_builder *builder, const void *params, hr_ref prediction, hr_ref labels) {
    (void)params;
    return HR_APPLY(builder, &hr_op_softmax_cross_entropy, &(hr_cross_entropy_params){0}, prediction, labels);
}

static const hr_loss softmax_cross_entropy = {
    {.name = "softmax_cross_entropy",
     .doc = "Compares [batch, classes] logits with labels of any integer type, which count from 0."},
    build_cross_entropy,
};

static const hr_descriptor *const losses[] = {&softmax_cross_entropy.descriptor};

const hr_registry hr_loss_registry = {"loss", losses, HR_COUNTOF(losses)};
