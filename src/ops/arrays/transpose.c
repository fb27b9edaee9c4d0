#include "ops/arrays/transpose.h"

static hr_shape permuted(const hr_shape *shape, const int64_t *perm) {
    hr_shape result = *shape;
    for (int axis = 0; axis < shape->rank; axis++) result.dims[axis] = shape->dims[perm[axis]];
    return result;
}

static hr_status infer_permute(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)err;
    *out =
        (hr_type){in[0]->dtype, permuted(&in[0]->shape, ((const hr_transpose_params *)params)->perm.values)};
    return HR_OK;
}

static hr_ref permute_back(const hr_backward *use, size_t input) {
    (void)input;
    hr_int_list perm = ((const hr_transpose_params *)use->params)->perm;
    int64_t inverse[HR_MAX_RANK];
    for (size_t axis = 0; axis < perm.count; axis++) inverse[perm.values[axis]] = (int64_t)axis;
    hr_transpose_params params = {{inverse, perm.count}};
    return HR_APPLY(use->builder, &hr_op_permute, &params, use->out_gradient[0]);
}

static bool resolve_perm(const hr_use *use, int64_t *perm) {
    hr_int_list asked = ((const hr_transpose_params *)use->params)->perm;
    int rank = use->in_type[0].shape.rank;
    if (asked.values && asked.count != (size_t)rank) {
        hr_refuse(use->builder, "perm names %zu axes, but the input is %s", asked.count,
                  hr_type_format(use->in_type).text);
        return false;
    }
    bool is_named[HR_MAX_RANK] = {false};
    for (int i = 0, axis; i < rank; i++) {
        if (!hr_find_axis(use->builder, asked.values ? asked.values[i] : rank - 1 - i, rank, &axis))
            return false;
        if (is_named[axis]) {
            hr_refuse(use->builder, "axis %d is given twice", axis);
            return false;
        }
        is_named[axis] = true;
        perm[i] = axis;
    }
    return true;
}

static bool moves_elements(const hr_shape *shape, const int64_t *perm) {
    int64_t previous = -1;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[perm[i]] == 1) continue;
        if (perm[i] < previous) return true;
        previous = perm[i];
    }
    return false;
}

static void expand_transpose(const hr_use *use, hr_ref *out) {
    const hr_shape *shape = &use->in_type[0].shape;
    int64_t perm[HR_MAX_RANK] = {0};
    if (!resolve_perm(use, perm)) return;
    hr_transpose_params params = {{perm, (size_t)shape->rank}};
    hr_shape result = permuted(shape, perm);
    *out = moves_elements(shape, perm) ? HR_APPLY(use->builder, &hr_op_permute, &params, use->in[0])
                                       : hr_reshape(use->builder, use->in[0], &result);
}

hr_ref hr_swap_axes(hr_builder *builder, hr_ref x, int64_t one, int64_t other) {
    int rank = hr_type_of(builder, x).shape.rank, first, second;
    if (!hr_find_axis(builder, one, rank, &first) || !hr_find_axis(builder, other, rank, &second))
        return HR_NO_REF;
    int64_t perm[HR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) perm[axis] = axis;
    perm[first] = second;
    perm[second] = first;
    return HR_APPLY(builder, &hr_op_transpose, (&(hr_transpose_params){{perm, (size_t)rank}}), x);
}

static const hr_param params[] = {
    {HR_AXES_PARAM(hr_transpose_params, perm), .fallback = "null",
     .doc = "For each axis of the result, the axis of x that it is; by default they are reversed."},
};

const hr_op hr_op_transpose = {
    {"transpose", "Reorders the axes.", HR_PARAMS(hr_transpose_params, params)},
    .inputs = "x",
    .expand = expand_transpose,
};

const hr_op hr_op_permute = {
    {"permute", "A transpose that moves elements.", HR_PARAMS(hr_transpose_params, params)},
    .inputs = "x",
    .is_internal = true,
    .infer = infer_permute,
    .gradient = permute_back,
};

hr_op_family hr_transpose_ops = {&hr_op_transpose, &hr_op_permute, NULL};
