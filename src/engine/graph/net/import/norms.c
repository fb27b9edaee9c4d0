/* ONNX's operators that normalise. */
#include "engine/graph/net/import/converter.h"
#include "ops/reduction.h"

static hr_arg epsilon_of(const hr_conversion *c) {
    return hr_number("epsilon", hr_float_attribute(c, "epsilon", 1e-5));
}

/* Opset 6 makes 0 the default of "is_test", but also says that one output means test mode. So only a 0 that
 * is written counts, as in ONNX's own converter to opset 7. */
static void batch_norm(const hr_conversion *c) {
    if (hr_int_attribute(c, "training_mode", 0) || !hr_int_attribute(c, "is_test", 1))
        hr_unsupported(c, "it was exported in training mode");
    c->out[0] = hr_graph_apply(c->graph, "batch_norm_inference", c->in, 5, HR_ARGS(epsilon_of(c)));
}

/* Its further outputs: the mean, and the inverse of the deviation. */
static void layer_statistics(const hr_conversion *c, int count) {
    static const int64_t last_axes[HR_MAX_RANK] = {-1, -2, -3, -4, -5, -6, -7, -8};
    hr_builder *b = c->builder;
    hr_reduce_params inner = {{last_axes, (size_t)count}, .keep_dims = true};
    hr_ref x = hr_cast_to(b, c->in[0], HR_F32), mean = HR_APPLY(b, &hr_op_reduce_mean, &inner, x);
    hr_ref variance = HR_APPLY(b, &hr_op_reduce_mean, &inner, HR_OP(b, square, HR_OP(b, sub, x, mean)));
    c->out[1] = mean;
    c->out[2] = HR_OP(b, rsqrt, hr_shift(b, variance, epsilon_of(c).number));
}

static void layer_norm(const hr_conversion *c) {
    hr_shape shape = hr_shape_of(c, c->in[0]), inner = {0};
    for (int axis = hr_axis_within(c, hr_int_attribute(c, "axis", -1), shape.rank); axis < shape.rank; axis++)
        inner.dims[inner.rank++] = shape.dims[axis];
    hr_ref inputs[3] = {c->in[0]};
    size_t count = 1;
    for (; count < 3 && c->in[count] != HR_NO_REF; count++)
        inputs[count] = hr_broadcast(c->builder, c->in[count], &inner);
    c->out[0] = hr_graph_apply(c->graph, "layer_norm", inputs, count,
                               HR_ARGS(hr_int("axes", inner.rank), epsilon_of(c)));
    if (c->node->outputs.count > 1) layer_statistics(c, inner.rank);
}

/* Without a number of groups, each channel is one. */
static void group_norm(const hr_conversion *c) {
    int64_t groups = hr_int_attribute(c, "num_groups", hr_shape_of(c, c->in[0]).dims[1]);
    c->out[0] =
        hr_graph_apply(c->graph, "group_norm", c->in, 3, HR_ARGS(hr_int("groups", groups), epsilon_of(c)));
}

/* Before opset 13, all axes from "axis" on count as one. */
static void softmax(const hr_conversion *c) {
    hr_shape shape = hr_shape_of(c, c->in[0]), joined = shape;
    int axis = hr_axis_within(c, hr_int_attribute(c, "axis", c->opset < 13 ? 1 : -1), shape.rank);
    if (c->opset < 13) {
        joined.rank = axis + 1;
        joined.dims[axis] = (int64_t)hr_shape_span(&shape, axis, shape.rank);
    }
    hr_ref x = hr_reshape(c->builder, c->in[0], &joined);
    c->out[0] =
        hr_reshape(c->builder, HR_BUILD(c, c->converter->ours, HR_ARGS(hr_int("axis", axis)), x), &shape);
}

const hr_converter hr_norm_converters[] = {
    {"BatchNormalization", batch_norm, 5, 5, "epsilon momentum training_mode spatial is_test",
     .settings_from = 3, .has_statistics = true},
    {"LayerNormalization", layer_norm, 2, 3, .attributes = "axis epsilon stash_type"},
    {"GroupNormalization", group_norm, 3, 3, .attributes = "epsilon num_groups stash_type"},
    {"InstanceNormalization", group_norm, 3, 3, .attributes = "epsilon"},
    {"Softmax", softmax, 1, 1, "axis", .ours = "softmax"},
    {"LogSoftmax", softmax, 1, 1, "axis", .ours = "log_softmax"},
    {0},
};
