#include "dataset/tables/table.h"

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

bool hr_table_given_type(const hr_table_params *params, hr_span column, bool or_default, hr_dtype *out) {
    const char *chosen = NULL;
    if (params->file_column && hr_span_equals(column, params->file_column, strlen(params->file_column)))
        return hr_dtype_from_name("string", out);
    for (size_t i = 0; i < params->types.count; i++) {
        hr_span named;
        const char *type = type_name_of(params->types.values[i], &named);
        if (named.data && hr_span_equals(column, (const char *)named.data, named.size))
            return hr_dtype_from_name(type, out);
        if (!named.data && or_default) chosen = type;
    }
    return chosen && hr_dtype_from_name(chosen, out);
}

hr_status hr_table_check_type_names(const hr_table_params *params, const hr_schema *schema, hr_arena *arena,
                                    hr_error *err) {
    for (size_t i = 0; i < params->types.count; i++) {
        hr_span column;
        size_t position;
        type_name_of(params->types.values[i], &column);
        if (!column.data) continue;
        const char *name = hr_arena_printf(arena, "%.*s", (int)column.size, (const char *)column.data);
        if (!name) return hr_fail_memory(err);
        HR_TRY(hr_schema_require(schema, name, &position, err));
    }
    return HR_OK;
}
