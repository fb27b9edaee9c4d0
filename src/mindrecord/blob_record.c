#include "mindrecord/blob_record.h"

#include "core/bytes.h"
#include "mindrecord/format.h"
#include "mindrecord/packed_integers.h"
#include "mindrecord/widening.h"

static bool is_span_array(hr_dtype dtype, const hr_shape *shape) {
    return hr_dtype_is_span(dtype) && shape->rank > 0;
}

/* Whether the encoding is the value's own memory. If so, says where that is. */
static bool is_stored_as_is(const hr_tensor *value, hr_span *encoding) {
    if (value->dtype == HR_BYTES && value->shape.rank == 0)
        *encoding = *(const hr_span *)value->data;
    else if (value->dtype == HR_U8 || value->dtype == HR_F32 || value->dtype == HR_F64)
        *encoding = (hr_span){value->data, hr_tensor_bytes(value)};
    else
        return false;
    return true;
}

static void append_spans(const hr_tensor *value, hr_buffer *out) {
    const hr_span *spans = value->data;
    for (size_t i = 0, count = hr_shape_count(&value->shape); i < count; i++) {
        uint8_t length[HR_RECORD_PREFIX];
        hr_store_u64le(length, spans[i].size);
        hr_buffer_append(out, length, sizeof length);
        hr_buffer_append(out, spans[i].data, spans[i].size);
    }
}

static hr_status append_encoding(hr_tensor value, hr_arena *scratch, hr_buffer *out, int64_t *bytes_saved,
                                 hr_error *err) {
    if (is_span_array(value.dtype, &value.shape)) {
        append_spans(&value, out);
        return HR_OK;
    }
    if (value.dtype != HR_U8) HR_TRY(hr_widen(&value, scratch, err));
    hr_span encoding;
    if (is_stored_as_is(&value, &encoding)) {
        hr_buffer_append(out, encoding.data, encoding.size);
        return HR_OK;
    }
    size_t start = out->size;
    hr_pack_integers(&value, out);
    *bytes_saved += (int64_t)hr_tensor_bytes(&value) - (int64_t)(out->size - start);
    return HR_OK;
}

hr_status hr_blob_encode(const hr_record_mapping *mapping, const hr_tensor *values, hr_arena *scratch,
                         hr_buffer *buffer, hr_blob_record *out, hr_error *err) {
    static const uint8_t filler[4] = {0};
    *out = (hr_blob_record){.payload = {filler, sizeof filler}};
    if (mapping->blob_field_count == 0) return HR_OK;

    bool alone = mapping->blob_field_count == 1;
    buffer->size = 0;
    for (size_t i = 0; i < mapping->field_count; i++) {
        if (!mapping->fields[i].in_blob) continue;
        const hr_tensor *value = &values[mapping->fields[i].column];
        if (alone && is_stored_as_is(value, &out->payload)) return HR_OK;

        if (!alone) hr_buffer_extend(buffer, HR_RECORD_PREFIX);
        size_t start = buffer->size;
        HR_TRY(append_encoding(*value, scratch, buffer, &out->bytes_saved, err));
        if (buffer->failed) return hr_fail_memory(err);
        if (!alone) hr_store_u64be(buffer->data + start - HR_RECORD_PREFIX, buffer->size - start);
    }
    out->payload = (hr_span){buffer->data, buffer->size};
    return HR_OK;
}

/* Gives a vector the shape `pattern`, in which at most one axis is unknown. */
static hr_status reshape(hr_tensor *vector, const hr_shape *pattern, hr_error *err) {
    uint64_t count = (uint64_t)vector->shape.dims[0], known = 1;
    int unknown_axis = -1;
    bool overflowed = false;
    for (int axis = 0; axis < pattern->rank; axis++) {
        if (pattern->dims[axis] < 0)
            unknown_axis = axis;
        else
            overflowed |= __builtin_mul_overflow(known, (uint64_t)pattern->dims[axis], &known);
    }
    bool fits = unknown_axis < 0 ? count == known : known > 0 && count % known == 0;
    if (overflowed || !fits)
        return hr_fail(err, HR_ERR_CORRUPT, "%" PRIu64 " elements do not make the shape %s", count,
                       hr_shape_format(pattern).text);
    vector->shape = *pattern;
    if (unknown_axis >= 0) vector->shape.dims[unknown_axis] = (int64_t)(count / known);
    return HR_OK;
}

static hr_status view_elements(hr_span encoding, hr_dtype dtype, hr_arena *arena, hr_tensor *out,
                               hr_error *err) {
    size_t element_size = hr_dtype_size(dtype);
    if (encoding.size % element_size != 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%zu bytes are not a whole number of %s elements", encoding.size,
                       hr_dtype_name(dtype));
    bool aligned = (uintptr_t)encoding.data % element_size == 0;
    void *data = aligned ? (void *)encoding.data : hr_arena_copy(arena, encoding.data, encoding.size);
    *out = (hr_tensor){dtype, {1, {(int64_t)(encoding.size / element_size)}}, data};
    return data ? HR_OK : hr_fail_memory(err);
}

static hr_span read_span(hr_cursor *cursor) {
    uint64_t size = hr_read_u64le(cursor);
    return (hr_span){hr_read_bytes(cursor, size), size};
}

static hr_status view_spans(hr_span encoding, hr_dtype dtype, hr_arena *arena, hr_tensor *out,
                            hr_error *err) {
    hr_cursor counter = {.data = encoding.data, .size = encoding.size}, cursor = counter;
    int64_t count = 0;
    for (; hr_cursor_left(&counter) && !counter.failed; count++) read_span(&counter);
    if (counter.failed) return hr_fail(err, HR_ERR_CORRUPT, "an element runs past the end of its field");

    HR_TRY(hr_tensor_alloc(out, dtype, &(hr_shape){1, {count}}, arena, err));
    for (int64_t i = 0; i < count; i++) ((hr_span *)out->data)[i] = read_span(&cursor);
    return HR_OK;
}

static hr_status decode_vector(const hr_record_field *field, hr_dtype dtype, bool packed, hr_span encoding,
                               hr_arena *arena, hr_tensor *out, hr_error *err) {
    if (hr_dtype_is_span(dtype)) return view_spans(encoding, dtype, arena, out, err);
    if (dtype == HR_U8) return view_elements(encoding, dtype, arena, out, err);
    if (packed && hr_dtype_is_integer(field->type))
        HR_TRY(hr_unpack_integers(encoding, field->type, arena, out, err));
    else
        HR_TRY(view_elements(encoding, field->type, arena, out, err));
    return hr_narrow(out, dtype, arena, err);
}

hr_status hr_blob_decode_field(const hr_record_field *field, const hr_column *column, bool packed,
                               hr_span encoding, hr_arena *arena, hr_tensor *out, hr_error *err) {
    if (column->shape.rank == 0)
        return hr_tensor_of_span(out, HR_BYTES, encoding.data, encoding.size, arena, err);
    HR_TRY(decode_vector(field, column->dtype, packed, encoding, arena, out, err));
    return reshape(out, &column->shape, err);
}
