#include "core/tensor.h"

#include "core/half.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NUMBER_TYPE_NAMES                                                                                    \
    "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "bfloat16", \
        "float32", "float64"

const char *const hr_dtype_names[HR_DTYPE_COUNT + 1] = {NUMBER_TYPE_NAMES, "string", "bytes", NULL};
const char *const hr_number_type_names[] = {NUMBER_TYPE_NAMES, NULL};

const char *hr_dtype_name(hr_dtype dtype) {
    return (unsigned)dtype < HR_DTYPE_COUNT ? hr_dtype_names[dtype] : "unknown";
}

size_t hr_dtype_size(hr_dtype dtype) {
    static const uint8_t sizes[HR_DTYPE_COUNT] = {
        1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, sizeof(hr_span), sizeof(hr_span)};
    return (unsigned)dtype < HR_DTYPE_COUNT ? sizes[dtype] : 0;
}

bool hr_dtype_from_name(const char *name, hr_dtype *out) {
    for (int dtype = 0; dtype < HR_DTYPE_COUNT; dtype++) {
        if (strcmp(name, hr_dtype_names[dtype]) != 0) continue;
        *out = (hr_dtype)dtype;
        return true;
    }
    return false;
}

size_t hr_shape_count(const hr_shape *shape) {
    size_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) count *= (size_t)shape->dims[axis];
    return count;
}

bool hr_shape_is_known(const hr_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] < 0) return false;
    return true;
}

bool hr_shape_equal(const hr_shape *a, const hr_shape *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->dims[axis] != b->dims[axis]) return false;
    return true;
}

bool hr_shape_fits(const hr_shape *shape, const hr_shape *pattern) {
    if (shape->rank != pattern->rank) return false;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0) return false;
        if (pattern->dims[axis] >= 0 && shape->dims[axis] != pattern->dims[axis]) return false;
    }
    return true;
}

bool hr_shape_bytes(const hr_shape *shape, hr_dtype dtype, size_t *out) {
    *out = hr_dtype_size(dtype);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0) return false;
        if (__builtin_mul_overflow(*out, (size_t)shape->dims[axis], out)) return false;
    }
    return true;
}

hr_shape hr_shape_prepend(const hr_shape *shape, int64_t length) {
    assert(shape->rank < HR_MAX_RANK);
    hr_shape longer = {shape->rank + 1, {length}};
    for (int axis = 0; axis < shape->rank; axis++) longer.dims[axis + 1] = shape->dims[axis];
    return longer;
}

hr_shape hr_shape_drop_first(const hr_shape *shape) {
    assert(shape->rank > 0);
    hr_shape shorter = {.rank = shape->rank - 1};
    for (int axis = 0; axis < shorter.rank; axis++) shorter.dims[axis] = shape->dims[axis + 1];
    return shorter;
}

hr_shape_text hr_shape_format(const hr_shape *shape) {
    hr_shape_text out = {"["};
    size_t used = 1;
    for (int axis = 0; axis < HR_MIN(shape->rank, HR_MAX_RANK); axis++) {
        char length[21] = "?";
        if (shape->dims[axis] >= 0) snprintf(length, sizeof length, "%" PRId64, shape->dims[axis]);
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%s", axis ? ", " : "", length);
    }
    out.text[used] = ']';
    return out;
}

size_t hr_tensor_bytes(const hr_tensor *tensor) {
    return hr_shape_count(&tensor->shape) * hr_dtype_size(tensor->dtype);
}

hr_status hr_tensor_alloc(hr_tensor *out, hr_dtype dtype, const hr_shape *shape, hr_arena *arena,
                          hr_error *err) {
    size_t size;
    void *data = hr_shape_bytes(shape, dtype, &size) ? hr_arena_alloc(arena, size) : NULL;
    if (!data)
        return hr_fail(err, HR_ERR_MEMORY, "out of memory for %s %s", hr_dtype_name(dtype),
                       hr_shape_format(shape).text);
    *out = (hr_tensor){dtype, *shape, data};
    return HR_OK;
}

hr_status hr_tensor_clone(hr_tensor *out, const hr_tensor *in, hr_arena *arena, hr_error *err) {
    hr_tensor copy;
    HR_TRY(hr_tensor_alloc(&copy, in->dtype, &in->shape, arena, err));
    size_t count = hr_shape_count(&in->shape);
    if (count) memcpy(copy.data, in->data, count * hr_dtype_size(in->dtype));
    hr_span *spans = copy.data;
    for (size_t i = 0; hr_dtype_is_span(in->dtype) && i < count; i++) {
        spans[i].data = hr_arena_copy(arena, spans[i].data, spans[i].size);
        if (!spans[i].data) return hr_fail_memory(err);
    }
    *out = copy;
    return HR_OK;
}

hr_status hr_tensor_of_span(hr_tensor *out, hr_dtype dtype, const void *data, size_t size, hr_arena *arena,
                            hr_error *err) {
    HR_TRY(hr_tensor_alloc(out, dtype, &(hr_shape){0}, arena, err));
    *(hr_span *)out->data = (hr_span){data, size};
    return HR_OK;
}

int64_t hr_tensor_integer(const hr_tensor *tensor, size_t index) {
    switch (tensor->dtype) {
    case HR_I8: return ((const int8_t *)tensor->data)[index];
    case HR_I16: return ((const int16_t *)tensor->data)[index];
    case HR_U16: return ((const uint16_t *)tensor->data)[index];
    case HR_I32: return ((const int32_t *)tensor->data)[index];
    case HR_U32: return ((const uint32_t *)tensor->data)[index];
    case HR_I64:
    case HR_U64: return ((const int64_t *)tensor->data)[index];
    default: return ((const uint8_t *)tensor->data)[index];
    }
}

void hr_tensor_set_integer(hr_tensor *tensor, size_t index, int64_t value) {
    switch (hr_dtype_size(tensor->dtype)) {
    case 1: ((uint8_t *)tensor->data)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)tensor->data)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)tensor->data)[index] = (uint32_t)value; break;
    default: ((int64_t *)tensor->data)[index] = value; break;
    }
}

double hr_tensor_number(const hr_tensor *tensor, size_t index) {
    switch (tensor->dtype) {
    case HR_U64: return (double)((const uint64_t *)tensor->data)[index];
    case HR_F16: return hr_f16_to_float(((const uint16_t *)tensor->data)[index]);
    case HR_BF16: return hr_bf16_to_float(((const uint16_t *)tensor->data)[index]);
    case HR_F32: return ((const float *)tensor->data)[index];
    case HR_F64: return ((const double *)tensor->data)[index];
    case HR_STRING:
    case HR_BYTES: return NAN;
    default: return (double)hr_tensor_integer(tensor, index);
    }
}
