#include "engine/graph/formats/safetensors.h"

#include "core/bytes.h"
#include "core/file.h"

#include <jansson.h>
#include <stdlib.h>

enum { LENGTH_SIZE = 8, LARGEST_HEADER = 100000000 };

static const char metadata_key[] = "__metadata__";

static const char *const dtype_names[] = {
    [HR_BOOL] = "BOOL", [HR_I8] = "I8",     [HR_U8] = "U8",   [HR_I16] = "I16", [HR_U16] = "U16",
    [HR_I32] = "I32",   [HR_U32] = "U32",   [HR_I64] = "I64", [HR_U64] = "U64", [HR_F16] = "F16",
    [HR_F32] = "F32",   [HR_BF16] = "BF16", [HR_F64] = "F64",
};

const hr_tensor *hr_safetensors_find(const hr_safetensors *contents, const char *name) {
    for (size_t i = 0; i < contents->tensor_count; i++)
        if (strcmp(contents->tensors[i].name, name) == 0) return &contents->tensors[i].tensor;
    return NULL;
}

const char *hr_safetensors_metadata(const hr_safetensors *contents, const char *key) {
    for (size_t i = 0; i < contents->metadata_count; i++)
        if (strcmp(contents->metadata[i].key, key) == 0) return contents->metadata[i].value;
    return NULL;
}

/* Wider types come first, so that every tensor is aligned for a reader that maps the file. */
static size_t offset_of(const hr_safetensors *contents, size_t index) {
    size_t offset = 0, own_width = hr_dtype_size(contents->tensors[index].tensor.dtype);
    for (size_t i = 0; i < contents->tensor_count; i++) {
        const hr_tensor *other = &contents->tensors[i].tensor;
        size_t width = hr_dtype_size(other->dtype);
        if (width > own_width || (width == own_width && i < index)) offset += hr_tensor_bytes(other);
    }
    return offset;
}

/* Jansson takes NULL wherever it takes a value, and then fails, so one flag can gather every failure. */
static char *format_header(const hr_safetensors *contents) {
    json_t *header = json_object(), *metadata = json_object();
    int failed = 0;
    for (size_t i = 0; i < contents->metadata_count; i++)
        failed |= json_object_set_new(metadata, contents->metadata[i].key,
                                      json_string(contents->metadata[i].value));
    failed |= json_object_set_new(header, metadata_key, metadata);
    for (size_t i = 0; i < contents->tensor_count; i++) {
        const hr_tensor *tensor = &contents->tensors[i].tensor;
        assert(!hr_dtype_is_span(tensor->dtype));
        json_t *shape = json_array();
        for (int axis = 0; axis < tensor->shape.rank; axis++)
            failed |= json_array_append_new(shape, json_integer(tensor->shape.dims[axis]));
        json_int_t begin = offset_of(contents, i), end = begin + hr_tensor_bytes(tensor);
        json_t *entry = json_pack("{s:s, s:o, s:[I, I]}", "dtype", dtype_names[tensor->dtype], "shape", shape,
                                  "data_offsets", begin, end);
        failed |= json_object_set_new(header, contents->tensors[i].name, entry);
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

static hr_status write_parts(const hr_safetensors *contents, const char *header, hr_staged_file *file,
                             hr_error *err) {
    size_t length = strlen(header), padded = HR_ROUND_UP(length, 8);
    uint8_t prefix[LENGTH_SIZE];
    hr_store_u64le(prefix, padded);
    HR_TRY(hr_staged_write(file, 0, prefix, LENGTH_SIZE, err));
    HR_TRY(hr_staged_write(file, LENGTH_SIZE, header, length, err));
    HR_TRY(hr_staged_write(file, LENGTH_SIZE + length, "        ", padded - length, err));
    for (size_t i = 0; i < contents->tensor_count; i++) {
        const hr_tensor *tensor = &contents->tensors[i].tensor;
        size_t offset = LENGTH_SIZE + padded + offset_of(contents, i);
        HR_TRY(hr_staged_write(file, offset, tensor->data, hr_tensor_bytes(tensor), err));
    }
    return HR_OK;
}

hr_status hr_safetensors_write(const hr_safetensors *contents, hr_staged_file *file, hr_error *err) {
    if (hr_safetensors_find(contents, metadata_key))
        return hr_fail(err, HR_ERR_INVALID, "no tensor of a safetensors file can be named \"%s\"",
                       metadata_key);
    char *header = format_header(contents);
    if (!header) return hr_fail_memory(err);
    hr_status status = write_parts(contents, header, file, err);
    free(header);
    return status;
}

/* A tensor that the header describes, before its bytes are read. */
typedef struct {
    const char *name;
    hr_dtype dtype;
    hr_shape shape;
    json_int_t begin, end;
} listing;

static hr_status parse_dtype(const char *name, hr_dtype *out, hr_error *err) {
    for (size_t dtype = 0; dtype < HR_COUNTOF(dtype_names); dtype++) {
        *out = (hr_dtype)dtype;
        if (strcmp(dtype_names[dtype], name) == 0) return HR_OK;
    }
    return hr_fail(err, HR_ERR_UNSUPPORTED, "the type \"%s\" is not supported", name);
}

static hr_status parse_listing(json_t *entry, listing *out, hr_error *err) {
    const char *dtype;
    json_t *shape;
    int failed = json_unpack(entry, "{s:s, s:o, s:[I, I!]}", "dtype", &dtype, "shape", &shape, "data_offsets",
                             &out->begin, &out->end);
    if (failed || !json_is_array(shape))
        return hr_fail(err, HR_ERR_CORRUPT, "expected \"dtype\", \"shape\" and two \"data_offsets\"");
    HR_TRY(parse_dtype(dtype, &out->dtype, err));
    if (json_array_size(shape) > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it has more than %d axes", HR_MAX_RANK);
    out->shape.rank = (int)json_array_size(shape);
    for (int axis = 0; axis < out->shape.rank; axis++) {
        const json_t *length = json_array_get(shape, axis);
        out->shape.dims[axis] = json_is_integer(length) ? json_integer_value(length) : -1;
    }
    size_t size;
    bool is_range = out->begin >= 0 && out->end >= out->begin;
    if (is_range && hr_shape_bytes(&out->shape, out->dtype, &size) && size == (size_t)(out->end - out->begin))
        return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%s %s is not the size of bytes %lld to %lld", dtype,
                   hr_shape_format(&out->shape).text, out->begin, out->end);
}

static int earlier_first(const void *left, const void *right) {
    const listing *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* Sorts the listings, which must cover the data exactly. */
static hr_status check_tiling(listing *listings, size_t count, uint64_t data_size, hr_error *err) {
    qsort(listings, count, sizeof *listings, earlier_first);
    json_int_t end = 0;
    for (size_t i = 0; i < count; end = listings[i++].end)
        if (listings[i].begin != end)
            return hr_fail(err, HR_ERR_CORRUPT,
                           "tensor \"%s\" begins at byte %lld of the data, expected %lld", listings[i].name,
                           listings[i].begin, end);
    if ((uint64_t)end == data_size) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "the header lists %lld bytes of data, but the file has %" PRIu64, end,
                   data_size);
}

static hr_status parse_listings(json_t *header, listing *listings, size_t *count, hr_error *err) {
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, metadata_key) == 0) continue;
        listing *next = &listings[(*count)++];
        next->name = name;
        hr_status status = parse_listing(entry, next, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "tensor \"%s\"", name);
        return status;
    }
    return HR_OK;
}

static hr_status parse_metadata(json_t *metadata, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    hr_metadata_entry *entries = hr_arena_array(arena, json_object_size(metadata), sizeof *entries);
    if (!entries) return hr_fail_memory(err);
    out->metadata = entries;
    const char *key;
    json_t *value;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value))
            return hr_fail(err, HR_ERR_CORRUPT, "metadata \"%s\" is not a string", key);
        hr_metadata_entry *entry = &entries[out->metadata_count++];
        *entry =
            (hr_metadata_entry){hr_arena_text(arena, key), hr_arena_text(arena, json_string_value(value))};
        if (!entry->key || !entry->value) return hr_fail_memory(err);
    }
    return HR_OK;
}

static hr_status read_contents(hr_file *file, json_t *header, uint64_t data_start, hr_arena *arena,
                               hr_safetensors *out, hr_error *err) {
    listing *listings = hr_arena_array(arena, json_object_size(header), sizeof *listings);
    hr_named_tensor *tensors = hr_arena_array(arena, json_object_size(header), sizeof *tensors);
    if (!listings || !tensors) return hr_fail_memory(err);
    *out = (hr_safetensors){.tensors = tensors};
    hr_status status = parse_metadata(json_object_get(header, metadata_key), arena, out, err);
    if (status == HR_OK) status = parse_listings(header, listings, &out->tensor_count, err);
    if (status == HR_OK)
        status = check_tiling(listings, out->tensor_count, hr_file_size(file) - data_start, err);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s", hr_file_path(file));
        return status;
    }
    for (size_t i = 0; i < out->tensor_count; i++) {
        hr_tensor *tensor = &tensors[i].tensor;
        tensors[i].name = hr_arena_text(arena, listings[i].name);
        if (!tensors[i].name) return hr_fail_memory(err);
        HR_TRY(hr_tensor_alloc(tensor, listings[i].dtype, &listings[i].shape, arena, err));
        HR_TRY(
            hr_file_read(file, data_start + listings[i].begin, hr_tensor_bytes(tensor), tensor->data, err));
    }
    return HR_OK;
}

static hr_status read_file(hr_file *file, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    const char *path = hr_file_path(file);
    uint8_t start[LENGTH_SIZE + 1] = {0};
    HR_TRY(hr_file_read(file, 0, HR_MIN(sizeof start, hr_file_size(file)), start, err));
    uint64_t length = hr_load_u64le(start);
    if (start[LENGTH_SIZE] != '{' || length > LARGEST_HEADER)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: not a safetensors file", path);
    if (length > hr_file_size(file) - LENGTH_SIZE)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the file ends inside its header", path);
    char *text = hr_arena_alloc(arena, length);
    if (!text) return hr_fail_memory(err);
    HR_TRY(hr_file_read(file, LENGTH_SIZE, length, text, err));
    json_error_t syntax;
    json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &syntax);
    if (!header)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the header is not valid JSON: %s", path, syntax.text);
    hr_status status = read_contents(file, header, LENGTH_SIZE + length, arena, out, err);
    json_decref(header);
    return status;
}

hr_status hr_safetensors_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    hr_status status = read_file(file, arena, out, err);
    hr_file_close(file);
    return status;
}
