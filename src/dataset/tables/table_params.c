#include "dataset/tables/table.h"

#include "core/column_finder.h"

#include <stdlib.h>
#include <string.h>

/* Splits "COLUMN:TYPE". The column of a bare type has no data. */
static const char *type_name_of(const char *entry, hr_span *column) {
    const char *colon = strrchr(entry, ':');
    *column = colon ? (hr_span){(const uint8_t *)entry, (size_t)(colon - entry)} : (hr_span){0};
    return colon ? colon + 1 + strspn(colon + 1, " ") : entry;
}

hr_status hr_table_check_params(const void *bound, hr_error *err) {
    const hr_table_params *params = bound;
    size_t bare_types = 0;
    for (size_t i = 0; i < params->types.count; i++) {
        hr_span column;
        hr_dtype type;
        const char *name = type_name_of(params->types.values[i], &column);
        if (!hr_dtype_from_name(name, &type) || type == HR_BYTES || type == HR_F16 || type == HR_BF16)
            return hr_fail(err, HR_ERR_INVALID,
                           "\"types\" takes string, bool, float32, float64 and int8 to uint64, not \"%s\"",
                           name);
        if (!column.data && bare_types++)
            return hr_fail(err, HR_ERR_INVALID,
                           "all but one of the \"types\" must be written \"COLUMN:TYPE\"");
    }
    if (!params->file_column && (params->file_root || params->file_suffix || params->file_as))
        return hr_fail(err, HR_ERR_INVALID,
                       "\"file_root\", \"file_suffix\" and \"file_as\" need \"file_column\"");
    if (!params->label_column && params->classes.count)
        return hr_fail(err, HR_ERR_INVALID, "\"classes\" needs \"label_column\"");
    return HR_OK;
}

struct hr_given_type {
    hr_span column; /* without data for the type of all other columns, which sorts first */
    const char *type;
    size_t position;
};

static int compare_columns(const void *left, const void *right) {
    hr_span a = ((const hr_given_type *)left)->column, b = ((const hr_given_type *)right)->column;
    return a.data && b.data ? hr_span_compare(a, b) : (a.data != NULL) - (b.data != NULL);
}

static int compare_given_types(const void *left, const void *right) {
    int order = compare_columns(left, right);
    size_t a = ((const hr_given_type *)left)->position, b = ((const hr_given_type *)right)->position;
    return order ? order : (a > b) - (a < b);
}

hr_status hr_table_set_params(hr_table_source *table, const hr_table_params *params, hr_error *err) {
    HR_TRY(hr_refuse_usage(params->files.path.values[0], params->files.usage, err));
    hr_given_type *given = hr_arena_array(&table->records.base.arena, params->types.count, sizeof *given);
    if (!given) return hr_fail_memory(err);
    for (size_t i = 0; i < params->types.count; i++) {
        given[i].type = type_name_of(params->types.values[i], &given[i].column);
        given[i].position = i;
    }
    qsort(given, params->types.count, sizeof *given, compare_given_types);
    table->params = params;
    table->given_types = given;
    return HR_OK;
}

/* Of two types for one column, the first counts. */
static const hr_given_type *find_given_type(const hr_table_source *table, hr_span column) {
    const hr_given_type *all = table->given_types, wanted = {.column = column};
    const hr_given_type *found =
        bsearch(&wanted, all, table->params->types.count, sizeof *all, compare_columns);
    while (found && found > all && compare_columns(found - 1, found) == 0) found--;
    return found;
}

bool hr_table_given_type(const hr_table_source *table, hr_span column, bool or_default, hr_dtype *out) {
    const char *file_column = table->params->file_column;
    if (file_column && hr_span_equals(column, file_column, strlen(file_column)))
        return hr_dtype_from_name("string", out);
    const hr_given_type *given = find_given_type(table, column);
    if (!given && or_default) given = find_given_type(table, (hr_span){0});
    return given && hr_dtype_from_name(given->type, out);
}

hr_status hr_table_check_type_names(const hr_table_params *params, const hr_schema *schema, hr_arena *arena,
                                    hr_error *err) {
    hr_column_finder finder = {.schema = schema, .arena = arena};
    for (size_t i = 0; i < params->types.count; i++) {
        hr_span column;
        size_t position;
        type_name_of(params->types.values[i], &column);
        if (!column.data) continue;
        const char *name = hr_arena_printf(arena, "%.*s", (int)column.size, (const char *)column.data);
        if (!name) return hr_fail_memory(err);
        HR_TRY(hr_require_column(&finder, name, &position, err));
    }
    return HR_OK;
}
