#include "ops/integers/quantization.h"

#include "ops/build.h"

static hr_status check_scale(const hr_axis_params *params, const hr_type *const *in, hr_error *err) {
    const hr_shape *x = &in[0]->shape, *scale = &in[1]->shape;
    if (in[1]->dtype != HR_F32 || scale->rank > 1)
        return hr_fail(err, HR_ERR_TYPE, "the scale is %s, expected float32 with at most one axis",
                       hr_type_format(in[1]).text);
    if (in[2] && (in[2]->shape.rank > 1 || hr_shape_count(&in[2]->shape) != hr_shape_count(scale)))
        return hr_fail(err, HR_ERR_TYPE, "the zero point %s does not match the scale %s",
                       hr_shape_format(&in[2]->shape).text, hr_shape_format(scale).text);
    if (hr_shape_count(scale) == 1) return HR_OK;
    int axis;
    HR_TRY(hr_resolve_axis(params->axis, x->rank, &axis, err));
    if (scale->dims[0] == x->dims[axis]) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "the scale %s does not match axis %d of %s", hr_shape_format(scale).text,
                   axis, hr_shape_format(x).text);
}

static hr_status infer_quantize(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    HR_TRY(hr_expect_type("the input", in[0], &(hr_type){HR_F32, in[0]->shape}, err));
    *out = (hr_type){in[2] ? in[2]->dtype : HR_U8, in[0]->shape};
    if (!hr_dtype_is_byte(out->dtype))
        return hr_fail(err, HR_ERR_TYPE, "the zero point is %s, expected int8 or uint8",
                       hr_type_format(in[2]).text);
    return check_scale(params, in, err);
}

static hr_status infer_dequantize(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    if (!hr_dtype_is_byte(in[0]->dtype) && in[0]->dtype != HR_I32)
        return hr_fail(err, HR_ERR_TYPE, "the input is %s, expected int8, uint8 or int32",
                       hr_type_format(in[0]).text);
    if (in[2]) HR_TRY(hr_expect_type("the zero point", in[2], &(hr_type){in[0]->dtype, in[2]->shape}, err));
    *out = (hr_type){HR_F32, in[0]->shape};
    return check_scale(params, in, err);
}

/* The scale or the zero point as floats that broadcast against x. */
static hr_ref along_axis(const hr_use *use, size_t input) {
    if (use->in[input] == HR_NO_REF) return hr_scalar(use->builder, HR_F32, 0);
    int64_t count = (int64_t)hr_shape_count(&use->in_type[input].shape);
    int64_t axis = ((const hr_axis_params *)use->params)->axis;
    hr_shape shape = {.rank = count == 1 ? 0 : (int)(axis < 0 ? -axis : use->in_type[0].shape.rank - axis)};
    for (int i = 0; i < shape.rank; i++) shape.dims[i] = i == 0 ? count : 1;
    return hr_reshape(use->builder, hr_cast_to(use->builder, use->in[input], HR_F32), &shape);
}

static void expand_quantize(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_dtype dtype = use->in[2] == HR_NO_REF ? HR_U8 : use->in_type[2].dtype;
    hr_ref least = hr_scalar(b, HR_F32, hr_least_byte(dtype));
    hr_ref steps = HR_OP(b, round, HR_OP(b, div, use->in[0], along_axis(use, 1)));
    hr_ref level = HR_OP(b, add, steps, along_axis(use, 2));
    level = HR_OP(b, select, HR_OP(b, greater, level, least), level, least);
    *out = hr_cast_to(b, HR_OP(b, minimum, level, hr_scalar(b, HR_F32, hr_most_byte(dtype))), dtype);
}

static void expand_dequantize(const hr_use *use, hr_ref *out) {
    hr_builder *b = use->builder;
    hr_ref steps = HR_OP(b, sub, hr_cast_to(b, use->in[0], HR_F32), along_axis(use, 2));
    *out = HR_OP(b, mul, steps, along_axis(use, 1));
}

static const hr_param params[] = {
    {HR_AXIS_PARAM(hr_axis_params, axis), .fallback = "1",
     .doc = "Where there are several scales, the axis of x that they run along."},
};

const hr_op hr_op_quantize_linear = {
    {"quantize_linear",
     "round(x / scale) + zero_point, limited to the zero point's type: int8, or by default uint8. A half "
     "rounds to the even number, and NaN gives the least.",
     HR_PARAMS(hr_axis_params, params)},
    .inputs = "x scale zero_point?",
    .infer = infer_quantize,
    .expand = expand_quantize,
};

const hr_op hr_op_dequantize_linear = {
    {"dequantize_linear", "(x - zero_point) * scale in float32, for x of int8, uint8 or int32.",
     HR_PARAMS(hr_axis_params, params)},
    .inputs = "x scale zero_point?",
    .infer = infer_dequantize,
    .expand = expand_dequantize,
};

hr_op_family hr_quantization_ops = {&hr_op_quantize_linear, &hr_op_dequantize_linear, NULL};
