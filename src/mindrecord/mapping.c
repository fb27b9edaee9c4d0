#include "mindrecord/mapping.h"

#include "mindrecord/widening.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char name_characters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";

bool hr_record_is_field_name(const char *name) {
    return name[0] && name[strspn(name, name_characters)] == '\0';
}

static int count_axes_of_length(const hr_shape *shape, int64_t length) {
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++) count += shape->dims[axis] == length;
    return count;
}

static hr_record_field field_for(const hr_column *column) {
    if (column->shape.rank == 0)
        return (hr_record_field){.type = hr_widened_type(column->dtype),
                                 .in_blob = column->dtype == HR_BYTES};

    int unknown_axes = count_axes_of_length(&column->shape, -1);
    bool shape_is_allowed = unknown_axes <= 1 && count_axes_of_length(&column->shape, 0) == 0;
    bool holds_spans = hr_dtype_is_span(column->dtype);
    hr_record_field field = {.type = HR_BYTES, .in_blob = true};
    field.has_row_shape = unknown_axes > 0 && (holds_spans || !shape_is_allowed);
    if (holds_spans || column->dtype == HR_U8) return field;

    field.type = hr_widened_type(column->dtype);
    field.shape = shape_is_allowed ? column->shape : (hr_shape){1, {-1}};
    return field;
}

static int compare_fields(const void *a, const void *b) {
    return strcmp(((const hr_record_field *)a)->name, ((const hr_record_field *)b)->name);
}

hr_status hr_record_map_to_names(const hr_schema *schema, const char *const *names, hr_arena *arena,
                                 hr_record_mapping *out, hr_error *err) {
    HR_TRY(hr_schema_check(schema, err));
    size_t count = schema->column_count;
    hr_record_field *fields = hr_arena_array(arena, count, sizeof *fields);
    size_t *field_of_column = hr_arena_array(arena, count, sizeof *field_of_column);
    if (!fields || !field_of_column) return hr_fail_memory(err);
    *out = (hr_record_mapping){.fields = fields, .field_count = count, .field_of_column = field_of_column};

    for (size_t i = 0; i < count; i++) {
        if (schema->batched && schema->columns[i].shape.rank == 0)
            return hr_fail(err, HR_ERR_INVALID, "column \"%s\" holds batches, but has no axis",
                           schema->columns[i].name);
        fields[i] = field_for(&schema->columns[i]);
        fields[i].column = i;
        fields[i].name = hr_arena_text(arena, names[i]);
        if (!fields[i].name) return hr_fail_memory(err);
        out->blob_field_count += fields[i].in_blob;
    }
    qsort(fields, count, sizeof *fields, compare_fields);
    for (size_t i = 0; i < count; i++) field_of_column[fields[i].column] = i;
    return hr_schema_clone(&out->schema, schema, arena, err);
}

/* `taken` has a key for each name in use, whose value is the last number that was put after it. */
static const char *choose_name(const char *name, json_t *taken, hr_arena *arena) {
    if (hr_record_is_field_name(name)) return name;
    char *stem = hr_arena_text(arena, name);
    if (!stem) return NULL;
    for (char *character = stem; *character; character++)
        if (!strchr(name_characters, *character)) *character = '_';

    json_t *last_number = json_object_get(taken, stem);
    for (name = stem; name && json_object_get(taken, name);) {
        json_integer_set(last_number, json_integer_value(last_number) + 1);
        name = hr_arena_printf(arena, "%s_%lld", stem, (long long)json_integer_value(last_number));
    }
    return name && json_object_set_new(taken, name, json_integer(1)) == 0 ? name : NULL;
}

static bool choose_names(const hr_schema *schema, json_t *taken, hr_arena *arena, const char **names) {
    for (size_t i = 0; i < schema->column_count; i++)
        if (json_object_set_new_nocheck(taken, schema->columns[i].name, json_integer(1)) != 0) return false;
    for (size_t i = 0; i < schema->column_count; i++) {
        names[i] = choose_name(schema->columns[i].name, taken, arena);
        if (!names[i]) return false;
    }
    return true;
}

hr_status hr_record_map_schema(const hr_schema *schema, hr_arena *arena, hr_record_mapping *out,
                               hr_error *err) {
    HR_TRY(hr_schema_check(schema, err));
    const char **names = hr_arena_array(arena, schema->column_count, sizeof *names);
    json_t *taken = json_object();
    bool is_named = names && taken && choose_names(schema, taken, arena, names);
    json_decref(taken);
    return is_named ? hr_record_map_to_names(schema, names, arena, out, err) : hr_fail_memory(err);
}

static int compare_name_to_field(const void *key, const void *element) {
    const hr_span *name = key;
    const char *field_name = ((const hr_record_field *)element)->name;
    size_t length = strlen(field_name);
    int order = memcmp(name->data, field_name, HR_MIN(name->size, length));
    return order ? order : (name->size > length) - (name->size < length);
}

int hr_record_find_field(const hr_record_mapping *mapping, hr_span name) {
    const hr_record_field *found =
        bsearch(&name, mapping->fields, mapping->field_count, sizeof *found, compare_name_to_field);
    return found ? (int)(found - mapping->fields) : -1;
}

bool hr_record_same_fields(const hr_record_mapping *a, const hr_record_mapping *b) {
    if (a->field_count != b->field_count) return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const hr_record_field *in_a = &a->fields[i], *in_b = &b->fields[i];
        if (strcmp(in_a->name, in_b->name) != 0) return false;
        if (in_a->type != in_b->type || !hr_shape_equal(&in_a->shape, &in_b->shape)) return false;
    }
    return true;
}

static hr_status check_same_columns(const hr_schema *found, const hr_schema *expected, hr_error *err) {
    if (found->column_count != expected->column_count)
        return hr_fail(err, HR_ERR_TYPE, "it has %zu columns, not %zu", found->column_count,
                       expected->column_count);
    for (size_t i = 0; i < found->column_count; i++) {
        const hr_column *a = &found->columns[i], *b = &expected->columns[i];
        if (strcmp(a->name, b->name) != 0 || a->dtype != b->dtype || !hr_shape_equal(&a->shape, &b->shape))
            return hr_fail(err, HR_ERR_TYPE, "column %zu is \"%s\" %s %s, not \"%s\" %s %s", i, a->name,
                           hr_dtype_name(a->dtype), hr_shape_format(&a->shape).text, b->name,
                           hr_dtype_name(b->dtype), hr_shape_format(&b->shape).text);
    }
    if (found->batched != expected->batched)
        return hr_fail(err, HR_ERR_TYPE, "only one of them holds batches");
    return HR_OK;
}

static hr_status check_same_classes(const hr_schema *found, const hr_schema *expected, hr_error *err) {
    if (found->class_count != expected->class_count)
        return hr_fail(err, HR_ERR_TYPE, "it has %zu classes, not %zu", found->class_count,
                       expected->class_count);
    for (size_t i = 0; i < found->class_count; i++)
        if (strcmp(found->classes[i], expected->classes[i]) != 0)
            return hr_fail(err, HR_ERR_TYPE, "class %zu is \"%s\", not \"%s\"", i, found->classes[i],
                           expected->classes[i]);
    return HR_OK;
}

hr_status hr_record_check_same_mapping(const hr_record_mapping *found, const hr_record_mapping *expected,
                                       hr_error *err) {
    HR_TRY(check_same_columns(&found->schema, &expected->schema, err));
    HR_TRY(check_same_classes(&found->schema, &expected->schema, err));
    size_t order_size = found->field_count * sizeof *found->field_of_column;
    if (!hr_record_same_fields(found, expected) ||
        memcmp(found->field_of_column, expected->field_of_column, order_size) != 0)
        return hr_fail(err, HR_ERR_TYPE, "its columns are stored under other field names");
    return HR_OK;
}
