#include "mindrecord/index.h"

static hr_status fail_to_write(const hr_index_writer *index, hr_error *err) {
    return hr_fail(err, HR_ERR_IO, "%s: cannot write: %s", index->path, sqlite3_errmsg(index->database));
}

static const char *sql_type(hr_dtype type) {
    if (type == HR_STRING) return "TEXT";
    return hr_dtype_is_float(type) ? "REAL" : "INTEGER";
}

/* No journal and no syncing: until it is whole, the file has a hidden name. */
static char *setup_sql(const hr_record_header *header) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql,
                          "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN; CREATE TABLE INDEXES(");
    for (size_t i = 0; i < HR_INDEX_PLACE_COLUMNS; i++)
        sqlite3_str_appendf(sql, "%s INT NOT NULL, ", hr_index_place_names[i]);
    for (int i = 0; i < (int)header->index_field_count; i++) {
        const hr_record_field *field = &header->mapping->fields[header->index_fields[i]];
        sqlite3_str_appendf(sql, "INC_%d INT, %s_0 %s, ", i, field->name, sql_type(field->type));
    }
    sqlite3_str_appendall(sql, "PRIMARY KEY(ROW_ID");
    for (int i = 0; i < (int)header->index_field_count; i++) sqlite3_str_appendf(sql, ",INC_%d", i);
    sqlite3_str_appendf(sql,
                        ")); CREATE TABLE SHARD_NAME(NAME TEXT NOT NULL); INSERT INTO SHARD_NAME VALUES(%Q)",
                        header->shard_names[header->shard_id]);
    return sqlite3_str_finish(sql);
}

static char *insert_sql(const hr_record_header *header) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT INTO INDEXES VALUES(?");
    for (size_t i = 1; i < HR_INDEX_PLACE_COLUMNS; i++) sqlite3_str_appendall(sql, ",?");
    for (size_t i = 0; i < header->index_field_count; i++) sqlite3_str_appendall(sql, ",0,?");
    sqlite3_str_appendall(sql, ")");
    return sqlite3_str_finish(sql);
}

hr_status hr_index_start(hr_index_writer *index, const hr_record_header *header, const char *path,
                         const char *hidden_path, hr_error *err) {
    *index = (hr_index_writer){.header = header, .path = path};
    char *setup = setup_sql(header), *insert = insert_sql(header);
    int result = setup && insert ? SQLITE_OK : SQLITE_NOMEM;
    if (result == SQLITE_OK) result = hr_index_open(hidden_path, SQLITE_OPEN_READWRITE, &index->database);
    if (result == SQLITE_OK) result = sqlite3_exec(index->database, setup, NULL, NULL, NULL);
    if (result == SQLITE_OK) result = sqlite3_prepare_v2(index->database, insert, -1, &index->insert, NULL);
    sqlite3_free(setup);
    sqlite3_free(insert);
    return result == SQLITE_OK ? HR_OK : fail_to_write(index, err);
}

static int bind_value(sqlite3_stmt *insert, int parameter, const hr_tensor *value) {
    if (hr_dtype_is_integer(value->dtype))
        return sqlite3_bind_int64(insert, parameter, hr_tensor_integer(value, 0));
    if (hr_dtype_is_float(value->dtype))
        return sqlite3_bind_double(insert, parameter, hr_tensor_number(value, 0));
    const hr_span *text = value->data;
    return sqlite3_bind_text(insert, parameter, (const char *)text->data, (int)text->size, SQLITE_STATIC);
}

hr_status hr_index_add(hr_index_writer *index, const hr_index_place *place, hr_span raw, hr_error *err) {
    const hr_record_header *header = index->header;
    hr_tensor *values;
    hr_arena_reset(&index->scratch);
    HR_TRY(hr_index_values(header, raw, &index->scratch, &values, err));

    int parameter = 1;
    for (size_t i = 0; i < HR_INDEX_PLACE_COLUMNS; i++)
        sqlite3_bind_int64(index->insert, parameter++, place->values[i]);
    for (size_t i = 0; i < header->index_field_count; i++)
        if (bind_value(index->insert, parameter++, &values[i]) != SQLITE_OK) return fail_to_write(index, err);
    if (sqlite3_step(index->insert) != SQLITE_DONE) return fail_to_write(index, err);
    sqlite3_reset(index->insert);
    return HR_OK;
}

hr_status hr_index_finish(hr_index_writer *index, hr_error *err) {
    if (sqlite3_exec(index->database, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail_to_write(index, err);
    hr_index_release(index);
    return HR_OK;
}

void hr_index_release(hr_index_writer *index) {
    sqlite3_finalize(index->insert);
    sqlite3_close(index->database);
    hr_arena_free(&index->scratch);
    *index = (hr_index_writer){0};
}
