#include "dataset/sources/arrays/npy_header.h"

#include "core/bytes.h"
#include "core/tensor.h"

#include <errno.h>
#include <stdlib.h>

enum { LONGEST_HEADER = 4096 };

/* What follows `'key':` in the header, which is a Python dictionary; "" if there is no such key. */
static const char *value_of(const char *text, const char *key) {
    const char *found = strstr(text, key);
    if (!found) return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static hr_status parse_type(const char *text, hr_npy_header *out, hr_error *err) {
    static const char *const codes[] = {[HR_BOOL] = "b1", [HR_I8] = "i1",  [HR_U8] = "u1",  [HR_I16] = "i2",
                                        [HR_U16] = "u2",  [HR_I32] = "i4", [HR_U32] = "u4", [HR_I64] = "i8",
                                        [HR_U64] = "u8",  [HR_F16] = "f2", [HR_F32] = "f4", [HR_F64] = "f8"};
    size_t length = strcspn(text, "'\"");
    for (size_t dtype = 0; dtype < HR_COUNTOF(codes); dtype++) {
        if (!codes[dtype] || length != 3 || !strchr("<>|=", text[0]) ||
            strncmp(text + 1, codes[dtype], 2) != 0)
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

hr_status hr_npy_read_header(hr_file *file, hr_npy_header *out, hr_error *err) {
    uint8_t start[LONGEST_HEADER + 1];
    hr_cursor cursor = {.data = start, .size = HR_MIN(hr_file_size(file), LONGEST_HEADER)};
    HR_TRY(hr_file_read(file, 0, cursor.size, start, err));
    if (!hr_span_starts_with((hr_span){start, cursor.size}, HR_NPY_MARK))
        return hr_fail(err, HR_ERR_CORRUPT, "not a .npy file");
    hr_read_bytes(&cursor, strlen(HR_NPY_MARK));
    uint8_t version = hr_read_u8(&cursor);
    hr_read_u8(&cursor);
    if (version > 3)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it is of version %d of the .npy format", version);
    const uint8_t *text =
        hr_read_bytes(&cursor, version == 1 ? hr_read_u16le(&cursor) : hr_read_u32le(&cursor));
    if (cursor.failed)
        return hr_fail(err, HR_ERR_CORRUPT, "its header is cut off, or too long for an array of numbers");
    start[cursor.position] = '\0';
    *out = (hr_npy_header){.data_offset = cursor.position};
    HR_TRY(parse_dictionary((const char *)text, out, err));
    size_t needed, held = hr_file_size(file) - out->data_offset;
    if (hr_shape_bytes(&out->shape, out->dtype, &needed) && needed == held) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "its header says %s %s, but %zu bytes follow",
                   hr_dtype_name(out->dtype), hr_shape_format(&out->shape).text, held);
}
