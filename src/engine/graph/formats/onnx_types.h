/* ONNX's numbers for the types of elements, which MindIR shares. */
#ifndef HR_ENGINE_GRAPH_FORMATS_ONNX_TYPES_H
#define HR_ENGINE_GRAPH_FORMATS_ONNX_TYPES_H

#include "core/tensor.h"

/* `dtype` is a type of numbers. */
static inline int32_t hr_onnx_of_dtype(hr_dtype dtype) {
    static const int32_t numbers[] = {
        [HR_F32] = 1,  [HR_U8] = 2,   [HR_I8] = 3,    [HR_U16] = 4,  [HR_I16] = 5,
        [HR_I32] = 6,  [HR_I64] = 7,  [HR_BOOL] = 9,  [HR_F16] = 10, [HR_F64] = 11,
        [HR_U32] = 12, [HR_U64] = 13, [HR_BF16] = 16,
    };
    return numbers[dtype];
}

static inline HR_MUST_USE hr_status hr_dtype_of_onnx(int64_t number, hr_dtype *out, hr_error *err) {
    for (hr_dtype dtype = HR_BOOL; dtype <= HR_F64; dtype++) {
        if (hr_onnx_of_dtype(dtype) != number) continue;
        *out = dtype;
        return HR_OK;
    }
    return hr_fail(err, HR_ERR_UNSUPPORTED, "the type numbered %" PRId64 " is not supported", number);
}

#endif
