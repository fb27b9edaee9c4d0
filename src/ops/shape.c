#include "ops/shape.h"

#include <math.h>

static hr_status infer_flatten(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    if (in[0]->shape.rank == 0)
        return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected [batch, ...]",
                       hr_type_format(in[0]).text);
    hr_shape sample = hr_shape_drop_first(&in[0]->shape);
    *out = (hr_type){in[0]->dtype, {2, {in[0]->shape.dims[0], (int64_t)hr_shape_count(&sample)}}};
    return HR_OK;
}

static hr_status infer_reshape(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_int_list *dims = &((const hr_reshape_params *)params)->shape;
    *out = (hr_type){in[0]->dtype, {.rank = (int)dims->count}};
    for (size_t axis = 0; axis < dims->count; axis++) out->shape.dims[axis] = dims->values[axis];
    if (hr_shape_count(&out->shape) == hr_shape_count(&in[0]->shape)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "%s and %s differ in their number of elements",
                   hr_shape_format(&in[0]->shape).text, hr_shape_format(&out->shape).text);
}

static hr_value reshape_back(const hr_backward *use, size_t input) {
    const hr_shape *original = &use->in_type[input].shape;
    hr_reshape_params params = {{original->dims, (size_t)original->rank}};
    return HR_APPLY(use->builder, &hr_op_reshape, &params, use->out_gradient[0]);
}

const hr_op hr_op_flatten = {
    {.name = "flatten", .doc = "Joins every axis but the first."},
    .inputs = 1,
    .outputs = 1,
    .storage = HR_STORAGE_VIEW,
    .infer = infer_flatten,
    .gradient = reshape_back,
};

static const hr_param reshape_params[] = {
    {HR_PARAM(hr_reshape_params, shape, INTS), .max = INFINITY, .max_count = HR_MAX_RANK,
     .doc = "The new shape."},
};

const hr_op hr_op_reshape = {
    {"reshape", "The same elements under another shape.", HR_PARAMS(hr_reshape_params, reshape_params)},
    .inputs = 1,
    .outputs = 1,
    .storage = HR_STORAGE_VIEW,
    .infer = infer_reshape,
    .gradient = reshape_back,
};
