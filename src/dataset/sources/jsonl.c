#include "core/bytes.h"
#include "core/path.h"
#include "dataset/tables/json_columns.h"
#include "dataset/tables/lines.h"
#include "dataset/tables/table.h"
#include "mindrecord/utf8.h"

#include <stdlib.h>

enum { BYTES_TO_RECOGNISE = 1 << 18 };

typedef struct {
    hr_span name; /* with a NUL after it */
    hr_json_evidence evidence;
} json_key;

/* Keys in the order of their first appearance. */
typedef struct {
    hr_buffer list;    /* of json_key */
    json_t *positions; /* by name */
} key_set;

/* A file's summary is this, and then for each key the size of its name (8 bytes), the name and its evidence.
 */
typedef struct {
    hr_encoding_votes votes;
    uint64_t rows, objects;
} json_summary;

typedef struct {
    hr_table_source table;
    hr_text_form *forms; /* by file */
    key_set keys;        /* of the file being surveyed, and at last of all */
    json_summary summary;
    hr_buffer members; /* of the row being surveyed */
    hr_json_column *columns;
    size_t column_count;
    int *column_of; /* by key; -1 if it has none */
} jsonl_source;

typedef struct {
    hr_span name;
    hr_json_value value;
} json_member;

static size_t key_count(const key_set *keys) {
    return keys->list.size / sizeof(json_key);
}

static json_key *key_at(const key_set *keys, size_t position) {
    return (json_key *)keys->list.data + position;
}

/* Objects mostly have their keys in one order, which `guess` follows. Returns the count if there is none. */
static size_t find_key(const key_set *keys, hr_span name, size_t guess) {
    if (guess < key_count(keys) &&
        hr_span_equals(key_at(keys, guess)->name, (const char *)name.data, name.size))
        return guess;
    const json_t *position = json_object_getn(keys->positions, (const char *)name.data, name.size);
    return position ? (size_t)json_integer_value(position) : key_count(keys);
}

static hr_status refuse_columns(hr_span last_name, hr_error *err) {
    return hr_fail_limit(
        err, HR_LIMIT_COLUMNS,
        "with \"%s\" there are too many columns; \"types\": [\"KEY:string\"] keeps an object "
        "whole, as JSON text",
        hr_cell_quote(last_name).text);
}

static hr_status find_or_add_key(key_set *keys, hr_span name, size_t *position, hr_error *err) {
    *position = find_key(keys, name, *position);
    if (*position < key_count(keys)) return HR_OK;
    if (hr_is_past_limit(HR_LIMIT_COLUMNS, *position + 1)) return refuse_columns(name, err);
    if (!keys->positions) keys->positions = json_object();
    const char *text = (const char *)name.data;
    if (json_object_setn_new_nocheck(keys->positions, text, name.size, json_integer((json_int_t)*position)) !=
        0)
        return hr_fail_memory(err);
    json_key key = {.name = {calloc(1, name.size + 1), name.size}};
    if (key.name.data) hr_buffer_append(&keys->list, &key, sizeof key);
    if (!key.name.data || keys->list.failed) {
        free((void *)key.name.data);
        return hr_fail_memory(err);
    }
    memcpy((void *)key.name.data, name.data, name.size);
    return HR_OK;
}

static void free_keys(key_set *keys) {
    for (size_t i = 0; i < key_count(keys); i++) free((void *)key_at(keys, i)->name.data);
    hr_buffer_free(&keys->list);
    json_decref(keys->positions);
    keys->positions = NULL;
}

static hr_status prepare(hr_sequential *source, size_t file, hr_input *input, hr_error *err) {
    jsonl_source *jsonl = (jsonl_source *)source;
    hr_text_sample sample;
    return hr_text_form_detect(input, jsonl->table.params->encoding, &jsonl->forms[file], &sample, err);
}

static hr_status find(hr_sequential *source, size_t file, hr_input *input, bool *found, hr_error *err) {
    return hr_find_text_record(&((jsonl_source *)source)->forms[file], hr_measure_line, " \t", input, found,
                               err);
}

/* What the visitor of one row works with. */
typedef struct {
    jsonl_source *jsonl;
    const hr_row_request *request;
    hr_tensor *values;
    bool *is_set; /* by column */
    size_t next_key;
    bool has_unknown_key, is_too_wide;
} row_visit;

static bool keeps_whole(void *context, hr_span name) {
    hr_dtype type;
    return hr_table_given_type(&((row_visit *)context)->jsonl->table, name, false, &type);
}

static hr_status note_member(void *context, hr_span name, const hr_json_value *value, hr_error *err) {
    row_visit *row = context;
    hr_buffer *members = &row->jsonl->members;
    row->is_too_wide = hr_is_past_limit(HR_LIMIT_COLUMNS, members->size / sizeof(json_member) + 1);
    if (row->is_too_wide) return refuse_columns(name, err);
    hr_buffer_append(members, &(json_member){name, *value}, sizeof(json_member));
    return members->failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status visit(row_visit *row, hr_sequential_record record, const hr_json_visitor *visitor,
                       hr_arena *arena, hr_error *err) {
    hr_span line;
    HR_TRY(hr_decode_record(&row->jsonl->forms[record.file], record.bytes, arena, &line, err));
    return hr_json_visit(line, visitor, arena, err);
}

static hr_status survey(hr_sequential *source, hr_sequential_record record, hr_error *err) {
    jsonl_source *jsonl = (jsonl_source *)source;
    uint64_t number = jsonl->summary.rows++;
    hr_encoding_vote(&jsonl->summary.votes, record.bytes);
    hr_arena_reset(&jsonl->table.scratch);
    jsonl->members.size = 0;
    row_visit row = {.jsonl = jsonl};
    hr_json_visitor visitor = {keeps_whole, note_member, &row};
    hr_status status = visit(&row, record, &visitor, &jsonl->table.scratch, err);
    bool is_bad_row = status == HR_ERR_CORRUPT || (status == HR_ERR_UNSUPPORTED && !row.is_too_wide);
    if (status != HR_OK) return is_bad_row ? HR_OK : status; /* it has no say */
    jsonl->summary.objects++;
    const json_member *members = (const json_member *)jsonl->members.data;
    for (size_t i = 0, key = 0; i < jsonl->members.size / sizeof *members; i++, key++) {
        HR_TRY(find_or_add_key(&jsonl->keys, members[i].name, &key, err));
        if (members[i].value.is_empty_object) continue;
        hr_json_evidence *evidence = &key_at(&jsonl->keys, key)->evidence;
        uint64_t rows = evidence->rows;
        hr_json_evidence_add(evidence, &members[i].value, number);
        if (evidence->last_row == number + 1) evidence->rows = rows; /* a repeated key */
        evidence->last_row = number + 1;
    }
    return HR_OK;
}

static hr_status summarise(hr_sequential *source, size_t file, hr_buffer *summary, hr_error *err) {
    (void)file, (void)err;
    jsonl_source *jsonl = (jsonl_source *)source;
    hr_buffer_append(summary, &jsonl->summary, sizeof jsonl->summary);
    for (size_t i = 0; i < key_count(&jsonl->keys); i++) {
        const json_key *key = key_at(&jsonl->keys, i);
        hr_buffer_append(summary, &key->name.size, sizeof(uint64_t));
        hr_buffer_append(summary, key->name.data, key->name.size);
        hr_buffer_append(summary, &key->evidence, sizeof key->evidence);
    }
    jsonl->summary = (json_summary){0};
    free_keys(&jsonl->keys);
    return HR_OK;
}

static hr_status read_column(row_visit *row, size_t column, const hr_json_value *value, hr_error *err) {
    const hr_json_column *json = &row->jsonl->columns[column];
    hr_status status = HR_OK;
    if (row->is_set[column])
        status = hr_fail(err, HR_ERR_CORRUPT, "the object has it twice");
    else if (row->request->wanted[column])
        status = hr_json_column_read(json, value, row->jsonl->table.params->missing_text, row->request->arena,
                                     &row->values[column], err);
    row->is_set[column] = true;
    if (status != HR_OK) hr_error_prefix(err, "column \"%s\"", json->column.name);
    return status;
}

static hr_status read_member(void *context, hr_span name, const hr_json_value *value, hr_error *err) {
    row_visit *row = context;
    size_t key = find_key(&row->jsonl->keys, name, row->next_key);
    row->next_key = key + 1;
    if (value->is_empty_object) return HR_OK;
    row->has_unknown_key |= key == key_count(&row->jsonl->keys); /* bad syntax may yet explain it */
    if (row->has_unknown_key || row->jsonl->column_of[key] < 0) return HR_OK;
    return read_column(row, (size_t)row->jsonl->column_of[key], value, err);
}

static hr_status parse(hr_sequential *source, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err) {
    jsonl_source *jsonl = (jsonl_source *)source;
    row_visit row = {.jsonl = jsonl, .request = request, .values = values};
    row.is_set = hr_arena_array(request->arena, jsonl->column_count, sizeof *row.is_set);
    if (!row.is_set) return hr_fail_memory(err);
    HR_TRY(visit(&row, record, &(hr_json_visitor){keeps_whole, read_member, &row}, request->arena, err));
    if (row.has_unknown_key) return hr_fail(err, HR_ERR_CORRUPT, "a key cannot be the name of a column");
    for (size_t i = 0; i < jsonl->column_count; i++)
        if (!row.is_set[i]) HR_TRY(read_column(&row, i, NULL, err));
    return HR_OK;
}

static void close_source(hr_sequential *source) {
    jsonl_source *jsonl = (jsonl_source *)source;
    free_keys(&jsonl->keys);
    hr_buffer_free(&jsonl->members);
    hr_arena_free(&jsonl->table.scratch);
}

static hr_status merge_summary(jsonl_source *jsonl, size_t file, const hr_observer **observer,
                               hr_error *err) {
    const hr_sequential_file *data = &jsonl->table.records.files[file];
    hr_cursor cursor = {.data = data->index.summary.data, .size = data->index.summary.size};
    json_summary summary = {0};
    if (hr_read_bytes(&cursor, sizeof summary)) memcpy(&summary, cursor.data, sizeof summary);
    jsonl->summary.objects += summary.objects;
    if (hr_text_form_settle(&jsonl->forms[file], summary.votes, hr_file_path(data->file), *observer))
        *observer = NULL;
    bool is_windows = jsonl->forms[file].encoding == HR_ENCODING_WINDOWS_1252 &&
                      jsonl->table.params->encoding == HR_ENCODING_AUTO;
    for (size_t key = 0; hr_cursor_left(&cursor); key++) {
        hr_span name = {.size = hr_read_u64le(&cursor)};
        name.data = hr_read_bytes(&cursor, name.size);
        const uint8_t *saved = hr_read_bytes(&cursor, sizeof(hr_json_evidence));
        if (cursor.failed)
            return hr_fail(err, HR_ERR_CORRUPT, "%s: its index is damaged", hr_file_path(data->file));
        hr_json_evidence evidence;
        memcpy(&evidence, saved, sizeof evidence);
        if (!hr_utf8_is_clean(name)) { /* the survey did not know the encoding yet */
            hr_encoding encoding = is_windows ? HR_ENCODING_WINDOWS_1252 : HR_ENCODING_UTF8;
            hr_status status = hr_decode_text(encoding, name, &jsonl->table.scratch, &name, err);
            if (status == HR_ERR_CORRUPT) continue;
            if (status != HR_OK) return status;
        }
        HR_TRY(find_or_add_key(&jsonl->keys, name, &key, err));
        hr_json_evidence_merge(&key_at(&jsonl->keys, key)->evidence, &evidence, file);
    }
    return HR_OK;
}

/* "a" gets no column if it is null in some rows and an object in the others. */
static void leave_out_parents(jsonl_source *jsonl, hr_span name) {
    const key_set *keys = &jsonl->keys;
    for (size_t size = 0; size < name.size && size <= HR_LONGEST_OUTER_NAME; size++) {
        if (name.data[size] != '.') continue;
        size_t parent = find_key(keys, (hr_span){name.data, size}, 0);
        if (parent == key_count(keys)) continue;
        const hr_json_evidence *evidence = &key_at(keys, parent)->evidence;
        if (!evidence->rows && !evidence->has_empty_list) jsonl->column_of[parent] = -1;
    }
}

/* Of the keys that are left, those without a value were {} in every row that had them. */
static void leave_out_empty_objects(jsonl_source *jsonl) {
    size_t count = 0;
    const json_key *first = NULL;
    for (size_t i = 0; i < key_count(&jsonl->keys); i++) {
        const json_key *key = key_at(&jsonl->keys, i);
        if (jsonl->column_of[i] < 0 || key->evidence.has_value) continue;
        jsonl->column_of[i] = -1;
        if (count++ == 0) first = key;
    }
    if (!first) return;
    hr_notice(
        &jsonl->table.records.base.observer,
        "%s: \"%s\"%s always {}, which gives no column; \"types\": [\"KEY:string\"] keeps it, as JSON text",
        hr_file_path(jsonl->table.records.files[0].file), hr_cell_quote(first->name).text,
        count > 1 ? " and other keys are" : " is");
}

/* NULL when memory is short. */
static const char *name_empty_key(jsonl_source *jsonl) {
    const char *name = "unnamed";
    for (int number = 2; name && json_object_get(jsonl->keys.positions, name); number++)
        name = hr_arena_printf(&jsonl->table.records.base.arena, "unnamed_%d", number);
    return name;
}

static hr_status make_columns(jsonl_source *jsonl, hr_error *err) {
    hr_source *base = &jsonl->table.records.base;
    size_t count = key_count(&jsonl->keys);
    hr_column *columns = hr_arena_array(&base->arena, count, sizeof *columns);
    jsonl->columns = hr_arena_array(&base->arena, count, sizeof *jsonl->columns);
    jsonl->column_of = hr_arena_array(&base->arena, count, sizeof *jsonl->column_of);
    if (!columns || !jsonl->columns || !jsonl->column_of) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) leave_out_parents(jsonl, key_at(&jsonl->keys, i)->name);
    leave_out_empty_objects(jsonl);
    for (size_t i = 0; i < count; i++) {
        json_key *key = key_at(&jsonl->keys, i);
        if (jsonl->column_of[i] < 0) continue;
        jsonl->column_of[i] = (int)jsonl->column_count;
        hr_json_column *json = &jsonl->columns[jsonl->column_count];
        json->column.name = key->name.size ? (const char *)key->name.data : name_empty_key(jsonl);
        if (!json->column.name) return hr_fail_memory(err);
        hr_dtype type;
        bool is_given = hr_table_given_type(&jsonl->table, key->name, true, &type);
        hr_json_column_settle(json, &key->evidence, jsonl->summary.objects, is_given ? &type : NULL);
        if (!is_given && !json->is_verbatim)
            hr_evidence_explain(&key->evidence.cells, json->column.name, &jsonl->table.records);
        columns[jsonl->column_count++] = json->column;
    }
    base->schema = (hr_schema){.columns = columns, .column_count = jsonl->column_count};
    return HR_OK;
}

/* The first row tells best why there are no columns. */
static hr_status refuse_columnless(jsonl_source *jsonl, const char *path, hr_error *err) {
    hr_source *base = &jsonl->table.records.base;
    bool ended;
    hr_row_request request = {.arena = &jsonl->table.scratch, .ended = &ended};
    hr_status status = base->methods->read(base, &request, NULL, err);
    if (status == HR_OK)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the file is empty, or its objects are", path);
    if (status == HR_ERR_CORRUPT) hr_error_append(err, "; JSON Lines has one whole object on each line");
    return status;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_sequential_format format = {.name = "jsonl 3",
                                                .is_text = true,
                                                .find = find,
                                                .parse = parse,
                                                .prepare = prepare,
                                                .survey = survey,
                                                .summarise = summarise,
                                                .close = close_source};
    const hr_table_params *params = bound;
    jsonl_source *jsonl = (jsonl_source *)base;
    hr_text_list paths = params->files.path;
    HR_TRY(hr_table_set_params(&jsonl->table, params, err));
    jsonl->forms = hr_arena_array(&base->arena, paths.count, sizeof *jsonl->forms);
    if (!jsonl->forms) return hr_fail_memory(err);
    hr_digest *options = &jsonl->table.records.options;
    hr_digest_add_number(options, (uint64_t)params->encoding);
    hr_digest_add_number(options, hr_limit_value(HR_LIMIT_NESTING)); /* it decides which rows have a say */
    hr_digest_add_text(options, params->file_column ? params->file_column : "");
    for (size_t i = 0; i < params->types.count; i++) hr_digest_add_text(options, params->types.values[i]);
    HR_TRY(hr_sequential_open(&jsonl->table.records, &format, paths, err));
    const hr_observer *observer = &base->observer;
    for (size_t i = 0; i < paths.count; i++) HR_TRY(merge_summary(jsonl, i, &observer, err));
    HR_TRY(make_columns(jsonl, err));
    if (jsonl->column_count == 0) return refuse_columnless(jsonl, paths.values[0], err);
    return hr_table_add_columns(&jsonl->table, err);
}

/* A second object that starts a line just after the first has ended is what no JSON document has. */
static bool holds_several_objects(const char *path) {
    char *start = calloc(1, BYTES_TO_RECOGNISE + 1);
    if (!start) return false;
    hr_peek_decompressed(path, start, BYTES_TO_RECOGNISE);
    const char *first = start + strspn(start, " \t\r\n\xEF\xBB\xBF"), *end = first + strcspn(first, "\r\n");
    bool is_several = *first == '{' && end[-1] == '}' && end[strspn(end, "\r\n")] == '{';
    free(start);
    return is_several;
}

static bool recognise(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_FILE) return false;
    if (hr_path_has_format_suffix(path, ".jsonl") || hr_path_has_format_suffix(path, ".ndjson")) return true;
    return hr_path_has_format_suffix(path, ".json") && holds_several_objects(path);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "Files with one object on each line, plain or compressed with gzip or zstd."},
    HR_TABLE_PARAMS,
};

const hr_source_kind hr_source_jsonl = {
    .descriptor =
        {"jsonl",
         "JSON Lines. Gives a column for each key, and outer.inner for those of nested objects. Lists "
         "become arrays, and what fits no array stays JSON text.",
         HR_PARAMS(hr_table_params, params), .check = hr_table_check_params},
    .size = sizeof(jsonl_source),
    .open = open_source,
    .recognise = recognise,
    .revision = hr_table_revision,
};
