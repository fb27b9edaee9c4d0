#include "core/cast.h"
#include "transforms/transform.h"

#include <string.h>

typedef struct {
    int64_t num_classes;
    double smoothing_rate;
} one_hot_params;

static void describe_result(const one_hot_params *params, hr_dtype *dtype, hr_shape *shape) {
    if (params->smoothing_rate > 0) *dtype = HR_F32;
    shape->dims[shape->rank++] = params->num_classes;
}

static hr_status infer(const void *params, hr_column *column, hr_error *err) {
    if (!hr_dtype_is_integer(column->dtype) || column->shape.rank == HR_MAX_RANK)
        return hr_refuse_input(column, "integer labels", err);
    describe_result(params, &column->dtype, &column->shape);
    return HR_OK;
}

static hr_status apply(hr_call *call, const hr_tensor *in, hr_tensor *out, hr_error *err) {
    const one_hot_params *params = call->params;
    hr_dtype dtype = in->dtype;
    hr_shape shape = in->shape;
    describe_result(params, &dtype, &shape);
    HR_TRY(hr_call_output(call, dtype, &shape, out, err));
    memset(out->data, 0, hr_tensor_bytes(out));
    double floor = params->smoothing_rate / (double)params->num_classes;
    for (size_t i = 0, count = hr_shape_count(&shape); floor > 0 && i < count; i++)
        hr_store_number(out, i, floor);
    for (size_t i = 0, count = hr_shape_count(&in->shape); i < count; i++) {
        int64_t label = hr_tensor_integer(in, i);
        if (label < 0 || label >= params->num_classes)
            return hr_fail(err, HR_ERR_TYPE, "the label is %" PRId64 ", but there are %" PRId64 " classes",
                           label, params->num_classes);
        hr_store_number(out, i * params->num_classes + label, floor + 1 - params->smoothing_rate);
    }
    return HR_OK;
}

static const hr_param params[] = {
    {HR_PARAM(one_hot_params, num_classes, INT), .min = 1, .max = 1 << 24,
     .doc = "The length of the new axis."},
    {HR_PARAM(one_hot_params, smoothing_rate, NUMBER), .fallback = "0", .max = 1,
     .doc = "The share that is spread evenly over all classes. Above 0, the result is float32."},
};

const hr_transform hr_transform_one_hot = {
    .descriptor = {"one_hot",
                   "Turns each label into a new last axis of zeros with a one, of the label's type.",
                   HR_PARAMS(one_hot_params, params)},
    .infer = infer,
    .apply = apply,
};
