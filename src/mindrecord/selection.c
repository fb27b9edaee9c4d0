#include "mindrecord/selection.h"

#include "core/path.h"
#include "core/tensor.h"
#include "mindrecord/index.h"
#include "mindrecord/names.h"
#include "mindrecord/open_set.h"
#include "mindrecord/utf8.h"

#include <stdlib.h>
#include <string.h>

enum { SPOT_CHECKS = 8 }; /* in each shard, besides its last row and the chosen ones */

/* A number has no text, and a text the number 0. */
typedef struct {
    int64_t number;
    hr_span text;
} field_value;

typedef struct {
    hr_record_reader *reader;
    size_t column;
    bool is_text;
    hr_status outage; /* of an object store, which is no fault of a row */
    hr_error *err;
    field_value *sought; /* sorted */
    size_t sought_count;
    bool *wanted;
    hr_tensor *values;
    hr_buffer *rows;
    hr_arena arena, scratch;
} selection;

static int compare_values(const void *first, const void *second) {
    const field_value *a = first, *b = second;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    if (a->text.size != b->text.size) return a->text.size < b->text.size ? -1 : 1;
    return a->text.size ? memcmp(a->text.data, b->text.data, a->text.size) : 0;
}

static bool is_sought(const selection *job, const field_value *value) {
    return bsearch(value, job->sought, job->sought_count, sizeof *value, compare_values) != NULL;
}

static bool read_from_pages(selection *job, uint64_t row, field_value *out) {
    hr_arena_reset(&job->scratch);
    if (job->outage != HR_OK) return false;
    hr_status status = hr_record_read(job->reader, row, job->wanted, &job->scratch, job->values, job->err);
    if (status == HR_ERR_STORE || status == HR_ERR_CANCELLED) job->outage = status;
    if (status != HR_OK) return false;
    const hr_tensor *value = &job->values[job->column];
    *out = job->is_text ? (field_value){.text = *(const hr_span *)value->data}
                        : (field_value){.number = hr_tensor_integer(value, 0)};
    return true;
}

static void select_from_pages(selection *job, const hr_record_shard *shard) {
    for (uint64_t row = shard->first_row; row < shard->first_row + shard->rows; row++) {
        field_value value;
        if (!read_from_pages(job, row, &value) || is_sought(job, &value))
            hr_buffer_append(job->rows, &row, sizeof row);
    }
}

static field_value indexed_value(const selection *job, sqlite3_stmt *query) {
    if (!job->is_text) return (field_value){.number = sqlite3_column_int64(query, 1)};
    const uint8_t *text = sqlite3_column_text(query, 1);
    return (field_value){.text = {text, (size_t)sqlite3_column_bytes(query, 1)}};
}

/* False if the index turns out not to be that of these pages. */
static bool follow_index(selection *job, const hr_record_shard *shard, sqlite3_stmt *query) {
    uint64_t gap = shard->rows / SPOT_CHECKS + 1;
    for (uint64_t i = 0; i < shard->rows; i++) {
        if (sqlite3_step(query) != SQLITE_ROW || (uint64_t)sqlite3_column_int64(query, 0) != i) return false;
        uint64_t row = shard->first_row + i;
        field_value indexed = indexed_value(job, query), stored;
        bool is_chosen = is_sought(job, &indexed);
        if (!is_chosen && i % gap != 0 && i + 1 != shard->rows) continue;
        if (read_from_pages(job, row, &stored) && compare_values(&indexed, &stored) != 0) {
            /* The index has only a stand-in for text that is missing or not UTF-8. */
            if (hr_utf8_is_clean(stored.text)) return false;
            is_chosen = is_sought(job, &stored);
        }
        if (is_chosen) hr_buffer_append(job->rows, &row, sizeof row);
    }
    return sqlite3_step(query) == SQLITE_DONE;
}

/* NULL, or why the index could not be used. */
static const char *select_from_index(selection *job, const hr_record_shard *shard) {
    const hr_record_mapping *mapping = job->reader->mapping;
    const char *path = hr_index_path(&job->arena, shard->path);
    const char *sql = hr_arena_printf(&job->arena, "SELECT ROW_ID, [%s_0] FROM INDEXES ORDER BY ROW_ID",
                                      mapping->fields[mapping->field_of_column[job->column]].name);
    if (!path || !sql || hr_path_kind_of(path) != HR_PATH_FILE) return "is missing";
    sqlite3 *database;
    sqlite3_stmt *query = NULL;
    const char *problem = NULL;
    hr_file *remote = job->reader->shards[shard - job->reader->summaries].remote_index;
    if (hr_index_open_to_read(path, remote, &database) != SQLITE_OK ||
        sqlite3_prepare_v2(database, sql, -1, &query, NULL) != SQLITE_OK)
        problem = "does not give that field";
    else if (!follow_index(job, shard, query))
        problem = "disagrees with the pages";
    sqlite3_finalize(query);
    sqlite3_close(database);
    return problem;
}

static hr_status prepare(selection *job, const hr_record_query *query, hr_error *err) {
    const hr_schema *schema = hr_record_schema(job->reader);
    HR_TRY(hr_schema_require(schema, query->column, &job->column, err));
    const hr_column *column = &schema->columns[job->column];
    job->is_text = column->dtype == HR_STRING;
    if (column->shape.rank != 0 || column->dtype == HR_BYTES || hr_dtype_is_float(column->dtype))
        return hr_fail(err, HR_ERR_INVALID,
                       "column \"%s\" is %s %s; only an integer, bool or string scalar can select rows",
                       column->name, hr_dtype_name(column->dtype), hr_shape_format(&column->shape).text);
    job->sought_count = job->is_text ? query->texts.count : query->values.count;
    if (job->sought_count == 0 || job->sought_count != query->texts.count + query->values.count)
        return hr_fail(err, HR_ERR_INVALID, "column \"%s\" is %s, so give what to keep as \"%s\"",
                       column->name, hr_dtype_name(column->dtype), job->is_text ? "texts" : "values");

    job->sought = hr_arena_array(&job->arena, job->sought_count, sizeof *job->sought);
    job->wanted = hr_arena_array(&job->arena, schema->column_count, sizeof *job->wanted);
    job->values = hr_arena_array(&job->arena, schema->column_count, sizeof *job->values);
    if (!job->sought || !job->wanted || !job->values) return hr_fail_memory(err);
    job->wanted[job->column] = true;
    for (size_t i = 0; i < query->values.count; i++) job->sought[i].number = query->values.values[i];
    for (size_t i = 0; i < query->texts.count; i++)
        job->sought[i].text =
            (hr_span){(const uint8_t *)query->texts.values[i], strlen(query->texts.values[i])};
    qsort(job->sought, job->sought_count, sizeof *job->sought, compare_values);
    return HR_OK;
}

hr_status hr_record_select(hr_record_reader *reader, const hr_record_query *query,
                           const hr_observer *observer, hr_buffer *rows, hr_error *err) {
    selection job = {.reader = reader, .rows = rows, .err = err};
    hr_status status = prepare(&job, query, err);
    bool has_told = false;
    for (size_t i = 0; i < reader->shard_count && status == HR_OK && job.outage == HR_OK; i++) {
        const hr_record_shard *shard = &reader->summaries[i];
        size_t size_before = rows->size;
        const char *problem = select_from_index(&job, shard);
        if (!problem) continue;
        if (!has_told)
            hr_notice(observer, "%s: the index %s, so \"%s\" is read from every row", shard->path, problem,
                      query->column);
        has_told = true;
        rows->size = size_before;
        select_from_pages(&job, shard);
    }
    if (status == HR_OK) status = job.outage;
    hr_arena_free(&job.arena);
    hr_arena_free(&job.scratch);
    return status == HR_OK && rows->failed ? hr_fail_memory(err) : status;
}
