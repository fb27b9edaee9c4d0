#include "core/schema.h"

#include "core/limits.h"
#include "core/nearest.h"

#include <stdlib.h>
#include <string.h>

int hr_schema_find(const hr_schema *schema, const char *name) {
    for (size_t i = 0; i < schema->column_count; i++)
        if (strcmp(schema->columns[i].name, name) == 0) return (int)i;
    return -1;
}

hr_status hr_schema_require(const hr_schema *schema, const char *name, size_t *out, hr_error *err) {
    int found = hr_schema_find(schema, name);
    if (found >= 0) {
        *out = (size_t)found;
        return HR_OK;
    }
    hr_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < schema->column_count; i++) hr_nearest_offer(&nearest, schema->columns[i].name);
    return hr_fail_unknown(err, "column", &nearest);
}

static hr_status check_column(const hr_column *column, hr_error *err) {
    if ((unsigned)column->dtype >= HR_DTYPE_COUNT)
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" has the unknown type %d", column->name,
                       column->dtype);
    if (column->shape.rank < 0 || column->shape.rank > HR_MAX_RANK)
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" has %d axes; the limit is %d", column->name,
                       column->shape.rank, HR_MAX_RANK);
    for (int axis = 0; axis < column->shape.rank; axis++)
        if (column->shape.dims[axis] < -1)
            return hr_fail(err, HR_ERR_INVALID, "column \"%s\" has an axis of length %" PRId64, column->name,
                           column->shape.dims[axis]);
    return HR_OK;
}

static hr_status check_names_differ(const hr_schema *schema, hr_error *err) {
    size_t count = schema->column_count;
    const char **names = malloc(count * sizeof *names), *repeated = NULL;
    if (!names) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) names[i] = schema->columns[i].name;
    qsort(names, count, sizeof *names, hr_compare_texts);
    for (size_t i = 1; i < count && !repeated; i++)
        if (strcmp(names[i - 1], names[i]) == 0) repeated = names[i];
    free(names);
    return repeated ? hr_fail(err, HR_ERR_INVALID, "two columns are named \"%s\"", repeated) : HR_OK;
}

hr_status hr_schema_check(const hr_schema *schema, hr_error *err) {
    if (schema->column_count == 0) return hr_fail(err, HR_ERR_INVALID, "there are no columns");
    if (hr_is_past_limit(HR_LIMIT_COLUMNS, schema->column_count))
        return hr_fail_limit(err, HR_LIMIT_COLUMNS, "there are %zu columns", schema->column_count);
    for (size_t i = 0; i < schema->column_count; i++) {
        const char *name = schema->columns[i].name;
        if (!name || !name[0]) return hr_fail(err, HR_ERR_INVALID, "column %zu has no name", i);
        HR_TRY(check_column(&schema->columns[i], err));
    }
    return check_names_differ(schema, err);
}

hr_status hr_schema_clone(hr_schema *out, const hr_schema *in, hr_arena *arena, hr_error *err) {
    hr_column *columns = hr_arena_copy(arena, in->columns, in->column_count * sizeof *columns);
    const char **classes = hr_arena_array(arena, in->class_count, sizeof *classes);
    const char *picture_column = in->picture_column ? hr_arena_text(arena, in->picture_column) : NULL;
    if (!columns || !classes || (in->picture_column && !picture_column)) return hr_fail_memory(err);
    for (size_t i = 0; i < in->column_count; i++) {
        columns[i].name = hr_arena_text(arena, in->columns[i].name);
        if (!columns[i].name) return hr_fail_memory(err);
    }
    for (size_t i = 0; i < in->class_count; i++) {
        classes[i] = hr_arena_text(arena, in->classes[i]);
        if (!classes[i]) return hr_fail_memory(err);
    }
    *out = (hr_schema){columns, in->column_count, classes, in->class_count, picture_column, in->batched};
    return HR_OK;
}

bool hr_column_widen(hr_column *column, const hr_column *other) {
    if (other->dtype != column->dtype || other->shape.rank != column->shape.rank) return false;
    for (int axis = 0; axis < column->shape.rank; axis++)
        if (other->shape.dims[axis] != column->shape.dims[axis]) column->shape.dims[axis] = -1;
    return true;
}

hr_status hr_column_check_value(const hr_column *column, const hr_tensor *value, hr_error *err) {
    if (value->dtype == column->dtype && hr_shape_fits(&value->shape, &column->shape)) return HR_OK;
    return hr_fail(err, HR_ERR_TYPE, "column \"%s\" is %s %s, but the value is %s %s", column->name,
                   hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text,
                   hr_dtype_name(value->dtype), hr_shape_format(&value->shape).text);
}
