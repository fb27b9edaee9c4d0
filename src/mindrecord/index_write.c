#include "mindrecord/index.h"

#include <errno.h>

/* Starting and ending a statement costs SQLite about as much as a row does, so rows go in batches. */
enum {
    MOST_BATCH_ROWS = 64,
    MOST_BATCH_PARAMETERS = 999, /* what every version of SQLite allows */
    LARGEST_BATCHED_RECORD = 4096,
};

static hr_status fail_to_write(const hr_index_writer *index, hr_error *err) {
    int result = sqlite3_errcode(index->database), cause = 0;
    if (result == SQLITE_NOMEM) return hr_fail_memory(err);
    /* SQLite's own words hide the cause: it calls a file that it cannot read malformed. */
    if (result == SQLITE_CANTOPEN || result == SQLITE_IOERR) cause = sqlite3_system_errno(index->database);
    if (result == SQLITE_CORRUPT)
        sqlite3_file_control(index->database, NULL, SQLITE_FCNTL_LAST_ERRNO, &cause);
    errno = cause;
    if (cause != 0) return hr_fail_errno(err, "%s: cannot write", index->path);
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

/* OR FAIL spares SQLite the journal that it would keep to undo half a batch. */
static char *insert_sql(const hr_record_header *header, size_t rows) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO INDEXES VALUES");
    for (size_t row = 0; row < rows; row++) {
        sqlite3_str_appendall(sql, row == 0 ? "(?" : ",(?");
        for (size_t i = 1; i < HR_INDEX_PLACE_COLUMNS; i++) sqlite3_str_appendall(sql, ",?");
        for (size_t i = 0; i < header->index_field_count; i++) sqlite3_str_appendall(sql, ",0,?");
        sqlite3_str_appendall(sql, ")");
    }
    return sqlite3_str_finish(sql);
}

static hr_status prepare_insert(hr_index_writer *index, size_t rows, sqlite3_stmt **out, hr_error *err) {
    char *sql = insert_sql(index->header, rows);
    if (!sql) return hr_fail_memory(err);
    int result = sqlite3_prepare_v2(index->database, sql, -1, out, NULL);
    sqlite3_free(sql);
    return result == SQLITE_OK ? HR_OK : fail_to_write(index, err);
}

/* When opening for writing fails, SQLite settles for reading, and forgets why. */
static int open_to_write(const char *path, sqlite3 **database) {
    int result = hr_index_open(path, SQLITE_OPEN_READWRITE, database);
    if (result != SQLITE_OK || sqlite3_db_readonly(*database, "main") != 1) return result;
    sqlite3_close(*database);
    return hr_index_open(path, SQLITE_OPEN_READWRITE, database);
}

hr_status hr_index_start(hr_index_writer *index, const hr_record_header *header, const char *path,
                         const char *hidden_path, hr_error *err) {
    size_t rows_that_fit = MOST_BATCH_PARAMETERS / (HR_INDEX_PLACE_COLUMNS + header->index_field_count);
    *index = (hr_index_writer){
        .header = header, .path = path, .batch_rows = HR_CLAMP(rows_that_fit, 1, MOST_BATCH_ROWS)};
    char *setup = setup_sql(header);
    int result = setup ? SQLITE_OK : SQLITE_NOMEM;
    if (result == SQLITE_OK) result = open_to_write(hidden_path, &index->database);
    if (result == SQLITE_OK) result = sqlite3_exec(index->database, setup, NULL, NULL, NULL);
    sqlite3_free(setup);
    if (result != SQLITE_OK) return fail_to_write(index, err);
    HR_TRY(prepare_insert(index, 1, &index->insert_row, err));
    return prepare_insert(index, index->batch_rows, &index->insert_batch, err);
}

static int bind_value(sqlite3_stmt *insert, int parameter, const hr_tensor *value) {
    if (hr_dtype_is_integer(value->dtype))
        return sqlite3_bind_int64(insert, parameter, hr_tensor_integer(value, 0));
    if (hr_dtype_is_float(value->dtype))
        return sqlite3_bind_double(insert, parameter, hr_tensor_number(value, 0));
    const hr_span *text = value->data;
    return sqlite3_bind_text(insert, parameter, (const char *)text->data, (int)text->size, SQLITE_STATIC);
}

static hr_status run_insert(hr_index_writer *index, sqlite3_stmt *insert, const hr_index_row *rows,
                            size_t count, hr_error *err) {
    int parameter = 1;
    for (const hr_index_row *row = rows; row < rows + count; row++) {
        for (size_t i = 0; i < HR_INDEX_PLACE_COLUMNS; i++)
            sqlite3_bind_int64(insert, parameter++, row->place.values[i]);
        for (size_t i = 0; i < index->header->index_field_count; i++)
            if (bind_value(insert, parameter++, &row->values[i]) != SQLITE_OK)
                return fail_to_write(index, err);
    }
    if (sqlite3_step(insert) != SQLITE_DONE) return fail_to_write(index, err);
    sqlite3_reset(insert);
    return HR_OK;
}

static size_t pending_rows(const hr_index_writer *index) {
    return index->pending.size / sizeof(hr_index_row);
}

static hr_status insert_pending(hr_index_writer *index, hr_error *err) {
    const hr_index_row *rows = (const hr_index_row *)index->pending.data;
    size_t count = pending_rows(index);
    if (count == index->batch_rows) {
        HR_TRY(run_insert(index, index->insert_batch, rows, count, err));
    } else {
        for (size_t i = 0; i < count; i++) HR_TRY(run_insert(index, index->insert_row, &rows[i], 1, err));
    }
    index->pending.size = 0;
    hr_arena_reset(&index->scratch);
    return HR_OK;
}

hr_status hr_index_add(hr_index_writer *index, const hr_index_place *place, hr_span raw, hr_error *err) {
    bool can_wait = raw.size <= LARGEST_BATCHED_RECORD;
    if (can_wait) raw.data = hr_arena_copy(&index->scratch, raw.data, raw.size); /* strings point into it */
    hr_index_row *row = hr_buffer_extend(&index->pending, sizeof *row);
    if (!raw.data || !row) return hr_fail_memory(err);
    row->place = *place;
    HR_TRY(hr_index_values(index->header, raw, &index->scratch, &row->values, err));
    return can_wait && pending_rows(index) < index->batch_rows ? HR_OK : insert_pending(index, err);
}

hr_status hr_index_finish(hr_index_writer *index, hr_error *err) {
    HR_TRY(insert_pending(index, err));
    if (sqlite3_exec(index->database, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail_to_write(index, err);
    hr_index_release(index);
    return HR_OK;
}

void hr_index_release(hr_index_writer *index) {
    sqlite3_finalize(index->insert_row);
    sqlite3_finalize(index->insert_batch);
    sqlite3_close(index->database);
    hr_buffer_free(&index->pending);
    hr_arena_free(&index->scratch);
    *index = (hr_index_writer){0};
}
