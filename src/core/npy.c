#include "core/npy.h"

#include "core/bytes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PREAMBLE_SIZE = 10, ALIGNMENT = 64 };

static const char *const type_codes[] = {
    [HR_BOOL] = "|b1", [HR_I8] = "|i1",  [HR_U8] = "|u1",  [HR_I16] = "<i2",
    [HR_U16] = "<u2",  [HR_I32] = "<i4", [HR_U32] = "<u4", [HR_I64] = "<i8",
    [HR_U64] = "<u8",  [HR_F16] = "<f2", [HR_F32] = "<f4", [HR_F64] = "<f8",
};

/* What follows `'key':` in the header, which is a Python dictionary; "" if there is no such key. */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key);
    if (!found) return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static hr_status parse_type(const char *text, hr_npy_header *out, hr_error *err) {
    size_t length = strcspn(text, "'\"");
    for (size_t dtype = 0; dtype < HR_COUNTOF(type_codes); dtype++) {
        if (!type_codes[dtype] || length != 3 || !strchr("<>|=", text[0]) ||
            strncmp(text + 1, type_codes[dtype] + 1, 2) != 0)
            continue;
        out->dtype = (hr_dtype)dtype;
        out->is_big_endian = text[0] == '>';
        return HR_OK;
    }
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "its type is \"%.*s\", but only arrays of plain numbers can be read",
                   (int)HR_MIN(length, 20), text);
}

static bool parse_shape(const char *text, hr_shape *out) {
    if (*text++ != '(') return false;
    for (text += strspn(text, " "); *text >= '0' && *text <= '9'; text += strspn(text, "L, ")) {
        char *end;
        errno = 0;
        if (out->rank == HR_MAX_RANK) return false;
        out->dims[out->rank++] = strtoll(text, &end, 10);
        if (errno) return false;
        text = end;
    }
    return *text == ')';
}

static hr_status parse_dictionary(const char *text, hr_npy_header *out, hr_error *err) {
    HR_TRY(parse_type(value_of(text, "descr"), out, err));
    const char *order = value_of(text, "fortran_order");
    out->is_column_major = strncmp(order, "True", strlen("True")) == 0;
    if ((out->is_column_major || strncmp(order, "False", strlen("False")) == 0) &&
        parse_shape(value_of(text, "shape"), &out->shape))
        return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "its header is damaged, or has more than %d axes", HR_MAX_RANK);
}

hr_status hr_npy_parse_header(hr_span start, uint64_t size, hr_npy_header *out, hr_error *err) {
    if (!hr_span_starts_with(start, HR_NPY_MARK)) return hr_fail(err, HR_ERR_CORRUPT, "not a NumPy file");
    hr_cursor cursor = {.data = start.data, .size = HR_MIN(start.size, HR_NPY_LONGEST_HEADER)};
    hr_read_bytes(&cursor, strlen(HR_NPY_MARK));
    uint8_t version = hr_read_u8(&cursor);
    hr_read_u8(&cursor);
    if (version > 3)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it is of version %d of the .npy format", version);
    size_t length = version == 1 ? hr_read_u16le(&cursor) : hr_read_u32le(&cursor);
    const uint8_t *stored = hr_read_bytes(&cursor, length);
    if (!stored)
        return hr_fail(err, HR_ERR_CORRUPT, "its header is cut off, or too long for an array of numbers");
    char text[HR_NPY_LONGEST_HEADER];
    memcpy(text, stored, length);
    text[length] = '\0';
    *out = (hr_npy_header){.data_offset = cursor.position};
    HR_TRY(parse_dictionary(text, out, err));
    size_t needed, held = size - out->data_offset;
    if (hr_shape_bytes(&out->shape, out->dtype, &needed) && needed == held) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "its %zu bytes are not %s %s", held, hr_dtype_name(out->dtype),
                   hr_shape_format(&out->shape).text);
}

hr_status hr_npy_read(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err) {
    hr_npy_header header;
    HR_TRY(hr_npy_parse_header(bytes, bytes.size, &header, err));
    if (header.is_big_endian || header.is_column_major)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "only little-endian numbers in row-major order can be read");
    /* A copy, for the alignment. */
    void *elements = hr_arena_copy(arena, bytes.data + header.data_offset, bytes.size - header.data_offset);
    *out = (hr_tensor){header.dtype, header.shape, elements};
    return elements ? HR_OK : hr_fail_memory(err);
}

void hr_gather_column_major(const uint8_t *elements, uint64_t rows, uint64_t row, hr_tensor *out) {
    size_t element = hr_dtype_size(out->dtype);
    for (size_t i = 0, count = hr_shape_count(&out->shape); i < count; i++) {
        size_t position = 0, rest = i;
        for (int axis = out->shape.rank; axis-- > 0;) {
            size_t length = (size_t)out->shape.dims[axis];
            position = position * length + rest % length;
            rest /= length;
        }
        memcpy((uint8_t *)out->data + i * element, elements + (position * rows + row) * element, element);
    }
}

void hr_swap_bytes(hr_tensor *value) {
    size_t element = hr_dtype_size(value->dtype);
    uint8_t *end = (uint8_t *)value->data + hr_tensor_bytes(value);
    for (uint8_t *bytes = value->data; bytes < end; bytes += element) {
        for (size_t i = 0; i < element / 2; i++) {
            uint8_t first = bytes[i];
            bytes[i] = bytes[element - 1 - i];
            bytes[element - 1 - i] = first;
        }
    }
}

hr_status hr_npy_read_any(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err) {
    hr_npy_header header;
    HR_TRY(hr_npy_parse_header(bytes, bytes.size, &header, err));
    HR_TRY(hr_tensor_alloc(out, header.dtype, &header.shape, arena, err));
    if (header.is_column_major)
        hr_gather_column_major(bytes.data + header.data_offset, 1, 0, out);
    else
        memcpy(out->data, bytes.data + header.data_offset, hr_tensor_bytes(out));
    if (header.is_big_endian) hr_swap_bytes(out);
    return HR_OK;
}

void hr_npy_write_header(hr_dtype dtype, const hr_shape *shape, hr_buffer *out) {
    char text[512];
    int length =
        snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (", type_codes[dtype]);
    for (int axis = 0; axis < shape->rank; axis++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%" PRId64 ",", shape->dims[axis]);
    int padded = HR_ROUND_UP(PREAMBLE_SIZE + length + 3, ALIGNMENT) - PREAMBLE_SIZE;
    snprintf(text + length, sizeof text - (size_t)length, "%-*s\n", padded - length - 1, ")}");
    const uint8_t version_and_size[] = {1, 0, (uint8_t)padded, (uint8_t)(padded >> 8)};
    hr_buffer_append(out, HR_NPY_MARK, strlen(HR_NPY_MARK));
    hr_buffer_append(out, version_and_size, sizeof version_and_size);
    hr_buffer_append(out, text, (size_t)padded);
}

void hr_npy_write(const hr_tensor *array, hr_buffer *out) {
    hr_npy_write_header(array->dtype, &array->shape, out);
    hr_buffer_append(out, array->data, hr_tensor_bytes(array));
}
