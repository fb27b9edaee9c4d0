#include "transforms/tensor/padding.h"
#include "transforms/transform.h"

typedef struct {
    hr_int_list pad_shape;
    double pad_value;
} pad_end_params;

static hr_shape padded(const pad_end_params *params, hr_shape shape) {
    for (size_t axis = 0; axis < params->pad_shape.count; axis++)
        if (params->pad_shape.values[axis] >= 0) shape.dims[axis] = params->pad_shape.values[axis];
    return shape;
}

static hr_status infer(const void *bound, hr_column *column, hr_error *err) {
    const pad_end_params *params = bound;
    if ((size_t)column->shape.rank < params->pad_shape.count)
        return hr_refuse_input(column, "at least the axes of \"pad_shape\"", err);
    column->shape = padded(params, column->shape);
    return hr_padding_set_filler(&(hr_padding){0}, column, params->pad_value, err);
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const pad_end_params *params = call->params;
    hr_shape shape = padded(params, in->shape);
    hr_padding padding;
    HR_TRY(hr_padding_set_filler(&padding, &(hr_column){"", in->dtype, shape}, params->pad_value, err));
    HR_TRY(hr_call_output(call, in->dtype, &shape, out, err));
    hr_padding_fill(&padding, out, 0);
    hr_copy_corner(out, in);
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(pad_end_params, pad_shape, INTS), .min = -1, .max = INT32_MAX, .min_count = 1,
     .max_count = HR_MAX_RANK, .doc = "The lengths of the first axes; -1 keeps one as it is."},
    {HR_PARAM(pad_end_params, pad_value, NUMBER), .fallback = "0",
     .doc = "Strings are padded with empty ones instead."},
};

const hr_transform hr_transform_pad_end = {
    .descriptor = {"pad_end", "Pads or cuts each axis at its end.", HR_PARAMS(pad_end_params, params)},
    .infer = infer,
    .apply = apply,
};
