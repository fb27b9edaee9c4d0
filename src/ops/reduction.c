#include "ops/reduction.h"

#include "ops/build.h"

static hr_status infer_fold(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_fold_params *p = params;
    *out = *in[0];
    bool is_extreme = p->fold == HR_FOLD_MAX || p->fold == HR_FOLD_MIN;
    bool is_whole = out->dtype == HR_I32 || out->dtype == HR_I64 || (out->dtype == HR_BOOL && is_extreme);
    if (!is_whole && !hr_dtype_is_real(out->dtype))
        return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected floats, int32 or int64",
                       hr_type_format(out).text);
    if (is_extreme && out->dtype != HR_BOOL && hr_shape_span(&out->shape, (int)p->first, (int)p->end) == 0)
        return hr_fail(err, HR_ERR_TYPE, "%s has no element along those axes", hr_type_format(out).text);
    for (int64_t axis = p->first; axis < p->end; axis++) out->shape.dims[axis] = 1;
    return HR_OK;
}

static hr_ref fold_like(hr_builder *b, const hr_fold_params *model, hr_fold fold, hr_ref x) {
    hr_fold_params params = {(int)fold, model->first, model->end, 1};
    return HR_APPLY(b, &hr_op_fold, &params, x);
}

/* The product of the others, without dividing by a zero. A lone zero among them stays a factor, for the
 * second gradient. */
static hr_ref product_slope(hr_builder *b, const hr_fold_params *params, hr_ref x) {
    hr_dtype dtype = hr_type_of(b, x).dtype;
    hr_ref is_zero = HR_OP(b, equal, x, hr_scalar(b, dtype, 0));
    hr_ref safe = HR_OP(b, select, is_zero, hr_scalar(b, dtype, 1), x);
    hr_ref flags = hr_cast_to(b, is_zero, HR_I32);
    hr_ref other_zeros = HR_OP(b, sub, fold_like(b, params, HR_FOLD_SUM, flags), flags);
    hr_ref others = HR_OP(b, div, fold_like(b, params, HR_FOLD_PRODUCT, safe), safe);
    hr_ref zeros = hr_keep_where(b, is_zero, x);
    hr_ref lone_zero = HR_OP(b, sub, fold_like(b, params, HR_FOLD_SUM, zeros), zeros);
    hr_ref factor = HR_OP(b, select, HR_OP(b, equal, other_zeros, hr_scalar(b, HR_I32, 0)),
                          hr_scalar(b, dtype, 1), lone_zero);
    hr_ref has_few = HR_OP(b, less, other_zeros, hr_scalar(b, HR_I32, 2));
    return hr_keep_where(b, has_few, HR_OP(b, mul, others, factor));
}

/* In float32, since a 16-bit float cannot hold the share of one element among very many. */
static hr_ref share_of(hr_builder *b, hr_ref dy, double scale) {
    if (scale == 1) return dy;
    return hr_cast_to(b, hr_scale(b, hr_cast_to(b, dy, HR_F32), scale), hr_type_of(b, dy).dtype);
}

static hr_ref fold_gradient(const hr_backward *use, size_t input) {
    const hr_fold_params *params = use->params;
    hr_builder *b = use->builder;
    hr_ref x = use->in[input], dy = use->out_gradient[0];
    if (params->fold == HR_FOLD_SUM)
        return hr_broadcast(b, share_of(b, dy, params->scale), &use->in_type[0].shape);
    if (params->fold == HR_FOLD_PRODUCT) return HR_OP(b, mul, dy, product_slope(b, params, x));
    hr_ref is_chosen = HR_OP(b, equal, x, use->out[0]);
    hr_ref ties = fold_like(b, params, HR_FOLD_SUM, hr_cast_to(b, is_chosen, use->in_type[0].dtype));
    return hr_keep_where(b, is_chosen, HR_OP(b, div, dy, ties));
}

const hr_op hr_op_fold = {
    {.name = "fold", .doc = "Reduces consecutive axes.", .params_size = sizeof(hr_fold_params)},
    .inputs = "x",
    .is_internal = true,
    .infer = infer_fold,
    .gradient = fold_gradient,
};

static bool choose_axes(const hr_use *use, bool *is_chosen) {
    const hr_int_list *axes = &((const hr_reduce_params *)use->params)->axis;
    int rank = use->in_type[0].shape.rank;
    for (int axis = 0; axis < rank; axis++) is_chosen[axis] = !axes->values;
    for (size_t i = 0; axes->values && i < axes->count; i++) {
        hr_error cause;
        int axis;
        if (!hr_require(use->builder, hr_resolve_axis(axes->values[i], rank, &axis, &cause), &cause))
            return false;
        if (is_chosen[axis]) return hr_refuse(use->builder, "axis %d is given twice", axis) != HR_NO_REF;
        is_chosen[axis] = true;
    }
    return true;
}

/* Folds each run of chosen axes, the last first, since that reads memory in order. */
static hr_ref reduce(const hr_use *use, hr_fold fold, bool averages) {
    bool is_chosen[HR_MAX_RANK];
    if (!choose_axes(use, is_chosen)) return HR_NO_REF;
    const hr_shape *shape = &use->in_type[0].shape;
    hr_ref x = use->in[0];
    for (int end = shape->rank, first; end > 0; end = HR_MIN(first, end - 1)) {
        for (first = end; first > 0 && is_chosen[first - 1];) first--;
        if (first == end) continue;
        double scale = averages ? 1.0 / (double)hr_shape_span(shape, first, end) : 1;
        x = HR_APPLY(use->builder, &hr_op_fold, (&(hr_fold_params){(int)fold, first, end, scale}), x);
    }
    if (((const hr_reduce_params *)use->params)->keep_dims) return x;
    hr_shape rest = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (!is_chosen[axis]) rest.dims[rest.rank++] = shape->dims[axis];
    return hr_reshape(use->builder, x, &rest);
}

static void expand_reduction(const hr_use *use, hr_ref *out) {
    const hr_op *op = use->op;
    const hr_type *type = &use->in_type[0];
    bool is_logical = op == &hr_op_reduce_all || op == &hr_op_reduce_any;
    if (is_logical ? type->dtype != HR_BOOL : op == &hr_op_reduce_mean && !hr_dtype_is_real(type->dtype)) {
        hr_refuse(use->builder, "the input is %s, expected %s", hr_type_format(type).text,
                  is_logical ? "bool" : "floats");
        return;
    }
    hr_fold fold = op == &hr_op_reduce_prod ? HR_FOLD_PRODUCT : HR_FOLD_SUM;
    if (op == &hr_op_reduce_max || op == &hr_op_reduce_any) fold = HR_FOLD_MAX;
    if (op == &hr_op_reduce_min || op == &hr_op_reduce_all) fold = HR_FOLD_MIN;
    *out = reduce(use, fold, op == &hr_op_reduce_mean);
}

static const hr_param params[] = {
    {HR_AXES_PARAM(hr_reduce_params, axis), .fallback = "null", .doc = "The axes to reduce; by default all."},
    {HR_PARAM(hr_reduce_params, keep_dims, BOOL), .fallback = "false",
     .doc = "Keeps them, with a length of 1."},
};

#define DEFINE(op, text)                                                                                     \
    const hr_op hr_op_##op = {                                                                               \
        {#op, text, HR_PARAMS(hr_reduce_params, params)}, .inputs = "x", .expand = expand_reduction}

DEFINE(reduce_sum, "The sum.");
DEFINE(reduce_mean, "The mean.");
DEFINE(reduce_prod, "The product.");
DEFINE(reduce_max, "The largest, or NaN. Equal elements share the gradient.");
DEFINE(reduce_min, "The smallest, or NaN. Equal elements share the gradient.");
DEFINE(reduce_all, "Whether all are true.");
DEFINE(reduce_any, "Whether any is true.");

hr_op_family hr_reduction_ops = {&hr_op_reduce_sum, &hr_op_reduce_mean, &hr_op_reduce_prod,
                                 &hr_op_reduce_max, &hr_op_reduce_min,  &hr_op_reduce_all,
                                 &hr_op_reduce_any, &hr_op_fold,        NULL};
