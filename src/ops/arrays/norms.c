#include "ops/arrays/norms.h"

#include "ops/arrays/axes.h"

static hr_ref sum_squares(hr_builder *b, hr_ref x, const hr_reduce_params *axes) {
    return HR_APPLY(b, &hr_op_reduce_sum, axes, HR_OP(b, square, hr_cast_to(b, x, HR_F32)));
}

/* Its gradient at 0 is 0, where that of the square root would be NaN. */
static hr_ref length_of(hr_builder *b, hr_ref x, const hr_reduce_params *axes) {
    hr_ref sum = sum_squares(b, x, axes), is_nonzero = HR_OP(b, not_equal, sum, hr_scalar(b, HR_F32, 0));
    return hr_keep_where(b, is_nonzero,
                         HR_OP(b, sqrt, HR_OP(b, select, is_nonzero, sum, hr_scalar(b, HR_F32, 1))));
}

static void expand_norm(const hr_use *use, hr_ref *out) {
    if (!hr_require_floats(use, 0, "the input", HR_ANY_RANK)) return;
    *out = hr_cast_to(use->builder, length_of(use->builder, use->in[0], use->params), use->in_type[0].dtype);
}

static const hr_param norm_params[] = {
    {HR_AXES_PARAM(hr_reduce_params, axis), .fallback = "null", .doc = "The axes to reduce; by default all."},
    {HR_PARAM(hr_reduce_params, keep_dims, BOOL), .fallback = "false",
     .doc = "Keeps them, with a length of 1."},
};

const hr_op hr_op_norm = {
    {"norm", "The Euclidean length.", HR_PARAMS(hr_reduce_params, norm_params)},
    .inputs = "x",
    .expand = expand_norm,
};

static void expand_normalize(const hr_use *use, hr_ref *out) {
    const hr_rescaling_params *params = use->params;
    hr_builder *b = use->builder;
    if (!hr_require_floats(use, 0, "the input", HR_ANY_RANK)) return;
    hr_ref x = hr_cast_to(b, use->in[0], HR_F32),
           length = length_of(b, x, &(hr_reduce_params){params->axis, true});
    hr_ref divisor = HR_OP(b, maximum, length, hr_scalar(b, HR_F32, params->epsilon));
    *out = hr_cast_to(b, HR_OP(b, div, x, divisor), use->in_type[0].dtype);
}

static const hr_param normalize_params[] = {
    {HR_AXES_PARAM(hr_rescaling_params, axis), .fallback = "1", .doc = "The axes of one vector."},
    {HR_PARAM(hr_rescaling_params, epsilon, NUMBER), .max = 1, .fallback = "1e-12",
     .doc = "The least divisor."},
};

const hr_op hr_op_l2_normalize = {
    {"l2_normalize", "x / max(norm(x), epsilon), as in PyTorch.",
     HR_PARAMS(hr_rescaling_params, normalize_params)},
    .inputs = "x",
    .expand = expand_normalize,
};

static void expand_clip(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_error cause;
    if (!hr_require_floats(use, 0, "the input", HR_ANY_RANK) ||
        !hr_require(b, hr_expect_number("the limit", &use->in_type[1], &cause), &cause))
        return;
    hr_ref x = hr_cast_to(b, use->in[0], HR_F32), one = hr_scalar(b, HR_F32, 1);
    hr_ref length =
        length_of(b, x, &(hr_reduce_params){((const hr_rescaling_params *)use->params)->axis, true});
    hr_ref limit = hr_cast_to(b, use->in[1], HR_F32), fits = HR_OP(b, less_equal, length, limit);
    hr_ref factor = HR_OP(b, select, fits, one, HR_OP(b, div, limit, HR_OP(b, select, fits, one, length)));
    hr_ref clipped = HR_OP(b, mul, x, hr_broadcast(b, factor, &use->in_type[0].shape));
    *out = hr_cast_to(b, clipped, use->in_type[0].dtype);
}

static const hr_param clip_params[] = {
    {HR_AXES_PARAM(hr_rescaling_params, axis), .fallback = "null",
     .doc = "The axes of one vector; by default all."},
};

const hr_op hr_op_clip_by_norm = {
    {"clip_by_norm", "Scales x down where its norm exceeds the limit.",
     HR_PARAMS(hr_rescaling_params, clip_params)},
    .inputs = "x limit",
    .expand = expand_clip,
};

static void expand_square_sums(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    for (size_t i = 0; i < use->output_count && hr_require_floats(use, i, "the input", HR_ANY_RANK); i++)
        out[i] = hr_cast_to(b, sum_squares(b, use->in[i], &(hr_reduce_params){0}), use->in_type[i].dtype);
}

static const hr_op square_sum_all = {
    {.name = "square_sum_all", .doc = "The sum of the squares of a, and that of b."},
    .inputs = "a b",
    .outputs = 2,
    .expand = expand_square_sums,
};

static void expand_equal_count(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (hr_require_like_first(use, 1, "b"))
        *out = hr_reduce_all(b, &hr_op_reduce_sum,
                             hr_cast_to(b, HR_OP(b, equal, use->in[0], use->in[1]), HR_I64));
}

static const hr_op equal_count = {
    {.name = "equal_count", .doc = "The int64 number of places where two tensors of one shape agree."},
    .inputs = "a b",
    .expand = expand_equal_count,
};

static void expand_float_status(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    if (hr_require_floats(use, 0, "the input", HR_ANY_RANK))
        *out = HR_OP(b, logical_not, hr_reduce_all(b, &hr_op_reduce_all, HR_OP(b, is_finite, use->in[0])));
}

static const hr_op float_status = {
    {.name = "float_status", .doc = "Whether any element is NaN or infinite, as one bool."},
    .inputs = "x",
    .expand = expand_float_status,
};

hr_op_family hr_norm_ops = {
    &hr_op_norm, &hr_op_l2_normalize, &hr_op_clip_by_norm, &square_sum_all, &equal_count, &float_status,
    NULL};
