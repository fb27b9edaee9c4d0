#include "ops/arrays/ranking.h"

#include "ops/arrays/gather.h"

static hr_status infer_indices(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_top_k_params *p = params;
    if (in[0]->dtype != HR_BOOL) HR_TRY(hr_expect_number("the input", in[0], err));
    int axis;
    HR_TRY(hr_resolve_axis(p->axis, in[0]->shape.rank, &axis, err));
    if (p->k > in[0]->shape.dims[axis])
        return hr_fail(err, HR_ERR_TYPE, "axis %d of %s is too short to give %" PRId64 " of its elements",
                       axis, hr_shape_format(&in[0]->shape).text, p->k);
    *out = (hr_type){HR_I64, in[0]->shape};
    out->shape.dims[axis] = p->k;
    return HR_OK;
}

static void expand_top_k(const hr_use *use, hr_ref *out) {
    const hr_top_k_params *params = use->params;
    int axis;
    if (!hr_find_axis(use->builder, params->axis, use->in_type[0].shape.rank, &axis)) return;
    out[1] = HR_APPLY(use->builder, &hr_op_top_k_indices, params, use->in[0]);
    out[0] = hr_take_along(use->builder, use->in[0], out[1], axis);
}

static const hr_param top_k_params[] = {
    {HR_LENGTH_PARAM(hr_top_k_params, k, 0), .doc = "How many."},
    {HR_AXIS_PARAM(hr_top_k_params, axis), .fallback = "-1", .doc = "The axis to search."},
    {HR_PARAM(hr_top_k_params, smallest, BOOL), .fallback = "false", .doc = "Takes the smallest instead."},
};

const hr_op hr_op_top_k = {
    {"top_k",
     "The k largest in order, and their int64 indices. NaN comes first, and equals keep their order.",
     HR_PARAMS(hr_top_k_params, top_k_params)},
    .inputs = "x",
    .outputs = 2,
    .expand = expand_top_k,
};

const hr_op hr_op_top_k_indices = {
    {"top_k_indices", "The indices that top_k gives.", HR_PARAMS(hr_top_k_params, top_k_params)},
    .inputs = "x",
    .is_internal = true,
    .infer = infer_indices,
};

static void find_extreme(const hr_use *use, bool is_smallest, hr_ref *out) {
    const hr_argmax_params *params = use->params;
    hr_builder *b = use->builder;
    int axis;
    if (!hr_find_axis(b, params->axis, use->in_type[0].shape.rank, &axis)) return;
    out[0] = HR_APPLY(b, &hr_op_top_k_indices, (&(hr_top_k_params){1, axis, is_smallest}), use->in[0]);
    if (use->output_count == 2) out[1] = hr_take_along(b, use->in[0], out[0], axis);
    for (size_t i = 0; !params->keep_dims && i < use->output_count; i++)
        out[i] = hr_replace_axes(b, out[i], axis, axis + 1, &(hr_shape){0});
}

static void expand_largest(const hr_use *use, hr_ref *out) {
    find_extreme(use, false, out);
}

static void expand_smallest(const hr_use *use, hr_ref *out) {
    find_extreme(use, true, out);
}

static const hr_param extreme_params[] = {
    {HR_AXIS_PARAM(hr_argmax_params, axis), .fallback = "-1", .doc = "The axis to search."},
    {HR_PARAM(hr_argmax_params, keep_dims, BOOL), .fallback = "false",
     .doc = "Keeps it, with a length of 1."},
};

#define EXTREME(name, results, rule, text)                                                                   \
    {                                                                                                        \
        {name, text, HR_PARAMS(hr_argmax_params, extreme_params)}, .inputs = "x", .outputs = (results),      \
                                                                   .expand = (rule)                          \
    }

const hr_op hr_op_argmax =
    EXTREME("argmax", 1, expand_largest, "The int64 index of the first largest, or NaN.");
const hr_op hr_op_argmin =
    EXTREME("argmin", 1, expand_smallest, "The int64 index of the first smallest, or NaN.");
static const hr_op max_with_value =
    EXTREME("arg_max_with_value", 2, expand_largest, "What argmax gives, and the element there.");
static const hr_op min_with_value =
    EXTREME("arg_min_with_value", 2, expand_smallest, "What argmin gives, and the element there.");

static hr_status infer_inverse(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_expect_integer("the permutation", in[0], 1, err);
}

const hr_op hr_op_invert_permutation = {
    {.name = "invert_permutation", .doc = "y with y[x[i]] = i. x must hold each of its own positions once."},
    .inputs = "x",
    .infer = infer_inverse,
};

hr_op_family hr_ranking_ops = {&hr_op_argmax,        &hr_op_argmin, &max_with_value,
                               &min_with_value,      &hr_op_top_k,  &hr_op_invert_permutation,
                               &hr_op_top_k_indices, NULL};
