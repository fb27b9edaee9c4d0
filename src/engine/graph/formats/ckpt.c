/* MindSpore's checkpoints. A large tensor comes in slices, as values that repeat its name. Metadata is kept
 * as values of the type "str". */
#include "core/file.h"
#include "core/protobuf.h"
#include "core/protobuf_wire.h"
#include "engine/graph/formats/weight_files.h"
#include "schemas/ckpt.pb-c.h"

#include <iconv.h>
#include <zlib.h>

enum { LARGEST_SLICE = 512 << 20, TRAILER_SIZE = 17, LONGEST_HEAD = 11 };

static const char text_type[] = "str";

static const char *const type_names[] = {
    [HR_BOOL] = "Bool",   [HR_I8] = "Int8",     [HR_U8] = "UInt8",    [HR_I16] = "Int16",
    [HR_U16] = "UInt16",  [HR_I32] = "Int32",   [HR_U32] = "UInt32",  [HR_I64] = "Int64",
    [HR_U64] = "UInt64",  [HR_F16] = "Float16", [HR_F32] = "Float32", [HR_BF16] = "BFloat16",
    [HR_F64] = "Float64",
};

/* Between UTF-8 and UTF-32. A NUL follows the result. */
static hr_status recode(const char *to, const char *from, hr_span text, hr_arena *arena, hr_span *out,
                        hr_error *err) {
    size_t room = 4 * text.size, left = room;
    char *in = (char *)text.data, *start = hr_arena_array(arena, room + 1, 1), *next = start;
    if (!start) return hr_fail_memory(err);
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) return hr_fail_errno(err, "cannot convert %s", from);
    bool failed = text.size && iconv(converter, &in, &text.size, &next, &left) == (size_t)-1;
    iconv_close(converter);
    *out = (hr_span){(const uint8_t *)start, room - left};
    return failed ? hr_fail(err, HR_ERR_CORRUPT, "its text is not %s", from) : HR_OK;
}

typedef struct {
    hr_file *file;
    uint64_t position, end;
    uLong checksum;
    hr_arena *arena, scratch;
    hr_buffer tensors, metadata;
    hr_named_tensor last;
    size_t filled; /* of the last tensor's bytes */
} reader;

static hr_status read_value(reader *r, HrCkpt__Value **out, hr_error *err) {
    uint8_t head[LONGEST_HEAD];
    hr_cursor cursor = {.data = head, .size = HR_MIN(sizeof head, r->end - r->position)};
    HR_TRY(hr_file_read(r->file, r->position, cursor.size, head, err));
    if (hr_read_u8(&cursor) != (1 << 3 | HR_WIRE_BYTES))
        return hr_fail(err, HR_ERR_CORRUPT,
                       "no value begins there: it is damaged, encrypted or not MindSpore's");
    uint64_t size = hr_read_varint(&cursor), start = r->position + cursor.position;
    if (cursor.failed || size > r->end - start)
        return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off inside this value");
    hr_arena_reset(&r->scratch);
    uint8_t *bytes = hr_arena_alloc(&r->scratch, size);
    if (!bytes) return hr_fail_memory(err);
    HR_TRY(hr_file_read(r->file, start, size, bytes, err));
    r->checksum = crc32_z(crc32_z(r->checksum, head, cursor.position), bytes, size);
    HR_TRY(hr_protobuf_unpack(&hr_ckpt__value__descriptor, (hr_span){bytes, size}, &r->scratch, out, err));
    r->position = start + size;
    return HR_OK;
}

static hr_status parse_type(const HrCkpt__Tensor *stored, hr_tensor *out, hr_error *err) {
    size_t dtype = 0;
    while (dtype < HR_COUNTOF(type_names) && strcmp(type_names[dtype], stored->tensor_type) != 0) dtype++;
    if (dtype == HR_COUNTOF(type_names))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the type \"%s\" is not supported", stored->tensor_type);
    if (stored->n_dims > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it has more than %d axes", HR_MAX_RANK);
    bool is_old_scalar = stored->n_dims == 1 && stored->dims[0] == 0 && stored->tensor_content.len > 0;
    *out = (hr_tensor){.dtype = (hr_dtype)dtype, .shape.rank = is_old_scalar ? 0 : (int)stored->n_dims};
    for (int axis = 0; axis < out->shape.rank; axis++) out->shape.dims[axis] = stored->dims[axis];
    return HR_OK;
}

static hr_status begin_tensor(reader *r, const HrCkpt__Value *value, hr_tensor type, hr_error *err) {
    size_t size;
    if (!hr_shape_bytes(&type.shape, type.dtype, &size) ||
        size > value->tensor->tensor_content.len + (r->end - r->position))
        return hr_fail(err, HR_ERR_CORRUPT, "the file is too short for %s %s", hr_dtype_name(type.dtype),
                       hr_shape_format(&type.shape).text);
    HR_TRY(hr_tensor_alloc(&r->last.tensor, type.dtype, &type.shape, r->arena, err));
    r->last.name = hr_arena_text(r->arena, value->tag);
    r->filled = 0;
    hr_buffer_append(&r->tensors, &r->last, sizeof r->last);
    return r->last.name && !r->tensors.failed ? HR_OK : hr_fail_memory(err);
}

static bool awaits_slice(const reader *r) {
    return r->last.name && r->filled < hr_tensor_bytes(&r->last.tensor);
}

static hr_status take_slice(reader *r, const HrCkpt__Value *value, hr_error *err) {
    hr_tensor type;
    HR_TRY(parse_type(value->tensor, &type, err));
    if (!awaits_slice(r)) HR_TRY(begin_tensor(r, value, type, err));
    const hr_tensor *whole = &r->last.tensor;
    ProtobufCBinaryData slice = value->tensor->tensor_content;
    if (type.dtype != whole->dtype || !hr_shape_equal(&type.shape, &whole->shape))
        return hr_fail(err, HR_ERR_CORRUPT, "its slices differ in type or shape");
    if (slice.len > hr_tensor_bytes(whole) - r->filled)
        return hr_fail(err, HR_ERR_CORRUPT, "it has more bytes than %s %s", hr_dtype_name(type.dtype),
                       hr_shape_format(&type.shape).text);
    if (slice.len) memcpy((uint8_t *)whole->data + r->filled, slice.data, slice.len);
    r->filled += slice.len;
    return HR_OK;
}

static hr_status take_value(reader *r, const HrCkpt__Value *value, hr_error *err) {
    if (value->has_maptensor) return hr_fail(err, HR_ERR_UNSUPPORTED, "a hash table is not supported");
    if (!value->tensor) return hr_fail(err, HR_ERR_CORRUPT, "it holds no tensor");
    if (strcmp(value->tensor->tensor_type, text_type) != 0) return take_slice(r, value, err);
    hr_span text = {value->tensor->tensor_content.data, value->tensor->tensor_content.len};
    HR_TRY(recode("UTF-8", "UTF-32LE", text, r->arena, &text, err));
    hr_metadata_entry entry = {hr_arena_text(r->arena, value->tag), (const char *)text.data};
    hr_buffer_append(&r->metadata, &entry, sizeof entry);
    return entry.key && !r->metadata.failed ? HR_OK : hr_fail_memory(err);
}

static hr_status read_values(reader *r, hr_error *err) {
    while (r->position < r->end) {
        HrCkpt__Value *value;
        hr_status status = read_value(r, &value, err);
        if (status != HR_OK) hr_error_prefix(err, "byte %" PRIu64, r->position);
        HR_TRY(status);
        if (awaits_slice(r) && strcmp(value->tag, r->last.name) != 0) break;
        status = take_value(r, value, err);
        if (status != HR_OK) hr_error_prefix(err, "tensor \"%s\"", value->tag);
        HR_TRY(status);
    }
    if (!awaits_slice(r)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "tensor \"%s\" has only %zu of its %zu bytes", r->last.name,
                   r->filled, hr_tensor_bytes(&r->last.tensor));
}

static const void *kept(const hr_buffer *list, hr_arena *arena) {
    return list->size ? hr_arena_copy(arena, list->data, list->size) : hr_arena_alloc(arena, 1);
}

/* The file may end with "crc_num" and a checksum of ten bytes. */
static hr_status read_checked(reader *r, hr_safetensors *out, hr_error *err) {
    uint8_t trailer[TRAILER_SIZE] = {0};
    if (r->end == 0) return hr_fail(err, HR_ERR_CORRUPT, "the file is empty");
    if (r->end >= TRAILER_SIZE)
        HR_TRY(hr_file_read(r->file, r->end - TRAILER_SIZE, TRAILER_SIZE, trailer, err));
    bool has_checksum = hr_span_starts_with((hr_span){trailer, TRAILER_SIZE}, "crc_num");
    if (has_checksum) r->end -= TRAILER_SIZE;
    HR_TRY(read_values(r, err));
    uint32_t stored = hr_load_u32be(trailer + TRAILER_SIZE - 4);
    if (has_checksum && stored != r->checksum)
        return hr_fail(err, HR_ERR_CORRUPT, "the checksum is %08lx, but the file says %08" PRIx32,
                       r->checksum, stored);
    *out = (hr_safetensors){kept(&r->tensors, r->arena), r->tensors.size / sizeof(hr_named_tensor),
                            kept(&r->metadata, r->arena), r->metadata.size / sizeof(hr_metadata_entry)};
    return out->tensors && out->metadata ? HR_OK : hr_fail_memory(err);
}

hr_status hr_ckpt_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    reader r = {.arena = arena};
    HR_TRY(hr_file_open(path, &r.file, err));
    r.end = hr_file_size(r.file);
    hr_status status = read_checked(&r, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    hr_buffer_free(&r.tensors);
    hr_buffer_free(&r.metadata);
    hr_arena_free(&r.scratch);
    hr_file_close(r.file);
    return status;
}

typedef struct {
    hr_staged_file *file;
    uint64_t position;
    hr_buffer packed;
    hr_arena texts;
} writer;

static hr_status write_value(writer *w, const char *name, const char *type, hr_shape shape, hr_span bytes,
                             hr_error *err) {
    HrCkpt__Tensor tensor = HR_CKPT__TENSOR__INIT;
    tensor.dims = shape.dims;
    tensor.n_dims = (size_t)shape.rank;
    tensor.tensor_type = (char *)type;
    HrCkpt__Value value = HR_CKPT__VALUE__INIT, *values = &value;
    value.tag = (char *)name;
    value.tensor = &tensor;
    HrCkpt__Checkpoint message = HR_CKPT__CHECKPOINT__INIT;
    message.value = &values;
    message.n_value = 1;
    size_t done = 0;
    do {
        size_t size = HR_MIN(bytes.size - done, LARGEST_SLICE);
        tensor.tensor_content = (ProtobufCBinaryData){size, size ? (uint8_t *)bytes.data + done : NULL};
        w->packed.size = 0;
        hr_protobuf_append(&w->packed, &message.base);
        if (w->packed.failed) return hr_fail_memory(err);
        HR_TRY(hr_staged_write(w->file, w->position, w->packed.data, w->packed.size, err));
        w->position += w->packed.size;
        done += size;
    } while (done < bytes.size);
    return HR_OK;
}

static hr_status write_values(writer *w, const hr_safetensors *contents, hr_error *err) {
    for (size_t i = 0; i < contents->tensor_count; i++) {
        const char *name = contents->tensors[i].name;
        const hr_tensor *tensor = &contents->tensors[i].tensor;
        if (tensor->shape.rank == 1 && tensor->shape.dims[0] == 0)
            return hr_fail(err, HR_ERR_UNSUPPORTED, "\"%s\" is an empty vector, which .ckpt cannot hold",
                           name);
        hr_span bytes = {tensor->data, hr_tensor_bytes(tensor)};
        HR_TRY(write_value(w, name, type_names[tensor->dtype], tensor->shape, bytes, err));
    }
    for (size_t i = 0; i < contents->metadata_count; i++) {
        const hr_metadata_entry *entry = &contents->metadata[i];
        hr_span text = {(const uint8_t *)entry->value,
                        HR_MAX(strlen(entry->value), 1)}; /* NumPy's "" is a NUL */
        HR_TRY(recode("UTF-32LE", "UTF-8", text, &w->texts, &text, err));
        HR_TRY(write_value(w, entry->key, text_type, (hr_shape){1, {0}}, text, err));
    }
    return HR_OK;
}

hr_status hr_ckpt_write(const hr_safetensors *contents, hr_staged_file *file, hr_error *err) {
    writer w = {.file = file};
    hr_status status = write_values(&w, contents, err);
    hr_buffer_free(&w.packed);
    hr_arena_free(&w.texts);
    return status;
}
