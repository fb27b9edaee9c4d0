#include "dataset/containers/npy_member.h"

#include "core/bytes.h"

#include <stdio.h>
#include <stdlib.h>

enum { PREAMBLE_SIZE = 10, ALIGNMENT = 64 };

static const char magic[] = "\x93NUMPY";

static const char *const type_codes[] = {
    [HR_BOOL] = "|b1", [HR_I8] = "|i1",  [HR_U8] = "|u1",  [HR_I16] = "<i2",
    [HR_U16] = "<u2",  [HR_I32] = "<i4", [HR_U32] = "<u4", [HR_I64] = "<i8",
    [HR_U64] = "<u8",  [HR_F16] = "<f2", [HR_F32] = "<f4", [HR_F64] = "<f8",
};

void hr_npy_member_write(const hr_tensor *array, hr_buffer *out) {
    char text[512];
    int length = snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                          type_codes[array->dtype]);
    for (int axis = 0; axis < array->shape.rank; axis++)
        length +=
            snprintf(text + length, sizeof text - (size_t)length, "%" PRId64 ",", array->shape.dims[axis]);
    int padded = HR_ROUND_UP(PREAMBLE_SIZE + length + 3, ALIGNMENT) - PREAMBLE_SIZE;
    snprintf(text + length, sizeof text - (size_t)length, "%-*s\n", padded - length - 1, ")}");
    const uint8_t version_and_size[] = {1, 0, (uint8_t)padded, (uint8_t)(padded >> 8)};
    hr_buffer_append(out, magic, strlen(magic));
    hr_buffer_append(out, version_and_size, sizeof version_and_size);
    hr_buffer_append(out, text, (size_t)padded);
    hr_buffer_append(out, array->data, hr_tensor_bytes(array));
}

static const char *value_after(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " :'(") : "";
}

static bool parse_header(const char *header, hr_tensor *out) {
    const char *code = value_after(header, "'descr'"), *next = value_after(header, "'shape'");
    out->dtype = HR_BYTES;
    for (size_t i = 0; i < HR_COUNTOF(type_codes); i++)
        if (type_codes[i] && strncmp(code, type_codes[i], 3) == 0 && code[3] == '\'')
            out->dtype = (hr_dtype)i;
    for (out->shape.rank = 0; *next >= '0' && *next <= '9' && out->shape.rank < HR_MAX_RANK;) {
        char *end;
        out->shape.dims[out->shape.rank++] = strtoll(next, &end, 10);
        next = end + strspn(end, ", ");
    }
    return out->dtype != HR_BYTES && *next == ')' && *value_after(header, "'fortran_order'") == 'F';
}

hr_status hr_npy_member_read(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err) {
    hr_cursor cursor = {.data = bytes.data, .size = bytes.size, .failed = !hr_span_starts_with(bytes, magic)};
    hr_read_bytes(&cursor, strlen(magic));
    size_t size = hr_read_u16le(&cursor) == 1 ? hr_read_u16le(&cursor) : hr_read_u32le(&cursor);
    const uint8_t *text = hr_read_bytes(&cursor, size);
    if (!text) return hr_fail(err, HR_ERR_CORRUPT, "not a NumPy file");
    const char *header = hr_arena_printf(arena, "%.*s", (int)HR_MIN(size, UINT16_MAX), (const char *)text);
    if (!header) return hr_fail_memory(err);
    *out = (hr_tensor){0};
    if (!parse_header(header, out))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "only little-endian numbers in row-major order can be read");
    if (!hr_shape_bytes(&out->shape, out->dtype, &size) || size != hr_cursor_left(&cursor))
        return hr_fail(err, HR_ERR_CORRUPT, "its %zu bytes are not %s %s", hr_cursor_left(&cursor),
                       hr_dtype_name(out->dtype), hr_shape_format(&out->shape).text);
    out->data = hr_arena_copy(arena, hr_read_bytes(&cursor, size), size); /* for the alignment */
    return out->data ? HR_OK : hr_fail_memory(err);
}
