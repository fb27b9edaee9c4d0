/* The wire format of Protocol Buffers. */
#ifndef HR_CORE_PROTOBUF_WIRE_H
#define HR_CORE_PROTOBUF_WIRE_H

#include "core/buffer.h"
#include "core/bytes.h"

typedef enum { HR_WIRE_VARINT = 0, HR_WIRE_FIXED64 = 1, HR_WIRE_BYTES = 2, HR_WIRE_FIXED32 = 5 } hr_wire_type;

typedef struct {
    uint64_t number;
    hr_wire_type type;
    uint64_t value; /* of a varint */
    hr_span bytes;  /* of any type; a varint's are its encoding */
} hr_proto_field;

static inline hr_cursor hr_proto_open(hr_span message) {
    return (hr_cursor){.data = message.data, .size = message.size};
}

static inline uint64_t hr_read_varint(hr_cursor *cursor) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = hr_read_u8(cursor);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    cursor->failed = true;
    return 0;
}

/* False at the end of the message, and when the cursor fails. */
static inline bool hr_proto_next(hr_cursor *cursor, hr_proto_field *out) {
    if (cursor->failed || hr_cursor_left(cursor) == 0) return false;
    uint64_t tag = hr_read_varint(cursor);
    *out = (hr_proto_field){.number = tag >> 3, .type = (hr_wire_type)(tag & 7)};
    size_t start = cursor->position;
    switch (out->type) {
    case HR_WIRE_VARINT: out->value = hr_read_varint(cursor); break;
    case HR_WIRE_FIXED64: hr_read_bytes(cursor, 8); break;
    case HR_WIRE_FIXED32: hr_read_bytes(cursor, 4); break;
    case HR_WIRE_BYTES: {
        uint64_t size = hr_read_varint(cursor);
        start = cursor->position;
        hr_read_bytes(cursor, size);
        break;
    }
    default: cursor->failed = true;
    }
    out->bytes = (hr_span){cursor->data + start, cursor->position - start};
    cursor->failed |= out->number == 0;
    return !cursor->failed;
}

/* The bytes of the first field of this number; empty if there is none. */
static inline hr_span hr_proto_find(hr_span message, uint64_t number) {
    hr_cursor cursor = hr_proto_open(message);
    for (hr_proto_field field; hr_proto_next(&cursor, &field);)
        if (field.number == number && field.type == HR_WIRE_BYTES) return field.bytes;
    return (hr_span){0};
}

static inline size_t hr_varint_size(uint64_t value) {
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static inline void hr_put_varint(hr_buffer *out, uint64_t value) {
    uint8_t *byte = hr_buffer_extend(out, hr_varint_size(value));
    if (!byte) return;
    for (; value >= 0x80; value >>= 7) *byte++ = (uint8_t)(value | 0x80);
    *byte = (uint8_t)value;
}

static inline void hr_proto_put_number(hr_buffer *out, uint64_t number, uint64_t value) {
    hr_put_varint(out, number << 3 | HR_WIRE_VARINT);
    hr_put_varint(out, value);
}

/* Starts a field whose `size` bytes are to follow. */
static inline void hr_proto_put_head(hr_buffer *out, uint64_t number, size_t size) {
    hr_put_varint(out, number << 3 | HR_WIRE_BYTES);
    hr_put_varint(out, size);
}

static inline void hr_proto_put_bytes(hr_buffer *out, uint64_t number, hr_span bytes) {
    hr_proto_put_head(out, number, bytes.size);
    hr_buffer_append(out, bytes.data, bytes.size);
}

/* Of a field of `size` bytes whose number is below 16. */
static inline size_t hr_proto_field_size(size_t size) {
    return 1 + hr_varint_size(size) + size;
}

/* Fields of ours in other people's messages, whose parsers skip what they do not know. */
enum { HR_PROTO_STORED_SCHEMA = 1000, HR_PROTO_OTHER_COLUMNS = 1001 };

#endif
