#include "mindrecord/header.h"

#include "core/bytes.h"
#include "core/json.h"
#include "core/limits.h"
#include "mindrecord/header_parts.h"
#include "mindrecord/reader.h"
#include "mindrecord/trailer.h"

#include <stdlib.h>

#define SHARDS_KEY "\"shard_addresses\":"

static json_t *index_fields_to_json(const hr_record_header *header) {
    json_t *list = json_array();
    for (size_t i = 0; i < header->index_field_count; i++) {
        const char *name = header->mapping->fields[header->index_fields[i]].name;
        list = hr_json_push(list, json_pack("{s:s, s:i}", "index_field", name, "schema_id", 0));
    }
    return hr_json_null_if_empty(list);
}

static json_t *shard_names_to_json(const hr_record_header *header) {
    json_t *list = json_array();
    for (size_t i = 0; i < header->shard_count; i++)
        list = hr_json_push(list, json_string(header->shard_names[i]));
    return list;
}

/* In MindSpore's order of keys, and with an empty list of shards. */
static json_t *header_to_json(const hr_record_header *header) {
    json_t *json = json_object();
    json = hr_json_put(json, "header_size", json_integer((json_int_t)header->geometry.header_size));
    json = hr_json_put(json, "index_fields", index_fields_to_json(header));
    json = hr_json_put(json, "page", hr_pages_to_json(header));
    json = hr_json_put(json, "page_size", json_integer((json_int_t)header->geometry.page_size));
    json = hr_json_put(json, "compression_size", json_integer((json_int_t)header->bytes_saved));
    json = hr_json_put(json, "schema", hr_fields_to_json(header->mapping));
    json = hr_json_put(json, "shard_addresses", json_array());
    json = hr_json_put(json, "shard_id", json_integer((json_int_t)header->shard_id));
    json = hr_json_put(json, "statistics", json_null());
    json = hr_json_put(json, "version", json_string(header->packed ? "3.0" : "2.0"));
    return hr_json_put(json, "headrace", hr_extension_to_json(header));
}

uint64_t hr_header_records_end(const hr_record_header *header) {
    uint64_t last = 0;
    for (size_t i = 0; i < header->group_count; i++) {
        for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
            const hr_record_run *run = &header->groups[i].runs[kind];
            uint64_t end = hr_record_page_start(&header->geometry, run->page) + run->offset + run->size;
            if (run->size > 0) last = HR_MAX(last, end);
        }
    }
    return last;
}

static int append_to_buffer(const char *text, size_t size, void *buffer) {
    hr_buffer_append(buffer, text, size);
    return 0; /* the buffer remembers a failure */
}

/* A field may have the list's name, but its value is an object. */
static void fill_in_shards(const char *text, size_t length, const hr_known_shards *known, hr_buffer *out) {
    static const char empty_list[] = SHARDS_KEY "[]";
    const char *list = memmem(text, length, empty_list, strlen(empty_list)),
               *rest = list + strlen(empty_list);
    hr_buffer_append(out, text, (size_t)(list - text));
    hr_buffer_append(out, known->text, strlen(known->text));
    hr_buffer_append(out, rest, (size_t)(text + length - rest));
}

hr_status hr_header_encode(const hr_record_header *header, const hr_known_shards *known, hr_buffer *out,
                           hr_error *err) {
    out->size = 0;
    hr_buffer_extend(out, HR_RECORD_PREFIX);
    json_t *json = header_to_json(header);
    hr_buffer text = {0};
    bool is_dumped =
        json && json_dump_callback(json, append_to_buffer, &text, JSON_COMPACT) == 0 && !text.failed;
    json_decref(json);
    if (is_dumped) fill_in_shards((const char *)text.data, text.size, known, out);
    hr_buffer_free(&text);
    if (!is_dumped || out->failed) return hr_fail_memory(err);
    hr_store_u64le(out->data, out->size - HR_RECORD_PREFIX);
    return HR_OK;
}

static hr_status read_version(json_t *json, hr_record_header *out, hr_error *err) {
    const char *version = json_string_value(json_object_get(json, "version"));
    if (!version) return hr_fail(err, HR_ERR_CORRUPT, "not a MindRecord file: the header has no version");
    out->packed = strcmp(version, "3.0") == 0;
    if (out->packed || strcmp(version, "2.0") == 0) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED, "MindRecord version \"%s\" is unknown; 2.0 and 3.0 can be read",
                   version);
}

static hr_status read_index_fields(json_t *list, hr_arena *arena, hr_record_header *out, hr_error *err) {
    out->index_field_count = json_array_size(list);
    size_t *positions = hr_arena_array(arena, out->index_field_count, sizeof *positions);
    if (!positions) return hr_fail_memory(err);
    for (size_t i = 0; i < out->index_field_count; i++) {
        const char *name = hr_header_text(json_object_get(json_array_get(list, i), "index_field"));
        int field = hr_record_find_field(out->mapping, (hr_span){(const uint8_t *)name, strlen(name)});
        if (field < 0 || out->mapping->fields[field].in_blob)
            return hr_fail_header(err, "the index field \"%s\" is not a scalar field", name);
        positions[i] = (size_t)field;
    }
    out->index_fields = positions;
    return HR_OK;
}

static hr_status read_shard_names(json_t *list, hr_arena *arena, hr_record_header *out, hr_error *err) {
    out->shard_count = json_array_size(list);
    if (out->shard_count == 0) return hr_fail_header(err, "\"shard_addresses\" lists no shard");
    if (hr_is_past_limit(HR_LIMIT_FILES, out->shard_count))
        return hr_fail_limit(err, HR_LIMIT_FILES, "the set has %zu shards", out->shard_count);
    const char **names = hr_arena_array(arena, out->shard_count, sizeof *names);
    if (!names) return hr_fail_memory(err);
    for (size_t i = 0; i < out->shard_count; i++) {
        const char *name = hr_header_text(json_array_get(list, i));
        if (!name[0] || strchr(name, '/') || strcmp(name, "..") == 0)
            return hr_fail_header(err, "the shard address \"%s\" is not a plain file name", name);
        names[i] = hr_arena_text(arena, name);
        if (!names[i]) return hr_fail_memory(err);
    }
    out->shard_names = names;
    return HR_OK;
}

static hr_status read_shards(json_t *json, const hr_known_shards *known, hr_arena *arena,
                             hr_record_header *out, hr_error *err) {
    json_t *list = json_object_get(json, "shard_addresses");
    if (known && json_is_array(list) && json_array_size(list) == 0) {
        out->shard_names = known->names;
        out->shard_count = known->count;
    } else {
        HR_TRY(read_shard_names(list, arena, out, err));
    }
    uint64_t shard_id;
    HR_TRY(hr_header_count(json, "shard_id", out->shard_count - 1, &shard_id, err));
    out->shard_id = shard_id;
    return HR_OK;
}

static hr_status header_from_json(json_t *json, const hr_known_shards *known, hr_arena *arena,
                                  hr_record_header *out, hr_error *err) {
    hr_record_mapping *plain = hr_arena_alloc(arena, sizeof *plain);
    if (!plain) return hr_fail_memory(err);
    *out = (hr_record_header){.mapping = plain, .set_id = ""};
    HR_TRY(read_version(json, out, err));
    HR_TRY(hr_header_count(json, "header_size", UINT32_MAX, &out->geometry.header_size, err));
    HR_TRY(hr_header_count(json, "page_size", UINT32_MAX, &out->geometry.page_size, err));
    out->bytes_saved = (uint64_t)json_integer_value(json_object_get(json, "compression_size"));

    HR_TRY(hr_fields_from_json(json_object_get(json, "schema"), arena, plain, err));
    json_t *extension = json_object_get(json, "headrace");
    if (extension) HR_TRY(hr_extension_from_json(extension, arena, out, err));
    HR_TRY(read_index_fields(json_object_get(json, "index_fields"), arena, out, err));
    HR_TRY(read_shards(json, known, arena, out, err));
    return hr_pages_from_json(json_object_get(json, "page"), arena, out, err);
}

/* Returns the new length, which is the old one if the text does not have that list. */
static size_t empty_known_list(char *text, size_t length, const hr_known_shards *known) {
    size_t size = strlen(known->text), kept = strlen(SHARDS_KEY "[");
    char *list = memmem(text, length, known->text, kept);
    if (!list || size > (size_t)(text + length - list) || memcmp(list, known->text, size) != 0) return length;
    char *bracket = list + size - 1;
    memmove(list + kept, bracket, (size_t)(text + length - bracket));
    return length - (size - 1 - kept);
}

/* Parsing takes many times the memory of the text, so the fields are counted first. They are the first
 * "schema" that is an object. */
static hr_status check_field_count(const char *text, size_t length, hr_error *err) {
    static const char key[] = "\"schema\":";
    const char *end = text + length;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), key, strlen(key)));) {
        at += strlen(key);
        while (at < end && *at == ' ') at++;
        if (at == end || *at != '{') continue;
        uint64_t count = hr_json_count_members(at, (size_t)(end - at));
        if (!hr_is_past_limit(HR_LIMIT_COLUMNS, count)) return HR_OK;
        return hr_fail_limit(err, HR_LIMIT_COLUMNS, "there are %" PRIu64 " columns", count);
    }
    return HR_OK;
}

static hr_status parse(char *text, size_t length, const hr_known_shards *known, hr_arena *arena,
                       hr_record_header *out, hr_error *err) {
    size_t parsed = known ? empty_known_list(text, length, known) : length;
    HR_TRY(hr_json_check_nesting(text, parsed, err));
    HR_TRY(check_field_count(text, parsed, err));
    json_error_t syntax;
    json_t *json = json_loadb(text, parsed, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &syntax);
    if (!json) return hr_fail_header(err, "not valid JSON at byte %d: %s", syntax.position, syntax.text);
    hr_status status = header_from_json(json, parsed < length ? known : NULL, arena, out, err);
    json_decref(json);
    if (status == HR_OK && out->geometry.header_size < HR_RECORD_PREFIX + length)
        return hr_fail_header(err, "it is longer than its \"header_size\"");
    return status;
}

static bool is_header_length(uint64_t length) {
    return length >= sizeof "{}" && length <= HR_RECORD_MAX_HEADER;
}

static hr_status read_length(hr_file *file, uint64_t *length, hr_error *err) {
    const char *path = hr_file_path(file);
    uint8_t prefix[HR_RECORD_PREFIX];
    HR_TRY(hr_file_read(file, 0, sizeof prefix, prefix, err));
    *length = hr_load_u64le(prefix);
    if (!is_header_length(*length) && hr_trailer_says_encrypted(file))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: the file is encrypted; decrypt it with MindSpore first",
                       path);
    if (!is_header_length(*length))
        return hr_fail(err, HR_ERR_CORRUPT, "%s: not a MindRecord file, or one that was never committed",
                       path);
    if (HR_RECORD_PREFIX + *length > hr_file_size(file))
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: the file is cut off: it has %" PRIu64 " bytes, but its header needs %" PRIu64,
                       path, hr_file_size(file), HR_RECORD_PREFIX + *length);
    if (hr_is_past_limit(HR_LIMIT_SETTINGS_BYTES, *length))
        return hr_fail_limit(err, HR_LIMIT_SETTINGS_BYTES, "%s: the header has %" PRIu64 " bytes", path,
                             *length);
    return HR_OK;
}

static hr_status read_header(hr_file *file, const hr_known_shards *known, hr_arena *arena,
                             hr_record_header *out, hr_error *err) {
    uint64_t length;
    HR_TRY(read_length(file, &length, err));
    char *text = malloc(length);
    if (!text) return hr_fail_memory(err);
    hr_status status = hr_file_read(file, HR_RECORD_PREFIX, length, text, err);
    if (status == HR_OK) {
        status = parse(text, length, known, arena, out, err);
        if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(file));
    }
    free(text);
    return status;
}

hr_status hr_header_read(hr_file *file, hr_arena *arena, hr_record_header *out, hr_error *err) {
    return read_header(file, NULL, arena, out, err);
}

hr_status hr_header_know_shards(const hr_record_header *header, hr_arena *arena, hr_known_shards *out,
                                hr_error *err) {
    json_t *list = shard_names_to_json(header);
    char *names = json_dumps(list, JSON_COMPACT);
    json_decref(list);
    const char *text = names ? hr_arena_printf(arena, SHARDS_KEY "%s", names) : NULL;
    free(names);
    *out = (hr_known_shards){header->shard_names, header->shard_count, text};
    return text ? HR_OK : hr_fail_memory(err);
}

hr_status hr_header_read_sibling(hr_file *file, const hr_known_shards *known, hr_arena *arena,
                                 hr_record_header *out, hr_error *err) {
    hr_status status = read_header(file, known, arena, out, err);
    /* Once more, so that the message has the place in the whole text. */
    return status == HR_ERR_CORRUPT ? hr_header_read(file, arena, out, err) : status;
}

/* There is no magic number, and safetensors files also start with a length and JSON, so look for a key. */
static bool begins_as_a_header(const uint8_t *start, size_t size) {
    static const char *const keys[] = {"\"header_size\"", "\"page_size\"", "\"blob_fields\"",
                                       "\"shard_addresses\""};
    if (size < HR_RECORD_PREFIX || !is_header_length(hr_load_u64le(start))) return false;
    for (size_t i = 0; i < HR_COUNTOF(keys); i++)
        if (memmem(start, size, keys[i], strlen(keys[i]))) return true;
    return false;
}

bool hr_record_recognise(const char *path) {
    uint8_t start[1024];
    if (begins_as_a_header(start, hr_peek_file(path, start, sizeof start))) return true;

    /* An encrypted shard counts, so that opening it can say what is wrong. */
    hr_file *file;
    if (hr_file_open(path, &file, NULL) != HR_OK) return false;
    bool encrypted = hr_trailer_says_encrypted(file);
    hr_file_close(file);
    return encrypted;
}
