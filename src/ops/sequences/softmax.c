#include "ops/sequences/softmax.h"

#include "ops/build.h"
#include "ops/reduction.h"
#include "ops/shape.h"

static hr_status infer_rows(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_expect_float("the input", in[0], in[0]->shape.rank == 0 ? 1 : HR_ANY_RANK, err);
}

hr_ref hr_softmax(hr_builder *builder, hr_ref x) {
    return HR_OP(builder, softmax_rows, x);
}

hr_ref hr_softmax_backward(hr_builder *builder, hr_ref y, hr_ref dy) {
    hr_ref mean = hr_reduce_axis(builder, &hr_op_reduce_sum, HR_OP(builder, mul, y, dy), -1);
    return HR_OP(builder, mul, y, HR_OP(builder, sub, dy, mean));
}

static hr_ref softmax_gradient(const hr_backward *use, size_t input) {
    (void)input;
    return hr_softmax_backward(use->builder, use->out[0], use->out_gradient[0]);
}

static hr_ref log_softmax_gradient(const hr_backward *use, size_t input) {
    (void)input;
    hr_builder *b = use->builder;
    hr_ref dy = use->out_gradient[0], total = hr_reduce_axis(b, &hr_op_reduce_sum, dy, -1);
    return HR_OP(b, sub, dy, HR_OP(b, mul, HR_OP(b, exp, use->out[0]), total));
}

static hr_ref along_inner_axis(hr_builder *b, hr_ref x, int axis, bool is_logarithm) {
    hr_ref largest = HR_OP(b, stop_gradient, hr_reduce_axis(b, &hr_op_reduce_max, x, axis));
    hr_ref shifted = HR_OP(b, sub, x, largest), powers = HR_OP(b, exp, shifted);
    hr_ref total = hr_reduce_axis(b, &hr_op_reduce_sum, powers, axis);
    return is_logarithm ? HR_OP(b, sub, shifted, HR_OP(b, log, total)) : HR_OP(b, div, powers, total);
}

static void expand_softmax(const hr_use *use, hr_ref *out) {
    const hr_softmax_params *params = use->params;
    const hr_shape *shape = &use->in_type[0].shape;
    hr_builder *b = use->builder;
    hr_error cause;
    int axis;
    if (!hr_require(b, hr_resolve_axis(params->axis, shape->rank, &axis, &cause), &cause)) return;
    bool is_logarithm = use->op == &hr_op_log_softmax;
    if (axis == shape->rank - 1 || hr_shape_count(shape) == 0)
        *out = HR_APPLY(b, is_logarithm ? &hr_op_log_softmax_rows : &hr_op_softmax_rows, NULL, use->in[0]);
    else
        *out = along_inner_axis(b, use->in[0], axis, is_logarithm);
}

static const hr_param params[] = {
    {HR_AXIS_PARAM(hr_softmax_params, axis), .fallback = "-1",
     .doc = "The axis along which the shares sum to 1."},
};

#define DEFINE(op, text)                                                                                     \
    const hr_op hr_op_##op = {                                                                               \
        {#op, text, HR_PARAMS(hr_softmax_params, params)}, .inputs = "x", .expand = expand_softmax};         \
    const hr_op hr_op_##op##_rows = {{.name = #op "_rows", .doc = (text)},                                   \
                                     .inputs = "x",                                                          \
                                     .is_internal = true,                                                    \
                                     .infer = infer_rows,                                                    \
                                     .gradient = op##_gradient}

DEFINE(softmax, "exp(x) over its sum along an axis.");
DEFINE(log_softmax, "The logarithm of softmax, without its underflow.");

hr_op_family hr_softmax_ops = {&hr_op_softmax, &hr_op_log_softmax, &hr_op_softmax_rows,
                               &hr_op_log_softmax_rows, NULL};
