/* A pass makes these from operators whose inputs were checked, so the shape rules here only give the types.
 */
#include "ops/integers/integers.h"

int64_t hr_reach_of_filters(const hr_tensor *weight) {
    size_t depth = hr_shape_span(&weight->shape, 1, weight->shape.rank);
    const int8_t *values = weight->data;
    int64_t most = 0;
    for (int64_t filter = 0; filter < weight->shape.dims[0]; filter++, values += depth) {
        int64_t positive = 0, negative = 0;
        for (size_t i = 0; i < depth; i++) {
            positive += HR_MAX(values[i], 0);
            negative -= HR_MIN(values[i], 0);
        }
        most = HR_MAX(most, HR_MAX(positive, negative));
    }
    return most * UINT8_MAX;
}

static hr_type pictures_of(const hr_type *x, int dtype, hr_window window, int64_t channels) {
    return (hr_type){(hr_dtype)dtype, {4, {x->shape.dims[0], window.y.output, window.x.output, channels}}};
}

static hr_status infer_conv2d(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    const hr_integer_conv2d_params *p = params;
    HR_TRY(hr_expect_integer("the input", in[0], 4, err));
    hr_convolution c = hr_convolution_of_last(&hr_op_conv2d_last, &p->base, &in[0]->shape, &in[1]->shape);
    *out = pictures_of(in[0], p->result.dtype, c.window, (int64_t)c.filters);
    return HR_OK;
}

static hr_status infer_add(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    *out = (hr_type){(hr_dtype)((const hr_integer_add_params *)params)->result.dtype, in[0]->shape};
    return hr_expect_integer("the input", in[0], HR_ANY_RANK, err);
}

static hr_status infer_max_pool2d(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_integer("the input", in[0], 4, err));
    hr_window window = hr_pool2d_window(params, (hr_int_list){&in[0]->shape.dims[1], 2});
    *out = pictures_of(in[0], (int)in[0]->dtype, window, in[0]->shape.dims[3]);
    return HR_OK;
}

static hr_status infer_avg_pool2d(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(infer_max_pool2d(params, in, out, err));
    out->dtype = (hr_dtype)((const hr_integer_pool2d_params *)params)->result.dtype;
    return HR_OK;
}

/* clang-format off */
#define RESULT_PARAMS(owner) \
    {HR_PARAM(owner, result.dtype, CHOICE), .choices = hr_number_type_names}, \
    {HR_PARAM(owner, result.zero, INT), .fallback = "0"}, \
    {HR_PARAM(owner, result.low, NUMBER)}, \
    {HR_PARAM(owner, result.high, NUMBER)}
/* clang-format on */

static const hr_param conv2d_params[] = {
    HR_CONVOLUTION_LAST_PARAMS,
    {HR_PARAM(hr_integer_conv2d_params, input_zero, INT), .fallback = "0"},
    RESULT_PARAMS(hr_integer_conv2d_params),
};

static const hr_param add_params[] = {
    {HR_PARAM(hr_integer_add_params, a_zero, INT), .fallback = "0"},
    {HR_PARAM(hr_integer_add_params, b_zero, INT), .fallback = "0"},
    {HR_PARAM(hr_integer_add_params, a_scale, NUMBER)},
    {HR_PARAM(hr_integer_add_params, b_scale, NUMBER)},
    RESULT_PARAMS(hr_integer_add_params),
};

static const hr_param max_pool2d_params[] = {HR_POOL_LAST_PARAMS};

static const hr_param avg_pool2d_params[] = {
    HR_POOL_LAST_PARAMS,
    {HR_PARAM(hr_pool2d_params, count_include_pad, BOOL), .fallback = "false"},
    {HR_PARAM(hr_integer_pool2d_params, input_zero, INT), .fallback = "0"},
    {HR_PARAM(hr_integer_pool2d_params, scale, NUMBER)},
    RESULT_PARAMS(hr_integer_pool2d_params),
};

#define DEFINE(op, names, owner)                                                                             \
    const hr_op hr_op_integer_##op = {{"integer_" #op, "For 8-bit numbers.", HR_PARAMS(owner, op##_params)}, \
                                      .inputs = (names),                                                     \
                                      .is_internal = true,                                                   \
                                      .infer = infer_##op}
DEFINE(conv2d, "x weight scale shift", hr_integer_conv2d_params);
DEFINE(add, "a b", hr_integer_add_params);
DEFINE(max_pool2d, "x", hr_pool2d_params);
DEFINE(avg_pool2d, "x", hr_integer_pool2d_params);

hr_op_family hr_integer_ops = {&hr_op_integer_conv2d, &hr_op_integer_add, &hr_op_integer_max_pool2d,
                               &hr_op_integer_avg_pool2d, NULL};
