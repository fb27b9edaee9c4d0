#include "mindrecord/header_parts.h"

#include "mindrecord/widening.h"

#include <stdlib.h>
#include <string.h>

json_t *hr_shape_to_json(const hr_shape *shape) {
    json_t *list = json_array();
    for (int axis = 0; axis < shape->rank; axis++) list = hr_json_push(list, json_integer(shape->dims[axis]));
    return list;
}

hr_status hr_shape_from_json(json_t *json, hr_shape *out, hr_error *err) {
    if (!json_is_array(json)) return hr_fail_header(err, "a shape is not a list");
    if (json_array_size(json) > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "a field has %zu axes; the limit is %d",
                       json_array_size(json), HR_MAX_RANK);
    *out = (hr_shape){.rank = (int)json_array_size(json)};
    for (int axis = 0; axis < out->rank; axis++) {
        json_t *length = json_array_get(json, (size_t)axis);
        out->dims[axis] = json_integer_value(length);
        if (!json_is_integer(length) || out->dims[axis] < -1)
            return hr_fail_header(err, "a shape holds something that is not a length");
    }
    return HR_OK;
}

static json_t *field_to_json(const hr_record_field *field) {
    const char *type = hr_dtype_name(field->type);
    if (field->shape.rank == 0) return json_pack("{s:s}", "type", type);
    return json_pack("{s:o, s:s}", "shape", hr_shape_to_json(&field->shape), "type", type);
}

json_t *hr_fields_to_json(const hr_record_mapping *mapping) {
    json_t *fields = json_object(), *blob_names = json_array();
    for (size_t i = 0; i < mapping->field_count; i++) {
        const hr_record_field *field = &mapping->fields[i];
        fields = hr_json_put(fields, field->name, field_to_json(field));
        if (field->in_blob) blob_names = hr_json_push(blob_names, json_string(field->name));
    }
    return json_pack("[{s:o, s:s, s:o}]", "blob_fields", blob_names, "desc", "", "schema", fields);
}

static bool is_array_shape(const hr_shape *shape) {
    int unknown_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] == 0) return false;
        unknown_axes += shape->dims[axis] < 0;
    }
    return shape->rank > 0 && unknown_axes <= 1;
}

static hr_status column_from_json(const char *name, json_t *field, hr_column *out, hr_error *err) {
    *out = (hr_column){.name = name};
    if (!hr_record_is_field_name(name)) return hr_fail_header(err, "\"%s\" is not a field name", name);
    const char *type = hr_header_text(json_object_get(field, "type"));
    if (strcmp(type, "number") == 0 || strcmp(type, "array") == 0)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "field \"%s\" has the pre-release type \"%s\", which MindSpore does not read either",
                       name, type);
    if (!hr_dtype_from_name(type, &out->dtype) || hr_widened_type(out->dtype) != out->dtype)
        return hr_fail_header(err, "field \"%s\" has the unknown type \"%s\"", name, type);

    json_t *shape = json_object_get(field, "shape");
    if (json_object_size(field) != (shape ? 2 : 1))
        return hr_fail_header(err, "field \"%s\" has an unknown key", name);
    if (!shape) return HR_OK;
    HR_TRY(hr_shape_from_json(shape, &out->shape, err));
    if (hr_dtype_is_span(out->dtype) || !is_array_shape(&out->shape))
        return hr_fail_header(err, "field \"%s\" cannot be %s %s", name, type,
                              hr_shape_format(&out->shape).text);
    return HR_OK;
}

hr_status hr_fields_from_json(json_t *json, hr_arena *arena, hr_record_mapping *out, hr_error *err) {
    json_t *fields = json_object_get(json_array_get(json, 0), "schema");
    size_t count = json_object_size(fields);
    if (json_array_size(json) != 1 || count == 0)
        return hr_fail_header(err, "\"schema\" does not hold one set of fields");
    const char **names = hr_arena_array(arena, count, sizeof *names);
    hr_column *columns = hr_arena_array(arena, count, sizeof *columns);
    if (!names || !columns) return hr_fail_memory(err);

    void *entry = json_object_iter(fields);
    for (size_t i = 0; i < count; i++, entry = json_object_iter_next(fields, entry))
        names[i] = json_object_iter_key(entry);
    qsort(names, count, sizeof *names, hr_compare_texts);
    for (size_t i = 0; i < count; i++)
        HR_TRY(column_from_json(names[i], json_object_get(fields, names[i]), &columns[i], err));
    return hr_record_map_to_names(&(hr_schema){.columns = columns, .column_count = count}, names, arena, out,
                                  err);
}
