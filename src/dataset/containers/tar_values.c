/* A value as the bytes of a tar member, and back. */
#include "core/npy.h"
#include "dataset/containers/example.h"
#include "dataset/containers/tar_members.h"
#include "mindrecord/widening.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum { LONGEST_INTEGER = 40, GZIP_WRAPPER = 16, INFLATE_STEP = 1 << 15, LARGEST_INFLATED = 1 << 30 };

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

static hr_status inflate_all(z_stream *stream, hr_buffer *out, hr_error *err) {
    for (;;) {
        if (out->size > LARGEST_INFLATED)
            return hr_fail(err, HR_ERR_CORRUPT, "it unpacks to more than 1 GiB");
        stream->next_out = hr_buffer_extend(out, INFLATE_STEP);
        stream->avail_out = INFLATE_STEP;
        int result = stream->next_out ? inflate(stream, Z_NO_FLUSH) : Z_MEM_ERROR;
        if (result == Z_MEM_ERROR) return hr_fail_memory(err);
        out->size -= stream->avail_out;
        if (result == Z_STREAM_END && stream->avail_in == 0) return HR_OK;
        if (result == Z_STREAM_END) result = inflateReset(stream);
        if (result != Z_OK) return hr_fail(err, HR_ERR_CORRUPT, "its gzip data is damaged or cut off");
    }
}

hr_status hr_member_inflate(hr_span *bytes, hr_arena *arena, hr_error *err) {
    if (bytes->size > LARGEST_INFLATED) return hr_fail(err, HR_ERR_CORRUPT, "it is larger than 1 GiB");
    z_stream stream = {.next_in = (uint8_t *)bytes->data, .avail_in = (uInt)bytes->size};
    if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) return hr_fail_memory(err);
    hr_buffer inflated = {0};
    hr_status status = inflate_all(&stream, &inflated, err);
    inflateEnd(&stream);
    if (status == HR_OK)
        *bytes = (hr_span){hr_arena_copy(arena, inflated.data, inflated.size), inflated.size};
    hr_buffer_free(&inflated);
    return status == HR_OK && !bytes->data ? hr_fail_memory(err) : status;
}
