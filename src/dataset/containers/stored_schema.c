#include "dataset/containers/stored_schema.h"

#include "core/bytes.h"
#include "core/json.h"
#include "core/limits.h"
#include "mindrecord/utf8.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION = 1 };

/* Takes both over. NULL stands for a lack of memory. */
static json_t *push(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *column_to_json(const hr_column *column) {
    json_t *shape = json_array();
    for (int axis = 0; axis < column->shape.rank; axis++)
        shape = push(shape, json_integer(column->shape.dims[axis]));
    return json_pack("{s:s, s:s, s:o}", "name", column->name, "dtype", hr_dtype_name(column->dtype), "shape",
                     shape);
}

hr_status hr_stored_schema_format(const hr_schema *schema, hr_arena *arena, hr_span *out, hr_error *err) {
    for (const hr_column *column = schema->columns; column < schema->columns + schema->column_count; column++)
        if (!hr_utf8_is_clean((hr_span){(const uint8_t *)column->name, strlen(column->name)}))
            return hr_fail(err, HR_ERR_INVALID, "the name of column \"%s\" is not UTF-8; rename it",
                           column->name);
    json_t *columns = json_array(), *classes = json_array();
    for (size_t i = 0; i < schema->column_count; i++)
        columns = push(columns, column_to_json(&schema->columns[i]));
    for (size_t i = 0; i < schema->class_count; i++)
        classes = push(classes, hr_json_text(schema->classes[i]));
    json_t *root = json_pack("{s:i, s:o, s:o, s:s?, s:b}", "headrace", VERSION, "columns", columns, "classes",
                             classes, "picture_column", schema->picture_column, "batched", schema->batched);
    char *text = root ? json_dumps(root, JSON_COMPACT) : NULL;
    json_decref(root);
    if (!text) return hr_fail_memory(err);
    *out = (hr_span){hr_arena_copy(arena, text, strlen(text)), strlen(text)};
    free(text);
    return out->data ? HR_OK : hr_fail_memory(err);
}

static bool column_from_json(json_t *json, hr_column *out) {
    const char *dtype;
    json_t *shape;
    if (json_unpack(json, "{s:s, s:s, s:o}", "name", &out->name, "dtype", &dtype, "shape", &shape) != 0)
        return false;
    if (!json_is_array(shape) || json_array_size(shape) > HR_MAX_RANK) return false;
    out->shape.rank = (int)json_array_size(shape);
    for (int axis = 0; axis < out->shape.rank; axis++)
        out->shape.dims[axis] = json_integer_value(json_array_get(shape, (size_t)axis));
    return hr_dtype_from_name(dtype, &out->dtype);
}

static hr_status schema_from_json(json_t *root, hr_arena *arena, hr_schema *out, hr_error *err) {
    json_int_t version = json_integer_value(json_object_get(root, "headrace"));
    if (version > VERSION)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "it needs a later Headrace: its schema has version %lld, not %d", version, VERSION);
    json_t *column_list = json_object_get(root, "columns"), *class_list = json_object_get(root, "classes");
    hr_column *columns = hr_arena_array(arena, json_array_size(column_list), sizeof *columns);
    const char **classes = hr_arena_array(arena, json_array_size(class_list), sizeof *classes);
    if (!columns || !classes) return hr_fail_memory(err);
    hr_schema schema = {.columns = columns,
                        .column_count = json_array_size(column_list),
                        .classes = classes,
                        .class_count = json_array_size(class_list),
                        .picture_column = json_string_value(json_object_get(root, "picture_column")),
                        .batched = json_is_true(json_object_get(root, "batched"))};
    bool is_sound = version == VERSION;
    for (size_t i = 0; is_sound && i < schema.column_count; i++)
        is_sound = column_from_json(json_array_get(column_list, i), &columns[i]) &&
                   (!schema.batched || columns[i].shape.rank > 0);
    for (size_t i = 0; is_sound && i < schema.class_count; i++) {
        classes[i] = json_string_value(json_array_get(class_list, i));
        is_sound = classes[i] != NULL;
    }
    hr_status status = is_sound ? hr_schema_check(&schema, err) : HR_ERR_INVALID;
    if (status == HR_ERR_INVALID) return hr_fail(err, HR_ERR_CORRUPT, "the stored schema is damaged");
    HR_TRY(status);
    int picture = schema.picture_column ? hr_schema_find(&schema, schema.picture_column) : -1;
    if (picture < 0 || columns[picture].dtype != HR_BYTES) schema.picture_column = NULL;
    return hr_schema_clone(out, &schema, arena, err);
}

hr_status hr_stored_schema_parse(hr_span text, hr_arena *arena, hr_schema *out, hr_error *err) {
    HR_TRY(hr_json_check_nesting((const char *)text.data, text.size, err));
    json_t *root = json_loadb((const char *)text.data, text.size, 0, NULL);
    hr_status status = schema_from_json(root, arena, out, err);
    json_decref(root);
    return status;
}

static bool is_schema(hr_span text) {
    return hr_span_starts_with(text, "{\"headrace\":");
}

static bool are_equal(hr_span a, hr_span b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

hr_status hr_stored_schema_check_joined(hr_span found, hr_span kept, hr_error *err) {
    if (!is_schema(found) || are_equal(found, kept)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "a file with other columns or classes was joined on here");
}

hr_status hr_stored_schema_note(hr_span found, bool is_first, hr_arena *arena, hr_span *kept, hr_error *err) {
    if (!is_schema(found)) found.size = 0;
    if (hr_is_past_limit(HR_LIMIT_SETTINGS_BYTES, found.size))
        return hr_fail_limit(err, HR_LIMIT_SETTINGS_BYTES, "the stored schema has %zu bytes", found.size);
    if (is_first && found.size) {
        *kept = (hr_span){hr_arena_copy(arena, found.data, found.size), found.size};
        return kept->data ? HR_OK : hr_fail_memory(err);
    }
    if (are_equal(found, *kept)) return HR_OK;
    return hr_fail(
        err, HR_ERR_TYPE,
        "it was written with other columns or classes than the first file; join them with \"concat\"");
}
