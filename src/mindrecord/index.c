#include "mindrecord/index.h"

#include "mindrecord/raw_record.h"

#include <strings.h>

/* SQLite allows a table 2000 columns, and each index field takes two. */
enum { MOST_INDEX_FIELDS = (2000 - HR_INDEX_PLACE_COLUMNS) / 2 };

const char *const hr_index_place_names[HR_INDEX_PLACE_COLUMNS] = {
    "ROW_ID",       "PAGE_ID_RAW",  "PAGE_OFFSET_RAW",  "PAGE_OFFSET_RAW_END",
    "ROW_GROUP_ID", "PAGE_ID_BLOB", "PAGE_OFFSET_BLOB", "PAGE_OFFSET_BLOB_END"};

hr_index_place hr_index_place_of(uint64_t row, size_t group, const hr_record_run records[HR_RECORD_KINDS]) {
    const hr_record_run *raw = &records[HR_RECORD_RAW], *blob = &records[HR_RECORD_BLOB];
    return (hr_index_place){{(int64_t)row, (int64_t)raw->page, raw->offset, raw->offset + raw->size,
                             (int64_t)group, (int64_t)blob->page, blob->offset, blob->offset + blob->size}};
}

/* NULL if the field can join those that the header has so far. */
static const char *why_not_indexable(const hr_record_header *header, const hr_record_field *field) {
    if (field->in_blob) return "only scalar numbers and strings can be";
    if (header->index_field_count == MOST_INDEX_FIELDS) return "the index has no room for more";
    if (field->name[0] >= '0' && field->name[0] <= '9') return "its name starts with a digit";
    if (strcasecmp(field->name, "INC") == 0) return "the index has a column of that name itself";
    for (size_t i = 0; i < header->index_field_count; i++)
        if (strcasecmp(field->name, header->mapping->fields[header->index_fields[i]].name) == 0)
            return "SQL takes its name for that of another index field";
    return NULL;
}

hr_status hr_index_choose_fields(const hr_text_list *names, hr_arena *arena, hr_record_header *header,
                                 hr_error *err) {
    const hr_record_mapping *mapping = header->mapping;
    size_t *chosen = hr_arena_array(arena, MOST_INDEX_FIELDS, sizeof *chosen);
    if (!chosen) return hr_fail_memory(err);
    header->index_fields = chosen;
    header->index_field_count = 0;

    /* MindSpore reads indexed floats back through 15 digits of text, so they are only indexed on request. */
    for (size_t i = 0; !names->values && i < mapping->field_count; i++)
        if (!hr_dtype_is_float(mapping->fields[i].type) && !why_not_indexable(header, &mapping->fields[i]))
            chosen[header->index_field_count++] = i;

    for (size_t i = 0; names->values && i < names->count; i++) {
        size_t column;
        HR_TRY(hr_schema_require(&mapping->schema, names->values[i], &column, err));
        size_t field = mapping->field_of_column[column];
        const char *reason = why_not_indexable(header, &mapping->fields[field]);
        if (reason)
            return hr_fail(err, HR_ERR_INVALID, "column \"%s\" cannot be an index field: %s",
                           names->values[i], reason);
        chosen[header->index_field_count++] = field;
    }
    return HR_OK;
}

hr_status hr_index_values(const hr_record_header *header, hr_span raw, hr_arena *arena, hr_tensor **out,
                          hr_error *err) {
    const hr_raw_entry *entries;
    HR_TRY(hr_raw_parse(header->mapping, raw, arena, &entries, err));
    *out = hr_arena_array(arena, header->index_field_count, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    for (size_t i = 0; i < header->index_field_count; i++) {
        size_t field = header->index_fields[i];
        HR_TRY(hr_raw_field_value(&header->mapping->fields[field], &entries[field], arena, &(*out)[i], err));
    }
    return HR_OK;
}

int hr_index_open(const char *path, int flags, sqlite3 **out) {
    *out = NULL;
    char *plain_path = sqlite3_mprintf("%s%s", path[0] == '/' ? "" : "./", path);
    int result =
        plain_path ? sqlite3_open_v2(plain_path, out, flags | SQLITE_OPEN_NOMUTEX, NULL) : SQLITE_NOMEM;
    sqlite3_free(plain_path);
    /* A view in place of a table could run for ever. */
    if (result == SQLITE_OK) sqlite3_db_config(*out, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return result;
}
