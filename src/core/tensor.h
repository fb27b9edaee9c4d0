/* Types, shapes and tensors beyond what the public header offers. */
#ifndef HR_CORE_TENSOR_H
#define HR_CORE_TENSOR_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

enum { HR_DTYPE_COUNT = HR_BYTES + 1 };

/* By hr_dtype, and ending with NULL. The second stops before the string and bytes types. */
extern const char *const hr_dtype_names[HR_DTYPE_COUNT + 1];
extern const char *const hr_number_type_names[];

bool hr_dtype_from_name(const char *name, hr_dtype *out);

static inline bool hr_dtype_is_span(hr_dtype dtype) {
    return dtype == HR_STRING || dtype == HR_BYTES;
}

static inline bool hr_dtype_is_float(hr_dtype dtype) {
    return dtype >= HR_F16 && dtype <= HR_F64;
}

static inline bool hr_dtype_is_integer(hr_dtype dtype) {
    return dtype >= HR_I8 && dtype <= HR_U64;
}

bool hr_shape_is_known(const hr_shape *shape);
bool hr_shape_equal(const hr_shape *a, const hr_shape *b);

/* Whether `shape` is one that a column declared as `pattern` may hold. */
bool hr_shape_fits(const hr_shape *shape, const hr_shape *pattern);

/* False if an axis is unknown or the size overflows. */
bool hr_shape_bytes(const hr_shape *shape, hr_dtype dtype, size_t *out);

/* `shape` behind a new first axis. Its rank must be below HR_MAX_RANK. */
hr_shape hr_shape_prepend(const hr_shape *shape, int64_t length);
hr_shape hr_shape_drop_first(const hr_shape *shape);

/* For messages: hr_shape_format(&shape).text is "[28, 28, 1]", with "?" for an unknown axis. */
typedef struct {
    char text[HR_MAX_RANK * 22 + 3];
} hr_shape_text;
hr_shape_text hr_shape_format(const hr_shape *shape);

/* The size of the elements themselves; for spans, without what they point at. */
size_t hr_tensor_bytes(const hr_tensor *tensor);

/* The length of an array's first axis, or the bytes of one string or bytes value. */
static inline int64_t hr_tensor_length(const hr_tensor *tensor) {
    return tensor->shape.rank ? tensor->shape.dims[0] : (int64_t)((const hr_span *)tensor->data)->size;
}

/* The elements are uninitialised. */
HR_MUST_USE hr_status hr_tensor_alloc(hr_tensor *out, hr_dtype dtype, const hr_shape *shape, hr_arena *arena,
                                      hr_error *err);

/* Copies the elements, and what spans point at. */
HR_MUST_USE hr_status hr_tensor_clone(hr_tensor *out, const hr_tensor *in, hr_arena *arena, hr_error *err);

/* A string or bytes scalar that points at `data` without copying it. */
HR_MUST_USE hr_status hr_tensor_of_span(hr_tensor *out, hr_dtype dtype, const void *data, size_t size,
                                        hr_arena *arena, hr_error *err);

/* Element `index` of a bool or integer tensor. A uint64 above INT64_MAX wraps. */
int64_t hr_tensor_integer(const hr_tensor *tensor, size_t index);

/* Stores the low bits of `value` in an integer tensor. */
void hr_tensor_set_integer(hr_tensor *tensor, size_t index, int64_t value);

#endif
