/* A value as the bytes of a tar member, and back. */
#include "core/npy.h"
#include "dataset/containers/example.h"
#include "dataset/containers/tar_members.h"
#include "mindrecord/widening.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_INTEGER = 40 };

hr_status hr_member_write(hr_member_form form, const hr_column *column, const hr_tensor *value,
                          hr_arena *scratch, hr_buffer *out, hr_error *err) {
    if (form == HR_MEMBER_EXAMPLE)
        return hr_example_write(&(hr_schema){.columns = column, .column_count = 1}, NULL, value, scratch, out,
                                err);
    if (form == HR_MEMBER_NPY) {
        hr_tensor array = *value;
        if (array.dtype == HR_BF16) HR_TRY(hr_widen(&array, scratch, err)); /* NumPy lacks it */
        hr_npy_write(&array, out);
    } else if (form == HR_MEMBER_INTEGER) {
        char text[LONGEST_INTEGER];
        snprintf(text, sizeof text, "%" PRId64, hr_tensor_integer(value, 0));
        hr_buffer_append(out, text, strlen(text));
    } else {
        const hr_span *bytes = value->data;
        hr_buffer_append(out, bytes->data, bytes->size);
    }
    return HR_OK;
}

static hr_status read_integer(hr_dtype dtype, hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err) {
    char text[LONGEST_INTEGER] = "", *end;
    memcpy(text, bytes.data, HR_MIN(bytes.size, sizeof text - 1));
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (errno || end == text || (size_t)(end - text) + strspn(end, " \t\r\n") != bytes.size)
        return hr_fail(err, HR_ERR_CORRUPT, "\"%.*s\" is not a whole number", (int)strcspn(text, "\r\n"),
                       text);
    HR_TRY(hr_tensor_alloc(out, HR_I64, &(hr_shape){0}, arena, err));
    hr_tensor_set_integer(out, 0, value);
    return hr_narrow(out, dtype, arena, err);
}

hr_status hr_member_read(hr_member_form form, const hr_column *column, hr_span bytes, hr_arena *arena,
                         hr_tensor *out, hr_error *err) {
    switch (form) {
    case HR_MEMBER_INTEGER: return read_integer(column->dtype, bytes, arena, out, err);
    case HR_MEMBER_EXAMPLE:
        return hr_example_read(&(hr_example_layout){.columns = column, .count = 1}, bytes, &(bool){true},
                               arena, out, err);
    case HR_MEMBER_NPY:
        HR_TRY(hr_npy_read(bytes, arena, out, err));
        if (column->dtype == HR_BF16 && out->dtype == HR_F32) HR_TRY(hr_narrow(out, HR_BF16, arena, err));
        return hr_column_check_value(column, out, err);
    default: return hr_tensor_of_span(out, column->dtype, bytes.data, bytes.size, arena, err);
    }
}
