#include "ops/sequences/layer_norm.h"

#include "ops/build.h"
#include "ops/channel.h"
#include "ops/reduction.h"

static hr_type last_axes(const hr_type *x, int64_t count) {
    hr_type type = {x->dtype, {.rank = (int)count}};
    memcpy(type.shape.dims, x->shape.dims + x->shape.rank - count, (size_t)count * sizeof *x->shape.dims);
    return type;
}

static hr_status infer_norm(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    int64_t axes = ((const hr_layer_norm_params *)params)->axes;
    HR_TRY(hr_expect_float("the input", in[0], in[0]->shape.rank < axes ? (int)axes : HR_ANY_RANK, err));
    hr_type row = last_axes(in[0], axes);
    *out = *in[0];
    if (in[1]) HR_TRY(hr_expect_type("the weight", in[1], &row, err));
    return in[2] ? hr_expect_type("the bias", in[2], &row, err) : HR_OK;
}

static hr_status infer_grad(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_norm(params, (const hr_type *[]){in[1], in[2], NULL}, out, err));
    out[1] = out[2] = last_axes(in[1], ((const hr_layer_norm_params *)params)->axes);
    return hr_expect_type("the gradient", in[0], in[1], err);
}

static hr_ref norm_gradient(const hr_backward *use, size_t input) {
    const hr_ref in[] = {use->out_gradient[0], use->in[0], use->in[1]};
    size_t count = use->in[1] == HR_NO_REF ? 2 : 3;
    if (!*use->shared)
        *use->shared = use->builder->apply(use->builder, &hr_op_layer_norm_grad, use->params, in, count);
    return hr_result(*use->shared, input);
}

static hr_ref row_means(const hr_use *use, hr_ref x) {
    static const int64_t from_the_end[] = {-1, -2, -3, -4, -5, -6, -7, -8};
    static_assert(HR_COUNTOF(from_the_end) >= HR_MAX_RANK, "one for each axis");
    size_t count = (size_t)((const hr_layer_norm_params *)use->params)->axes;
    return HR_APPLY(use->builder, &hr_op_reduce_mean, (&(hr_reduce_params){{from_the_end, count}, true}), x);
}

static void expand_grad(const hr_use *use, hr_ref *out) {
    const hr_layer_norm_params *params = use->params;
    hr_builder *b = use->builder;
    hr_ref dy = use->in[0], x = use->in[1], centred = HR_OP(b, sub, x, row_means(use, x));
    hr_ref scale = HR_OP(b, rsqrt, hr_shift(b, row_means(use, HR_OP(b, square, centred)), params->epsilon));
    hr_ref normal = HR_OP(b, mul, centred, scale);
    hr_ref slope = use->in[2] == HR_NO_REF ? dy : HR_OP(b, mul, dy, use->in[2]);
    hr_ref along_normal = HR_OP(b, mul, normal, row_means(use, HR_OP(b, mul, slope, normal)));
    out[0] = HR_OP(b, mul, scale, HR_OP(b, sub, slope, HR_OP(b, add, row_means(use, slope), along_normal)));
    hr_type row = last_axes(&use->in_type[1], params->axes);
    out[1] = hr_sum_to(b, HR_OP(b, mul, dy, normal), &row.shape);
    out[2] = hr_sum_to(b, dy, &row.shape);
}

static hr_status check_groups(const hr_use *use, int64_t groups, hr_error *err) {
    const hr_type *x = &use->in_type[0];
    if (x->shape.rank < 2 || x->shape.dims[1] % groups != 0)
        return hr_fail(err, HR_ERR_TYPE, "axis 1 of %s does not divide into %" PRId64 " groups",
                       hr_shape_format(&x->shape).text, groups);
    hr_type by_channel = {x->dtype, {1, {x->shape.dims[1]}}};
    for (size_t i = 1; i < use->input_count; i++)
        HR_TRY(hr_expect_type(i == 1 ? "the weight" : "the bias", &use->in_type[i], &by_channel, err));
    return HR_OK;
}

static void expand_group_norm(const hr_use *use, hr_ref *out) {
    const hr_group_norm_params *params = use->params;
    const hr_shape *shape = &use->in_type[0].shape;
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require(b, check_groups(use, params->groups, &cause), &cause)) return;
    int64_t sample = (int64_t)hr_shape_span(shape, 1, shape->rank);
    hr_ref x =
        hr_reshape(b, use->in[0], &(hr_shape){3, {shape->dims[0], params->groups, sample / params->groups}});
    *out = hr_reshape(b, HR_APPLY(b, &hr_op_layer_norm, (&(hr_layer_norm_params){1, params->epsilon}), x),
                      shape);
    if (use->input_count > 1) *out = HR_OP(b, mul, *out, hr_by_channel(b, use->in[1], use->in_type));
    if (use->input_count > 2) *out = HR_OP(b, add, *out, hr_by_channel(b, use->in[2], use->in_type));
}

#define EPSILON_PARAM(owner)                                                                                 \
    HR_PARAM(owner, epsilon, NUMBER), .fallback = "1e-5", .max = 1e30, .doc = "Added to the variance."

static const hr_param layer_params[] = {
    {HR_PARAM(hr_layer_norm_params, axes, INT), .fallback = "1", .min = 1, .max = HR_MAX_RANK,
     .doc = "How many of the last axes are normalised together. The weight and the bias have their shape."},
    {EPSILON_PARAM(hr_layer_norm_params)},
};

static const hr_param group_params[] = {
    {HR_PARAM(hr_group_norm_params, groups, INT), .min = 1, .max = INT32_MAX,
     .doc = "Into how many groups the channels fall."},
    {EPSILON_PARAM(hr_group_norm_params)},
};

const hr_op hr_op_layer_norm = {
    {"layer_norm", "(x - mean) / sqrt(variance + epsilon) * weight + bias, over the last axes.",
     HR_PARAMS(hr_layer_norm_params, layer_params)},
    .inputs = "x weight? bias?",
    .infer = infer_norm,
    .gradient = norm_gradient,
};

const hr_op hr_op_layer_norm_grad = {
    {"layer_norm_grad", "The gradients of layer_norm.", HR_PARAMS(hr_layer_norm_params, layer_params)},
    .inputs = "dy x weight?",
    .outputs = 3,
    .is_internal = true,
    .infer = infer_grad,
    .expand = expand_grad,
};

const hr_op hr_op_group_norm = {
    {"group_norm",
     "Normalises each group of channels of each sample in [batch, channels, ...], with a weight and a bias "
     "for "
     "each channel.",
     HR_PARAMS(hr_group_norm_params, group_params)},
    .inputs = "x weight? bias?",
    .expand = expand_group_norm,
};

hr_op_family hr_layer_norm_ops = {&hr_op_layer_norm, &hr_op_layer_norm_grad, &hr_op_group_norm, NULL};
