#include "core/cast.h"

#include "core/float_bits.h"
#include "core/half.h"

#include <math.h>
#include <string.h>

static int64_t truncate_to_64_bits(double value, bool is_unsigned) {
    if (isnan(value)) return 0;
    if (value < -0x1p63) return INT64_MIN;
    if (value < 0x1p63) return (int64_t)value;
    if (!is_unsigned) return INT64_MAX;
    return (int64_t)(value < 0x1p64 ? (uint64_t)value : UINT64_MAX);
}

/* Narrowing in two steps can round twice the same way. Making an inexact first step odd prevents that. */
static float to_odd_float(double value) {
    float nearest = (float)value;
    if (nearest == value || hr_bits_of_float(nearest) % 2) return nearest;
    return nextafterf(nearest, value > nearest ? INFINITY : -INFINITY);
}

/* The same for a 64-bit integer on its way to a float type narrower than double. */
static double to_odd_double(const hr_tensor *tensor, size_t index) {
    enum { SURPLUS = (1 << 11) - 1 };
    int64_t value = hr_tensor_integer(tensor, index);
    bool is_negative = tensor->dtype == HR_I64 && value < 0;
    uint64_t size = is_negative ? 0 - (uint64_t)value : (uint64_t)value;
    if (size >> 53 && size & SURPLUS) size = (size & ~(uint64_t)SURPLUS) | (SURPLUS + 1);
    return is_negative ? -(double)size : (double)size;
}

void hr_store_number(hr_tensor *tensor, size_t index, double value) {
    switch (tensor->dtype) {
    case HR_BOOL: ((uint8_t *)tensor->data)[index] = value != 0; break;
    case HR_F16: ((uint16_t *)tensor->data)[index] = hr_f16_from_float(to_odd_float(value)); break;
    case HR_BF16: ((uint16_t *)tensor->data)[index] = hr_bf16_from_float(to_odd_float(value)); break;
    case HR_F32: ((float *)tensor->data)[index] = (float)value; break;
    case HR_F64: ((double *)tensor->data)[index] = value; break;
    default: hr_tensor_set_integer(tensor, index, truncate_to_64_bits(value, tensor->dtype == HR_U64)); break;
    }
}

bool hr_dtype_can_hold(hr_dtype dtype, double value) {
    if (hr_dtype_is_span(dtype)) return false;
    _Alignas(double) uint8_t room[sizeof(double)];
    hr_tensor tensor = {.dtype = dtype, .data = room};
    hr_store_number(&tensor, 0, value);
    double stored = hr_tensor_number(&tensor, 0);
    return hr_dtype_is_float(dtype) ? isfinite(stored) : stored == value;
}

void hr_cast(hr_tensor *out, const hr_tensor *in) {
    size_t count = hr_shape_count(&in->shape);
    if (count == 0) return;
    if (in->dtype == out->dtype) {
        memcpy(out->data, in->data, hr_tensor_bytes(in));
    } else if (in->dtype == HR_U8 && out->dtype == HR_F32) {
        const uint8_t *restrict from = in->data;
        float *restrict to = out->data;
        for (size_t i = 0; i < count; i++) to[i] = from[i];
    } else if (hr_dtype_is_integer(in->dtype) && hr_dtype_is_integer(out->dtype)) {
        for (size_t i = 0; i < count; i++) hr_tensor_set_integer(out, i, hr_tensor_integer(in, i));
    } else if ((in->dtype == HR_I64 || in->dtype == HR_U64) && out->dtype != HR_F64) {
        for (size_t i = 0; i < count; i++) hr_store_number(out, i, to_odd_double(in, i));
    } else {
        for (size_t i = 0; i < count; i++) hr_store_number(out, i, hr_tensor_number(in, i));
    }
}
