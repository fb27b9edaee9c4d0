#include "mindrecord/packed_integers.h"

#include "core/bytes.h"

enum { COUNT_SIZE = 4, CODES_A_BYTE = 4 };

/* An element with code c takes 1 << c bytes. */
static unsigned code_for(int64_t value) {
    return (value != (int8_t)value) + (value != (int16_t)value) + (value != (int32_t)value);
}

/* The first element has the highest bits. */
static unsigned code_shift(size_t index) {
    return 6 - 2 * (index % CODES_A_BYTE);
}

void hr_pack_integers(const hr_tensor *tensor, hr_buffer *out) {
    size_t count = hr_shape_count(&tensor->shape), code_bytes = HR_CEIL_DIV(count, CODES_A_BYTE);
    /* Each element is stored whole, and the next overwrites what its width leaves out. */
    size_t room = COUNT_SIZE + code_bytes + hr_tensor_bytes(tensor) + sizeof(int64_t);
    uint8_t *start = hr_buffer_extend(out, room);
    if (!start) return;
    uint8_t *codes = start + COUNT_SIZE, *next = codes + code_bytes;
    hr_store_u32be(start, (uint32_t)count);
    memset(codes, 0, code_bytes);

    for (size_t i = 0; i < count; i++) {
        int64_t value = hr_tensor_integer(tensor, i);
        unsigned code = code_for(value);
        codes[i / CODES_A_BYTE] |= (uint8_t)(code << code_shift(i));
        hr_store_u64le(next, (uint64_t)value);
        next += 1u << code;
    }
    out->size = (size_t)(next - out->data);
}

static int64_t read_element(hr_cursor *cursor, unsigned code) {
    switch (code) {
    case 0: return (int8_t)hr_read_u8(cursor);
    case 1: return (int16_t)hr_read_u16le(cursor);
    case 2: return (int32_t)hr_read_u32le(cursor);
    default: return (int64_t)hr_read_u64le(cursor);
    }
}

static hr_status fail_size(hr_span packed, size_t count, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "%zu packed integers do not match their %zu bytes", count,
                   packed.size);
}

hr_status hr_unpack_integers(hr_span packed, hr_dtype type, hr_arena *arena, hr_tensor *out, hr_error *err) {
    hr_cursor cursor = {.data = packed.data, .size = packed.size};
    size_t count = hr_read_u32be(&cursor);
    const uint8_t *codes = hr_read_bytes(&cursor, HR_CEIL_DIV(count, CODES_A_BYTE));
    if (!codes || count > hr_cursor_left(&cursor)) return fail_size(packed, count, err);
    HR_TRY(hr_tensor_alloc(out, type, &(hr_shape){1, {(int64_t)count}}, arena, err));

    for (size_t i = 0; i < count; i++) {
        int64_t value = read_element(&cursor, codes[i / CODES_A_BYTE] >> code_shift(i) & 3);
        if (type == HR_I64)
            ((int64_t *)out->data)[i] = value;
        else if (value == (int32_t)value)
            ((int32_t *)out->data)[i] = (int32_t)value;
        else
            return hr_fail(err, HR_ERR_CORRUPT, "%" PRId64 " is out of range for int32", value);
    }
    return cursor.failed || hr_cursor_left(&cursor) ? fail_size(packed, count, err) : HR_OK;
}
