/* Values and the description of a column of them. */
#ifndef HEADRACE_TENSOR_H
#define HEADRACE_TENSOR_H

#include "headrace/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The values are pinned. */
typedef enum {
    HR_BOOL = 0, /* one byte, 0 or 1 */
    HR_I8 = 1,
    HR_U8 = 2,
    HR_I16 = 3,
    HR_U16 = 4,
    HR_I32 = 5,
    HR_U32 = 6,
    HR_I64 = 7,
    HR_U64 = 8,
    HR_F16 = 9,
    HR_BF16 = 10,
    HR_F32 = 11,
    HR_F64 = 12,
    HR_STRING = 13, /* each element is an hr_span of UTF-8, without a closing NUL */
    HR_BYTES = 14,  /* each element is an hr_span */
} hr_dtype;

typedef struct {
    const uint8_t *data;
    size_t size;
} hr_span;

enum { HR_MAX_RANK = 8 };

/* Rank 0 is a scalar. In a column's shape, -1 marks an axis whose length differs between rows. */
typedef struct {
    int rank;
    int64_t dims[HR_MAX_RANK];
} hr_shape;

/* A view of row-major elements. Whoever handed it out says how long `data` lives. */
typedef struct {
    hr_dtype dtype;
    hr_shape shape;
    void *data;
} hr_tensor;

typedef struct {
    const char *name;
    hr_dtype dtype;
    hr_shape shape;
} hr_column;

/* NumPy's name for a number type; otherwise "bfloat16", "string" or "bytes". */
HR_API const char *hr_dtype_name(hr_dtype dtype);

/* Bytes an element. */
HR_API size_t hr_dtype_size(hr_dtype dtype);

/* The number of elements. Every axis must be known. */
HR_API size_t hr_shape_count(const hr_shape *shape);

/* Element `index`, in row-major order, of a tensor of numbers. */
HR_API double hr_tensor_number(const hr_tensor *tensor, size_t index);

#ifdef __cplusplus
}
#endif
#endif
