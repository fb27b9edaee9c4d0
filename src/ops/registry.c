#include "ops/channel.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/loss.h"
#include "ops/matrix.h"
#include "ops/pooling.h"
#include "ops/shape.h"
#include "ops/update.h"

static const hr_descriptor *const operators[] = {
    &hr_op_add.descriptor,
    &hr_op_bias_add.descriptor,
    &hr_op_channel_sum.descriptor,
    &hr_op_conv2d.descriptor,
    &hr_op_conv2d_input_grad.descriptor,
    &hr_op_conv2d_weight_grad.descriptor,
    &hr_op_flatten.descriptor,
    &hr_op_matmul.descriptor,
    &hr_op_max_pool2d.descriptor,
    &hr_op_max_pool2d_grad.descriptor,
    &hr_op_momentum.descriptor,
    &hr_op_relu.descriptor,
    &hr_op_relu_grad.descriptor,
    &hr_op_reshape.descriptor,
    &hr_op_softmax_cross_entropy.descriptor,
    &hr_op_softmax_cross_entropy_grad.descriptor,
};

const hr_registry hr_op_registry = {"operator", operators, HR_COUNTOF(operators)};
