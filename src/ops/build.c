#include "ops/build.h"

#include "core/half.h"
#include "ops/reduction.h"
#include "ops/shape.h"

#include <stdarg.h>
#include <stdio.h>

hr_ref hr_refuse(hr_builder *builder, const char *format, ...) {
    hr_error cause;
    va_list args;
    va_start(args, format);
    vsnprintf(cause.message, sizeof cause.message, format, args);
    va_end(args);
    return builder->fail(builder, HR_ERR_TYPE, &cause);
}

bool hr_require(hr_builder *builder, hr_status status, const hr_error *cause) {
    if (status != HR_OK) builder->fail(builder, status, cause);
    return status == HR_OK;
}

hr_ref hr_scalar(hr_builder *builder, hr_dtype dtype, double value) {
    union {
        double wide;
        float single;
        uint16_t half;
        bool flag;
    } element = {value};
    hr_tensor tensor = {.dtype = dtype, .data = &element};
    if (dtype == HR_F32) element.single = (float)value;
    if (dtype == HR_F16) element.half = hr_f16_from_float((float)value);
    if (dtype == HR_BF16) element.half = hr_bf16_from_float((float)value);
    if (dtype == HR_BOOL) element.flag = value != 0;
    if (hr_dtype_is_integer(dtype)) {
        bool fits = value >= -0x1p63 && value < 0x1p63;
        if (fits) hr_tensor_set_integer(&tensor, 0, (int64_t)value);
        if (!fits || hr_tensor_number(&tensor, 0) != value)
            return hr_refuse(builder, "%s cannot hold %g", hr_dtype_name(dtype), value);
    }
    return builder->constant(builder, &tensor);
}

hr_ref hr_scalar_like(hr_builder *builder, hr_ref like, double value) {
    return hr_scalar(builder, hr_type_of(builder, like).dtype, value);
}

hr_ref hr_full(hr_builder *builder, const hr_type *type, double value) {
    return hr_broadcast(builder, hr_scalar(builder, type->dtype, value), &type->shape);
}

hr_ref hr_or_zeros(hr_builder *builder, hr_ref gradient, hr_ref like) {
    hr_type type = hr_type_of(builder, like);
    return gradient != HR_NO_REF ? gradient : hr_full(builder, &type, 0);
}

hr_ref hr_scale(hr_builder *builder, hr_ref x, double factor) {
    return HR_OP(builder, mul, x, hr_scalar_like(builder, x, factor));
}

hr_ref hr_shift(hr_builder *builder, hr_ref x, double term) {
    return HR_OP(builder, add, x, hr_scalar_like(builder, x, term));
}

hr_ref hr_keep_where(hr_builder *builder, hr_ref condition, hr_ref x) {
    return HR_OP(builder, select, condition, x, hr_scalar_like(builder, x, 0));
}

hr_ref hr_cast_to(hr_builder *builder, hr_ref x, hr_dtype dtype) {
    if (hr_type_of(builder, x).dtype == dtype) return x;
    return HR_APPLY(builder, &hr_op_cast, &(hr_cast_params){(int)dtype}, x);
}

static hr_ref give_shape(hr_builder *builder, const hr_op *op, hr_ref x, const hr_shape *shape) {
    hr_type type = hr_type_of(builder, x);
    if (hr_shape_equal(&type.shape, shape)) return x;
    hr_shape_params params = {{shape->dims, (size_t)shape->rank}};
    return HR_APPLY(builder, op, &params, x);
}

hr_ref hr_reshape(hr_builder *builder, hr_ref x, const hr_shape *shape) {
    return give_shape(builder, &hr_op_reshape, x, shape);
}

hr_ref hr_broadcast(hr_builder *builder, hr_ref x, const hr_shape *shape) {
    return give_shape(builder, &hr_op_broadcast_to, x, shape);
}

hr_ref hr_sum_to(hr_builder *builder, hr_ref x, const hr_shape *shape) {
    hr_shape from = hr_type_of(builder, x).shape;
    int64_t axes[HR_MAX_RANK];
    hr_reduce_params params = {{axes, 0}, .keep_dims = true};
    for (int axis = 0, added = from.rank - shape->rank; axis < from.rank; axis++)
        if (from.dims[axis] != 1 && (axis < added || shape->dims[axis - added] == 1))
            axes[params.axis.count++] = axis;
    if (params.axis.count > 0) x = HR_APPLY(builder, &hr_op_reduce_sum, &params, x);
    return hr_reshape(builder, x, shape);
}

hr_ref hr_reduce_axis(hr_builder *builder, const hr_op *op, hr_ref x, int64_t axis) {
    hr_reduce_params params = {{&axis, 1}, .keep_dims = true};
    return HR_APPLY(builder, op, &params, x);
}

hr_ref hr_reduce_all(hr_builder *builder, const hr_op *op, hr_ref x) {
    return HR_APPLY(builder, op, &(hr_reduce_params){0}, x);
}
