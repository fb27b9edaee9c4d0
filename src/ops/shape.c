#include "ops/shape.h"

#include "ops/build.h"

hr_shape hr_shape_of_list(hr_int_list dims) {
    hr_shape shape = {.rank = (int)dims.count};
    for (size_t axis = 0; axis < dims.count; axis++) shape.dims[axis] = dims.values[axis];
    return shape;
}

static hr_status infer_reshape(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_shape asked = hr_shape_of_list(((const hr_shape_params *)params)->shape);
    *out = (hr_type){in[0]->dtype, asked};
    int64_t *free_axis = NULL;
    for (int axis = 0; axis < asked.rank && !free_axis; axis++)
        if (asked.dims[axis] == -1) free_axis = &out->shape.dims[axis];
    if (free_axis) *free_axis = 1;
    size_t count = hr_shape_count(&in[0]->shape), given;
    bool is_known = hr_shape_bytes(&out->shape, HR_U8, &given);
    if (is_known && free_axis && given > 0 && count % given == 0) {
        *free_axis = (int64_t)(count / given);
        return HR_OK;
    }
    if (is_known && !free_axis && given == count) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s and %s differ in their number of elements",
                   hr_shape_format(&in[0]->shape).text, hr_shape_format(&asked).text);
}

static hr_ref reshape_back(const hr_backward *use, size_t input) {
    return hr_reshape(use->builder, use->out_gradient[0], &use->in_type[input].shape);
}

static const hr_param reshape_params[] = {
    {HR_SHAPE_PARAM(hr_shape_params, shape, -1), .doc = "The new shape. One length may be -1, for the rest."},
};

const hr_op hr_op_reshape = {
    {"reshape", "The same elements under another shape.", HR_PARAMS(hr_shape_params, reshape_params)},
    .inputs = "x",
    .storage = HR_STORAGE_VIEW,
    .infer = infer_reshape,
    .gradient = reshape_back,
};

static void expand_flatten(const hr_use *use, hr_ref *out) {
    const hr_shape *shape = &use->in_type[0].shape;
    if (shape->rank == 0) {
        hr_refuse(use->builder, "the input is %s, expected [batch, ...]", hr_type_format(use->in_type).text);
        return;
    }
    hr_shape flat = {2, {shape->dims[0], (int64_t)hr_shape_span(shape, 1, shape->rank)}};
    *out = hr_reshape(use->builder, use->in[0], &flat);
}

const hr_op hr_op_flatten = {
    {.name = "flatten", .doc = "Joins every axis but the first."},
    .inputs = "x",
    .expand = expand_flatten,
};

static hr_status infer_broadcast(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_shape asked = hr_shape_of_list(((const hr_shape_params *)params)->shape);
    out->dtype = in[0]->dtype;
    if (hr_broadcast_shapes(&in[0]->shape, &asked, &out->shape, NULL) == HR_OK &&
        hr_shape_equal(&out->shape, &asked))
        return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s does not broadcast to %s", hr_shape_format(&in[0]->shape).text,
                   hr_shape_format(&asked).text);
}

static hr_ref broadcast_gradient(const hr_backward *use, size_t input) {
    return hr_sum_to(use->builder, use->out_gradient[0], &use->in_type[input].shape);
}

static const hr_param broadcast_params[] = {
    {HR_SHAPE_PARAM(hr_shape_params, shape, 0), .doc = "The result's shape."},
};

const hr_op hr_op_broadcast_to = {
    {"broadcast_to", "Repeats x along new first axes, and those of length 1.",
     HR_PARAMS(hr_shape_params, broadcast_params)},
    .inputs = "x",
    .infer = infer_broadcast,
    .gradient = broadcast_gradient,
};

static hr_status infer_same(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params, (void)err;
    *out = *in[0];
    return HR_OK;
}

static hr_ref no_gradient(const hr_backward *use, size_t input) {
    (void)use, (void)input;
    return HR_NO_REF;
}

const hr_op hr_op_identity = {
    {.name = "identity",
     .doc = "x under a name of its own, whose gradient counts only the uses of that name."},
    .inputs = "x",
    .storage = HR_STORAGE_VIEW,
    .infer = infer_same,
    .gradient = reshape_back,
};

const hr_op hr_op_stop_gradient = {
    {.name = "stop_gradient", .doc = "x, as a constant for differentiation."},
    .inputs = "x",
    .storage = HR_STORAGE_VIEW,
    .infer = infer_same,
    .gradient = no_gradient,
};

hr_op_family hr_shape_ops = {&hr_op_reshape,  &hr_op_flatten,       &hr_op_broadcast_to,
                             &hr_op_identity, &hr_op_stop_gradient, NULL};
