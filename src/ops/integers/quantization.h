/* Between floats and the whole numbers that stand for them, as ONNX's operators of these names do it. */
#ifndef HR_OPS_INTEGERS_QUANTIZATION_H
#define HR_OPS_INTEGERS_QUANTIZATION_H

#include "ops/arrays/axes.h"

/* Both take (x, scale, optional zero point) and an hr_axis_params. */
extern const hr_op hr_op_quantize_linear, hr_op_dequantize_linear;

static inline bool hr_dtype_is_byte(hr_dtype dtype) {
    return dtype == HR_I8 || dtype == HR_U8;
}

static inline int hr_least_byte(hr_dtype dtype) {
    return dtype == HR_I8 ? INT8_MIN : 0;
}

static inline int hr_most_byte(hr_dtype dtype) {
    return dtype == HR_I8 ? INT8_MAX : UINT8_MAX;
}

#endif
