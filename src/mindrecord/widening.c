#include "mindrecord/widening.h"

#include "core/bytes.h"
#include "core/half.h"

#include <math.h>

enum { F16_EXPONENT = 0x7C00, F16_FRACTION = 0x03FF, BF16_EXPONENT = 0x7F80, HALF_SIGN = 0x8000 };
enum { F32_EXPONENT = 0x7F800000, F32_FRACTION = 0x007FFFFF, FRACTION_SHIFT = 13 };

hr_dtype hr_widened_type(hr_dtype dtype) {
    switch (dtype) {
    case HR_BOOL:
    case HR_I8:
    case HR_U8:
    case HR_I16:
    case HR_U16: return HR_I32;
    case HR_U32:
    case HR_U64: return HR_I64;
    case HR_F16:
    case HR_BF16: return HR_F32;
    default: return dtype;
    }
}

/* NaNs are moved bit by bit in both directions, because a conversion may alter their payload. */
static void widen_half(hr_dtype dtype, uint16_t half, float *out) {
    uint32_t bits = half;
    if (dtype == HR_BF16)
        hr_store_u32le(out, bits << 16);
    else if ((half & F16_EXPONENT) == F16_EXPONENT)
        hr_store_u32le(out, (bits >> 15) << 31 | F32_EXPONENT | (bits & F16_FRACTION) << FRACTION_SHIFT);
    else
        *out = hr_f16_to_float(half);
}

static uint16_t narrow_half(hr_dtype dtype, const float *value) {
    uint32_t bits = hr_load_u32le(value);
    uint32_t payload = (bits & F32_FRACTION) >> (dtype == HR_BF16 ? 16 : FRACTION_SHIFT);
    bool is_nan_that_fits = (bits & F32_EXPONENT) == F32_EXPONENT && payload != 0;
    if (dtype == HR_BF16) return is_nan_that_fits ? (uint16_t)(bits >> 16) : hr_bf16_from_float(*value);
    if (!is_nan_that_fits) return hr_f16_from_float(*value);
    return (uint16_t)((bits >> 31) << 15 | F16_EXPONENT | payload);
}

hr_status hr_widen(hr_tensor *tensor, hr_arena *arena, hr_error *err) {
    hr_tensor narrow = *tensor;
    tensor->dtype = hr_widened_type(narrow.dtype);
    if (hr_dtype_size(tensor->dtype) == hr_dtype_size(narrow.dtype)) return HR_OK; /* uint64 keeps its bits */

    HR_TRY(hr_tensor_alloc(tensor, tensor->dtype, &narrow.shape, arena, err));
    for (size_t i = 0, count = hr_shape_count(&narrow.shape); i < count; i++) {
        if (hr_dtype_is_float(narrow.dtype))
            widen_half(narrow.dtype, ((const uint16_t *)narrow.data)[i], (float *)tensor->data + i);
        else
            hr_tensor_set_integer(tensor, i, hr_tensor_integer(&narrow, i));
    }
    return HR_OK;
}

static hr_status narrow_integer(const hr_tensor *wide, size_t index, hr_tensor *narrow, hr_error *err) {
    int64_t value = hr_tensor_integer(wide, index);
    hr_tensor_set_integer(narrow, index, value);
    if (hr_tensor_integer(narrow, index) == value && (narrow->dtype != HR_BOOL || value <= 1)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%" PRId64 " is out of range for %s", value,
                   hr_dtype_name(narrow->dtype));
}

static hr_status narrow_float(const hr_tensor *wide, size_t index, hr_tensor *narrow, hr_error *err) {
    const float *value = (const float *)wide->data + index;
    uint16_t half = narrow_half(narrow->dtype, value);
    ((uint16_t *)narrow->data)[index] = half;
    bool is_infinite = (half & ~HALF_SIGN) == (narrow->dtype == HR_BF16 ? BF16_EXPONENT : F16_EXPONENT);
    if (!is_infinite || isinf(*value)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%.9g is out of range for %s", *value, hr_dtype_name(narrow->dtype));
}

hr_status hr_narrow(hr_tensor *tensor, hr_dtype dtype, hr_arena *arena, hr_error *err) {
    if (hr_dtype_size(dtype) == hr_dtype_size(tensor->dtype)) {
        tensor->dtype = dtype;
        return HR_OK;
    }
    hr_tensor wide = *tensor;
    HR_TRY(hr_tensor_alloc(tensor, dtype, &wide.shape, arena, err));
    for (size_t i = 0, count = hr_shape_count(&wide.shape); i < count; i++) {
        if (hr_dtype_is_float(dtype))
            HR_TRY(narrow_float(&wide, i, tensor, err));
        else
            HR_TRY(narrow_integer(&wide, i, tensor, err));
    }
    return HR_OK;
}
