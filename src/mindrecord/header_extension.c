#include "mindrecord/header_parts.h"

#include "mindrecord/utf8.h"

#include <string.h>

enum { EXTENSION_VERSION = 1 };

/* Names come from file systems, so they need not be UTF-8. One that is not becomes a list of its bytes. */
static json_t *name_to_json(const char *name) {
    hr_span bytes = {(const uint8_t *)name, strlen(name)};
    if (hr_utf8_is_clean(bytes)) return json_string(name);
    json_t *list = json_array();
    for (size_t i = 0; i < bytes.size; i++) list = hr_json_push(list, json_integer(bytes.data[i]));
    return list;
}

static hr_status name_from_json(json_t *json, hr_arena *arena, const char **out, hr_error *err) {
    *out = json_string_value(json);
    if (*out) return HR_OK;
    if (!json_is_array(json)) return hr_fail_header(err, "a name under \"headrace\" is not text");
    uint8_t *bytes = hr_arena_array(arena, json_array_size(json) + 1, 1);
    if (!bytes) return hr_fail_memory(err);
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_int_t byte = json_integer_value(json_array_get(json, i));
        if (byte < 1 || byte > UINT8_MAX) return hr_fail_header(err, "a name under \"headrace\" is not text");
        bytes[i] = (uint8_t)byte;
    }
    *out = (const char *)bytes;
    return HR_OK;
}

static json_t *column_to_json(const hr_record_mapping *mapping, size_t position) {
    const hr_column *column = &mapping->schema.columns[position];
    const hr_record_field *field = &mapping->fields[mapping->field_of_column[position]];
    return json_pack("{s:s, s:s, s:o, s:o}", "dtype", hr_dtype_name(column->dtype), "field", field->name,
                     "name", name_to_json(column->name), "shape", hr_shape_to_json(&column->shape));
}

json_t *hr_extension_to_json(const hr_record_header *header) {
    const hr_schema *schema = &header->mapping->schema;
    json_t *classes = json_array(), *columns = json_array();
    for (size_t i = 0; i < schema->class_count; i++)
        classes = hr_json_push(classes, name_to_json(schema->classes[i]));
    for (size_t i = 0; i < schema->column_count; i++)
        columns = hr_json_push(columns, column_to_json(header->mapping, i));
    json_t *picture_column = schema->picture_column ? name_to_json(schema->picture_column) : json_null();
    json_t *json = json_pack("{s:b, s:o, s:o, s:o, s:s, s:i}", "batched", schema->batched, "classes", classes,
                             "columns", columns, "picture_column", picture_column, "set_id", header->set_id,
                             "version", EXTENSION_VERSION);
    if (!header->checksums_at) return json;
    return hr_json_put(json, "checksums_at", json_integer((json_int_t)header->checksums_at));
}

static hr_status column_from_json(json_t *json, hr_arena *arena, hr_column *out, hr_error *err) {
    HR_TRY(name_from_json(json_object_get(json, "name"), arena, &out->name, err));
    const char *dtype = hr_header_text(json_object_get(json, "dtype"));
    if (!hr_dtype_from_name(dtype, &out->dtype))
        return hr_fail_header(err, "column \"%s\" has the unknown type \"%s\"", out->name, dtype);
    return hr_shape_from_json(json_object_get(json, "shape"), &out->shape, err);
}

static hr_status columns_from_json(json_t *json, hr_arena *arena, hr_schema *schema,
                                   const char ***field_names, hr_error *err) {
    size_t count = json_array_size(json);
    hr_column *columns = hr_arena_array(arena, count, sizeof *columns);
    *field_names = hr_arena_array(arena, count, sizeof **field_names);
    if (!columns || !*field_names) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        HR_TRY(column_from_json(json_array_get(json, i), arena, &columns[i], err));
        (*field_names)[i] = hr_header_text(json_object_get(json_array_get(json, i), "field"));
    }
    schema->columns = columns;
    schema->column_count = count;
    return HR_OK;
}

static hr_status classes_from_json(json_t *json, hr_arena *arena, hr_schema *schema, hr_error *err) {
    if (!json_is_array(json)) return hr_fail_header(err, "\"classes\" is not a list");
    schema->class_count = json_array_size(json);
    const char **classes = hr_arena_array(arena, schema->class_count, sizeof *classes);
    if (!classes) return hr_fail_memory(err);
    for (size_t i = 0; i < schema->class_count; i++)
        HR_TRY(name_from_json(json_array_get(json, i), arena, &classes[i], err));
    schema->classes = classes;
    return HR_OK;
}

hr_status hr_extension_from_json(json_t *json, hr_arena *arena, hr_record_header *header, hr_error *err) {
    uint64_t version;
    HR_TRY(hr_header_count(json, "version", INT64_MAX, &version, err));
    if (version != EXTENSION_VERSION)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "it needs a later Headrace: its \"headrace\" key has version %" PRIu64 ", not %d",
                       version, EXTENSION_VERSION);

    if (json_object_get(json, "checksums_at"))
        HR_TRY(hr_header_count(json, "checksums_at", INT64_MAX, &header->checksums_at, err));

    hr_schema schema = {.batched = json_is_true(json_object_get(json, "batched"))};
    const char **field_names;
    HR_TRY(columns_from_json(json_object_get(json, "columns"), arena, &schema, &field_names, err));
    HR_TRY(classes_from_json(json_object_get(json, "classes"), arena, &schema, err));
    json_t *picture_column = json_object_get(json, "picture_column");
    if (!json_is_null(picture_column))
        HR_TRY(name_from_json(picture_column, arena, &schema.picture_column, err));

    hr_record_mapping *mapping = hr_arena_alloc(arena, sizeof *mapping);
    header->set_id = hr_arena_text(arena, hr_header_text(json_object_get(json, "set_id")));
    if (!mapping || !header->set_id) return hr_fail_memory(err);
    hr_status status = hr_record_map_to_names(&schema, field_names, arena, mapping, err);
    if (status == HR_ERR_INVALID) hr_error_prefix(err, "the header is damaged");
    if (status != HR_OK) return status == HR_ERR_INVALID ? HR_ERR_CORRUPT : status;
    if (!hr_record_same_fields(mapping, header->mapping))
        return hr_fail_header(err, "the columns under \"headrace\" do not match the fields of \"schema\"");
    header->mapping = mapping;
    return HR_OK;
}
