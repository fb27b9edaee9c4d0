#include "ops/arrays/random.h"

#include "ops/arrays/concat.h"
#include "ops/arrays/pad.h"
#include "ops/arrays/ranking.h"
#include "ops/shape.h"

#include <float.h>

static hr_status infer_draw(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    *out = (hr_type){HR_F32, hr_shape_of_list(((const hr_draw_params *)params)->shape)};
    return hr_expect_type("the key", in[0], &(hr_type){.dtype = HR_I64}, err);
}

static hr_status check_range(const void *params, hr_error *err) {
    const hr_draw_params *p = params;
    if ((float)p->low < (float)p->high) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "low is %g, which must be below high, %g", p->low, p->high);
}

/* clang-format off */
#define SHAPE_PARAM {HR_SHAPE_PARAM(hr_draw_params, shape, 0), .doc = "The result's shape."}
#define STREAM_PARAM(owner) \
    {HR_PARAM(owner, stream, INT), .fallback = "0", .doc = "Uses of one key draw alike unless this differs."}
#define BOUND_PARAM(field) HR_PARAM(hr_draw_params, field, NUMBER), .min = -FLT_MAX, .max = FLT_MAX
/* clang-format on */

static const hr_param uniform_params[] = {
    SHAPE_PARAM,
    {BOUND_PARAM(low), .fallback = "0", .doc = "The least that it draws."},
    {BOUND_PARAM(high), .fallback = "1", .doc = "What it stays below."},
    STREAM_PARAM(hr_draw_params),
};

static const hr_param normal_params[] = {
    SHAPE_PARAM,
    {BOUND_PARAM(mean), .fallback = "0", .doc = "The mean."},
    {HR_PARAM(hr_draw_params, std, NUMBER), .max = FLT_MAX, .fallback = "1",
     .doc = "The standard deviation."},
    STREAM_PARAM(hr_draw_params),
};

const hr_op hr_op_random_uniform = {
    {"random_uniform", "Uniform float32 draws, which the int64 scalar key decides.",
     HR_PARAMS(hr_draw_params, uniform_params), .check = check_range},
    .inputs = "key",
    .infer = infer_draw,
};

const hr_op hr_op_random_normal = {
    {"random_normal", "Normal float32 draws, which the int64 scalar key decides.",
     HR_PARAMS(hr_draw_params, normal_params)},
    .inputs = "key",
    .infer = infer_draw,
};

const hr_op hr_op_truncated_normal = {
    {"truncated_normal", "As random_normal, but draws again beyond two standard deviations from the mean.",
     HR_PARAMS(hr_draw_params, normal_params)},
    .inputs = "key",
    .infer = infer_draw,
};

typedef struct {
    int64_t count, stream;
} choice_params;

/* From indices among the elements of `shape` to [indices, rank]. */
static hr_ref positions_of(hr_builder *b, hr_ref flat, const hr_shape *shape) {
    hr_ref columns[HR_MAX_RANK];
    flat = hr_replace_axes(b, flat, 1, 1, &(hr_shape){1, {1}});
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        hr_ref length = hr_scalar(b, HR_I64, (double)shape->dims[axis]);
        columns[axis] = HR_OP(b, floor_mod, flat, length);
        flat = HR_OP(b, floor_div, flat, length);
    }
    return hr_concat(b, columns, (size_t)shape->rank, 1);
}

/* The true elements get random scores and the others -1, so the best scores are a uniform choice. */
static void expand_choice(const hr_use *use, hr_ref *out) {
    const choice_params *params = use->params;
    const hr_type *type = use->in_type;
    hr_builder *b = use->builder;
    if (type->dtype != HR_BOOL || type->shape.rank == 0) {
        hr_refuse(b, "the input is %s, expected bool with an axis or more", hr_type_format(type).text);
        return;
    }
    int64_t size = (int64_t)hr_shape_count(&type->shape), missing[] = {0, HR_MAX(params->count - size, 0)};
    hr_draw_params draw = {{&size, 1}, params->stream, .high = 1};
    hr_ref scores = HR_OP(b, select, hr_reshape(b, use->in[0], &(hr_shape){1, {size}}),
                          HR_APPLY(b, &hr_op_random_uniform, &draw, use->in[1]), hr_scalar(b, HR_F32, -1));
    scores = HR_APPLY(b, &hr_op_pad, (&(hr_pad_params){{missing, 2}, .value = -1}), scores);
    const hr_ref *best = HR_APPLY_ALL(b, &hr_op_top_k, &(hr_top_k_params){.k = params->count}, scores);
    out[1] = HR_OP(b, greater_equal, hr_result(best, 0), hr_scalar(b, HR_F32, 0));
    out[0] = positions_of(b, hr_keep_where(b, out[1], hr_result(best, 1)), &type->shape);
}

static const hr_param choice_param_list[] = {
    {HR_LENGTH_PARAM(choice_params, count, 1), .fallback = "256", .doc = "How many to choose."},
    STREAM_PARAM(choice_params),
};

static const hr_op random_choice_with_mask = {
    {"random_choice_with_mask",
     "The int64 positions [count, rank] of distinct true elements, and a mask that is false where they ran "
     "out.",
     HR_PARAMS(choice_params, choice_param_list)},
    .inputs = "x key",
    .outputs = 2,
    .expand = expand_choice,
};

hr_op_family hr_random_ops = {&hr_op_random_uniform, &hr_op_random_normal, &hr_op_truncated_normal,
                              &random_choice_with_mask, NULL};
