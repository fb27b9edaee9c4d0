#include "core/protobuf.h"

#include "core/protobuf_wire.h"
#include "core/staged_file.h"

/* An empty message takes two bytes in a file and over a hundred in memory. Real files stay far below this. */
enum { MOST_GROWTH = 24, FREE_ALLOWANCE = 32 << 20 };

static hr_wire_type wire_type_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_SFIXED32:
    case PROTOBUF_C_TYPE_FIXED32:
    case PROTOBUF_C_TYPE_FLOAT: return HR_WIRE_FIXED32;
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE: return HR_WIRE_FIXED64;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE: return HR_WIRE_BYTES;
    default: return HR_WIRE_VARINT;
    }
}

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *descriptor,
                                                  uint64_t number) {
    return number <= INT32_MAX ? protobuf_c_message_descriptor_get_field(descriptor, (unsigned)number) : NULL;
}

/* It recurses as deep as the schema does, and no schema of ours holds itself. */
static hr_status check_fields(const ProtobufCMessageDescriptor *descriptor, hr_span bytes, hr_error *err) {
    hr_cursor cursor = hr_proto_open(bytes);
    hr_proto_field field = {0};
    while (hr_proto_next(&cursor, &field)) {
        const ProtobufCFieldDescriptor *known = find_field(descriptor, field.number);
        if (!known) continue;
        bool is_packed = known->label == PROTOBUF_C_LABEL_REPEATED && field.type == HR_WIRE_BYTES;
        if (field.type != wire_type_of(known->type) && !is_packed)
            return hr_fail(err, HR_ERR_CORRUPT, "the field \"%s\" is of the wrong kind", known->name);
        if (known->type != PROTOBUF_C_TYPE_MESSAGE) continue;
        hr_status status = check_fields(known->descriptor, field.bytes, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", known->name);
        HR_TRY(status);
    }
    if (!cursor.failed) return HR_OK;
    const ProtobufCFieldDescriptor *known = find_field(descriptor, field.number);
    if (known && field.type == wire_type_of(known->type))
        return hr_fail(err, HR_ERR_CORRUPT, "it is cut off inside the field \"%s\"", known->name);
    return hr_fail(err, HR_ERR_CORRUPT, "it is cut off or damaged at byte %zu of %zu", cursor.position,
                   bytes.size);
}

typedef struct {
    hr_arena *arena;
    size_t left;
    bool is_spent, is_short;
} allowance;

static void *allocate(void *context, size_t size) {
    allowance *room = context;
    room->is_spent |= size > room->left;
    if (room->is_spent) return NULL;
    room->left -= size;
    void *memory = hr_arena_alloc(room->arena, size);
    room->is_short |= !memory;
    return memory;
}

static void leave_to_the_arena(void *context, void *memory) {
    (void)context;
    (void)memory;
}

hr_status hr_protobuf_unpack(const ProtobufCMessageDescriptor *descriptor, hr_span bytes, hr_arena *arena,
                             void *out, hr_error *err) {
    HR_TRY(check_fields(descriptor, bytes, err));
    allowance room = {.arena = arena, .left = FREE_ALLOWANCE + bytes.size * MOST_GROWTH};
    ProtobufCAllocator allocator = {allocate, leave_to_the_arena, &room};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, bytes.size, bytes.data);
    memcpy(out, &message, sizeof message);
    if (message) return HR_OK;
    if (room.is_short) return hr_fail_memory(err);
    if (room.is_spent)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it would take over %d times its size in memory",
                       MOST_GROWTH);
    return hr_fail(err, HR_ERR_CORRUPT, "it lacks a field that is required, or a list of numbers is damaged");
}

void *hr_protobuf_new(const ProtobufCMessageDescriptor *descriptor, hr_arena *arena) {
    void *message = hr_arena_alloc(arena, descriptor->sizeof_message);
    if (message) protobuf_c_message_init(descriptor, message);
    return message;
}

void hr_protobuf_append(hr_buffer *out, const ProtobufCMessage *message) {
    uint8_t *room = hr_buffer_extend(out, protobuf_c_message_get_packed_size(message));
    if (room) protobuf_c_message_pack(message, room);
}

hr_status hr_protobuf_save(const ProtobufCMessage *message, const char *path, bool replace, hr_error *err) {
    if (protobuf_c_message_get_packed_size(message) > INT32_MAX)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: other programs read no such file of 2 GiB or more",
                       path);
    hr_buffer bytes = {0};
    hr_protobuf_append(&bytes, message);
    hr_status status =
        bytes.failed ? hr_fail_memory(err) : hr_write_whole_file(path, bytes.data, bytes.size, replace, err);
    hr_buffer_free(&bytes);
    return status;
}
