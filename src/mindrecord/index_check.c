#include "core/path.h"
#include "mindrecord/index.h"
#include "mindrecord/names.h"
#include "mindrecord/open_set.h"
#include "mindrecord/scan.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const hr_open_shard *shard;
    const char *path; /* of the index */
    sqlite3 *database;
    sqlite3_stmt *query;
    uint64_t row;
    hr_arena scratch;
} index_check;

static hr_status fail_to_read(const index_check *check, hr_error *err) {
    return hr_fail(err, HR_ERR_CORRUPT, "%s: not a MindRecord index: %s", check->path,
                   sqlite3_errmsg(check->database));
}

static hr_status start_query(index_check *check, const char *sql, hr_error *err) {
    sqlite3_finalize(check->query);
    check->query = NULL;
    if (!sql) return hr_fail_memory(err);
    int result = sqlite3_prepare_v2(check->database, sql, -1, &check->query, NULL);
    return result == SQLITE_OK ? HR_OK : fail_to_read(check, err);
}

static hr_status step(index_check *check, bool *has_row, hr_error *err) {
    int result = sqlite3_step(check->query);
    *has_row = result == SQLITE_ROW;
    return *has_row || result == SQLITE_DONE ? HR_OK : fail_to_read(check, err);
}

static hr_status check_name(index_check *check, const hr_observer *observer, hr_error *err) {
    bool has_row;
    HR_TRY(start_query(check, "SELECT NAME FROM SHARD_NAME", err));
    HR_TRY(step(check, &has_row, err));
    const char *name = has_row ? (const char *)sqlite3_column_text(check->query, 0) : NULL;
    if (!name || strcmp(name, hr_path_name(hr_file_path(check->shard->file))) != 0)
        hr_notice(observer, "%s: the index is for a file named \"%s\", so MindSpore will not open this shard",
                  check->path, name ? name : "");
    return HR_OK;
}

/* The first releases left the quotes of JSON around indexed strings. */
static bool is_quoted_form(const char *indexed, hr_span text) {
    json_t *json = json_loads(indexed, JSON_DECODE_ANY, NULL);
    bool same = json_is_string(json) && json_string_length(json) == text.size &&
                memcmp(json_string_value(json), text.data, text.size) == 0;
    json_decref(json);
    return same;
}

static bool text_agrees(const char *indexed, hr_span text) {
    size_t length = strnlen((const char *)text.data, text.size); /* MindSpore cuts a string at a NUL */
    if (strlen(indexed) == length && memcmp(indexed, text.data, length) == 0) return true;
    return is_quoted_form(indexed, text);
}

static bool value_agrees(sqlite3_stmt *query, int column, const hr_tensor *value) {
    int type = sqlite3_column_type(query, column);
    if (hr_dtype_is_integer(value->dtype))
        return type == SQLITE_INTEGER && sqlite3_column_int64(query, column) == hr_tensor_integer(value, 0);
    if (value->dtype == HR_STRING) {
        const char *indexed = (const char *)sqlite3_column_text(query, column);
        return indexed && text_agrees(indexed, *(const hr_span *)value->data);
    }
    /* MindSpore indexes a float by way of text, and before it is rounded to the field's type. */
    double number = hr_tensor_number(value, 0), indexed = sqlite3_column_double(query, column);
    if (value->dtype == HR_F32 && (float)indexed == (float)number) return true;
    double tolerance = value->dtype == HR_F32 ? 1e-6 : 1e-14;
    return indexed == number || fabs(indexed - number) <= tolerance * fabs(number);
}

static hr_status check_row(index_check *check, const hr_index_place *place, hr_span raw, hr_error *err) {
    bool has_row;
    HR_TRY(step(check, &has_row, err));
    if (!has_row) return hr_fail(err, HR_ERR_CORRUPT, "the index ends before this row");
    for (int i = 0; i < HR_INDEX_PLACE_COLUMNS; i++) {
        int64_t indexed = sqlite3_column_int64(check->query, i);
        if (indexed != place->values[i])
            return hr_fail(err, HR_ERR_CORRUPT,
                           "%s is %" PRId64 " in the index, but %" PRId64 " in the pages",
                           hr_index_place_names[i], indexed, place->values[i]);
    }
    const hr_record_header *header = &check->shard->header;
    hr_tensor *values;
    HR_TRY(hr_index_values(header, raw, &check->scratch, &values, err));
    for (size_t i = 0; i < header->index_field_count; i++)
        if (!value_agrees(check->query, HR_INDEX_PLACE_COLUMNS + (int)i, &values[i]))
            return hr_fail(err, HR_ERR_CORRUPT, "field \"%s\" differs between the index and the pages",
                           header->mapping->fields[header->index_fields[i]].name);
    return HR_OK;
}

static hr_status check_next_row(void *context, const hr_index_place *place, hr_span raw, hr_error *err) {
    index_check *check = context;
    hr_arena_reset(&check->scratch);
    hr_status status = check_row(check, place, raw, err);
    if (status != HR_OK) hr_error_prefix(err, "%s: row %" PRIu64, check->path, check->row);
    check->row++;
    return status;
}

static char *rows_sql(const hr_record_header *header) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    for (size_t i = 0; i < HR_INDEX_PLACE_COLUMNS; i++)
        sqlite3_str_appendf(sql, "%s %s", i == 0 ? "SELECT" : ",", hr_index_place_names[i]);
    for (size_t i = 0; i < header->index_field_count; i++)
        sqlite3_str_appendf(sql, ", [%s_0]", header->mapping->fields[header->index_fields[i]].name);
    sqlite3_str_appendall(sql, " FROM INDEXES ORDER BY ROW_ID");
    return sqlite3_str_finish(sql);
}

static hr_status check_database(index_check *check, const hr_observer *observer, hr_error *err) {
    if (hr_index_open_to_read(check->path, check->shard->remote_index, &check->database) != SQLITE_OK)
        return fail_to_read(check, err);
    HR_TRY(check_name(check, observer, err));

    char *sql = rows_sql(&check->shard->header);
    hr_status status = start_query(check, sql, err);
    sqlite3_free(sql);
    if (status != HR_OK) return status;
    HR_TRY(hr_scan_places(check->shard->file, &check->shard->header, check_next_row, check, err));

    bool has_row;
    HR_TRY(step(check, &has_row, err));
    if (has_row)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the index has more rows than the pages", check->path);
    return HR_OK;
}

hr_status hr_record_check_index(hr_record_reader *reader, size_t shard, const hr_observer *observer,
                                hr_error *err) {
    assert(shard < reader->shard_count);
    hr_arena arena = {0};
    index_check check = {&reader->shards[shard],
                         .path = hr_index_path(&arena, reader->summaries[shard].path)};
    if (!check.path) return hr_fail_memory(err);

    hr_status status = HR_OK;
    if (hr_path_kind_of(check.path) == HR_PATH_FILE)
        status = check_database(&check, observer, err);
    else
        hr_notice(observer, "%s: the index is missing, so MindSpore will not open this shard", check.path);
    sqlite3_finalize(check.query);
    sqlite3_close(check.database);
    hr_arena_free(&check.scratch);
    hr_arena_free(&arena);
    return status;
}
