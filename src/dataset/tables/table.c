/* The files that a table's rows name, and its labels. */
#include "dataset/tables/table.h"

#include "core/path.h"
#include "dataset/file_stamp.h"
#include "dataset/tables/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct hr_class_entry {
    hr_span name;
    int32_t label;
};

static int compare_classes(const void *left, const void *right) {
    return hr_span_compare(((const hr_class_entry *)left)->name, ((const hr_class_entry *)right)->name);
}

static hr_status label_of(const hr_table_source *table, const hr_tensor *value, int32_t *out, hr_error *err) {
    size_t class_count = table->records.base.schema.class_count;
    if (value->dtype != HR_STRING) {
        double number = hr_tensor_number(value, 0);
        if (isnan(number)) return hr_fail(err, HR_ERR_TYPE, "the label is missing");
        bool fits = class_count ? number >= 0 && number < (double)class_count : fabs(number) <= INT32_MAX;
        if (!fits || number != floor(number))
            return hr_fail(
                err, HR_ERR_TYPE,
                "the label %.17g is not the number of a class; to number such values, make the column "
                "a string in \"types\"",
                number);
        *out = (int32_t)number;
        return HR_OK;
    }
    hr_class_entry wanted = {.name = *(const hr_span *)value->data};
    if (hr_string_is_missing(wanted.name)) return hr_fail(err, HR_ERR_TYPE, "the label is missing");
    const hr_class_entry *found =
        bsearch(&wanted, table->classes, class_count, sizeof wanted, compare_classes);
    if (!found)
        return hr_fail(err, HR_ERR_TYPE, "the label \"%s\" is not among the \"classes\"",
                       hr_cell_quote(wanted.name).text);
    *out = found->label;
    return HR_OK;
}

static hr_status path_of(const hr_table_source *table, uint64_t row, const hr_tensor *value, hr_arena *arena,
                         const char **out, hr_error *err) {
    hr_span text = *(const hr_span *)value->data;
    if (text.size == 0 || memchr(text.data, 0, text.size))
        return hr_fail(err, HR_ERR_TYPE, "the path is missing");
    const char *suffix = table->params->file_suffix;
    const char *root = table->roots[hr_sequential_file_of(&table->records, row)];
    char *name =
        hr_arena_printf(arena, "%.*s%s", (int)text.size, (const char *)text.data, suffix ? suffix : "");
    *out = name ? hr_path_join(arena, root, name) : NULL;
    if (*out && strchr(name, '\\') && hr_path_kind_of(*out) == HR_PATH_MISSING) { /* written on Windows */
        for (char *slash = name; (slash = strchr(slash, '\\'));) *slash = '/';
        *out = hr_path_join(arena, root, name);
    }
    return *out ? HR_OK : hr_fail_memory(err);
}

static hr_status add_values(const hr_table_source *table, const hr_row_request *request, hr_tensor *values,
                            hr_error *err) {
    if (table->label_at >= 0 && request->wanted[table->label_at]) {
        int32_t *label = hr_arena_alloc(request->arena, sizeof *label);
        if (!label) return hr_fail_memory(err);
        HR_TRY(label_of(table, &values[table->class_at], label, err));
        values[table->label_at] = (hr_tensor){.dtype = HR_I32, .data = label};
    }
    if (table->bytes_at < 0 || !request->wanted[table->bytes_at]) return HR_OK;
    const char *path;
    hr_span bytes;
    HR_TRY(path_of(table, request->row, &values[table->path_at], request->arena, &path, err));
    HR_TRY(hr_read_file_within(path, HR_LIMIT_ROW_BYTES, request->arena, &bytes, err));
    return hr_tensor_of_span(&values[table->bytes_at], HR_BYTES, bytes.data, bytes.size, request->arena, err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const hr_table_source *table = (hr_table_source *)base;
    bool *wanted = hr_arena_copy(request->arena, request->wanted, base->schema.column_count * sizeof *wanted);
    if (!wanted) return hr_fail_memory(err);
    if (table->bytes_at >= 0) wanted[table->path_at] |= wanted[table->bytes_at];
    if (table->label_at >= 0) wanted[table->class_at] |= wanted[table->label_at];
    hr_row_request plain = *request;
    plain.wanted = wanted;
    HR_TRY(table->plain_methods->read(base, &plain, values, err));
    if (request->ended && *request->ended) return HR_OK;
    hr_status status = add_values(table, request, values, err);
    if (status != HR_OK) base->methods->name_row(base, request->row, err);
    return status;
}

/* One column of the rows in turn. */
typedef struct {
    size_t column;
    uint64_t next_row;
    const hr_tensor *value; /* NULL at the end */
    hr_arena arena;
} column_pass;

/* Passes over bad rows, which whoever reads them will report. */
static hr_status next_value(hr_table_source *table, column_pass *pass, hr_error *err) {
    hr_source *base = &table->records.base;
    for (pass->value = NULL; !pass->value && pass->next_row < base->rows; pass->next_row++) {
        hr_arena_reset(&pass->arena);
        bool *wanted = hr_arena_array(&pass->arena, base->schema.column_count, sizeof *wanted), ended = false;
        hr_tensor *values = hr_arena_alloc(&pass->arena, base->schema.column_count * sizeof *values);
        if (!wanted || !values) return hr_fail_memory(err);
        wanted[pass->column] = true;
        hr_row_request request = {pass->next_row, wanted, &pass->arena, &ended};
        hr_status status = table->plain_methods->read(base, &request, values, err);
        if (status == HR_ERR_CORRUPT || status == HR_ERR_TYPE || status == HR_ERR_UNSUPPORTED) continue;
        if (status != HR_OK || ended) return status;
        pass->value = &values[pass->column];
    }
    return HR_OK;
}

/* A number that is a bad row, and not infinity. float32 1: one beyond float32. float32 2 and float64 1: one
 * beyond float64. */
unsigned hr_table_revision(const hr_column *column) {
    if (column->dtype == HR_F32) return 2;
    return column->dtype == HR_F64 ? 1 : 0;
}

static hr_status stamp_named_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    hr_table_source *table = (hr_table_source *)base;
    column_pass pass = {.column = (size_t)table->path_at};
    hr_status status = table->plain_methods->stamp(base, stamp, err);
    while (status == HR_OK && (status = next_value(table, &pass, err)) == HR_OK && pass.value) {
        const char *path;
        struct stat info;
        bool exists = path_of(table, pass.next_row - 1, pass.value, &pass.arena, &path, NULL) == HR_OK &&
                      stat(path, &info) == 0;
        if (!exists) info = (struct stat){0};
        hr_stamp_version(stamp, &info);
        hr_digest_add_number(stamp, info.st_ino); /* "file_root" is in no other part of a cache's key */
    }
    hr_arena_free(&pass.arena);
    return status;
}

static hr_status collect_classes(hr_table_source *table, column_pass *pass, json_t *seen, hr_error *err) {
    for (;;) {
        HR_TRY(next_value(table, pass, err));
        if (!pass->value) break;
        hr_span name = *(const hr_span *)pass->value->data;
        if (memchr(name.data, 0, name.size)) continue;
        if (json_object_setn_new_nocheck(seen, (const char *)name.data, name.size, json_null()) != 0)
            return hr_fail_memory(err);
    }
    hr_source *base = &table->records.base;
    const char **names = hr_arena_array(&base->arena, json_object_size(seen), sizeof *names);
    if (!names) return hr_fail_memory(err);
    size_t count = 0;
    for (void *entry = json_object_iter(seen); entry; entry = json_object_iter_next(seen, entry))
        if (!(names[count++] = hr_arena_text(&base->arena, json_object_iter_key(entry))))
            return hr_fail_memory(err);
    qsort(names, count, sizeof *names, hr_compare_texts);
    base->schema.classes = names;
    base->schema.class_count = count;
    return HR_OK;
}

/* Such classes may be names, as of speed limits, or an attempt to renumber the labels. */
static void tell_if_classes_are_other_numbers(const hr_table_source *table) {
    hr_text_list classes = table->params->classes;
    size_t misplaced = classes.count;
    for (size_t i = classes.count; i-- > 0;) {
        double number;
        hr_tensor cell = {.dtype = HR_F64, .data = &number};
        if (hr_cell_store(hr_span_of_text(classes.values[i]), (hr_number_style){0}, &cell, 0, NULL) != HR_OK)
            return;
        if (number != (double)i) misplaced = i;
    }
    if (misplaced == classes.count) return;
    hr_notice(&table->records.base.observer,
              "%s: column \"%s\" holds numbers, which stay as they are, so label %zu is the class \"%s\"; to "
              "number them by \"classes\", make the column a string in \"types\"",
              hr_file_path(table->records.files[0].file), table->params->label_column, misplaced,
              classes.values[misplaced]);
}

static hr_status number_classes(hr_table_source *table, hr_error *err) {
    hr_schema *schema = &table->records.base.schema;
    schema->classes = table->params->classes.values;
    schema->class_count = table->params->classes.count;
    if (schema->columns[table->class_at].dtype != HR_STRING) {
        tell_if_classes_are_other_numbers(table);
        return HR_OK;
    }
    if (!schema->classes) {
        column_pass pass = {.column = (size_t)table->class_at};
        json_t *seen = json_object();
        hr_status status = seen ? collect_classes(table, &pass, seen, err) : hr_fail_memory(err);
        json_decref(seen);
        hr_arena_free(&pass.arena);
        if (status != HR_OK) return status;
    }
    hr_class_entry *entries =
        hr_arena_array(&table->records.base.arena, schema->class_count, sizeof *entries);
    if (!entries) return hr_fail_memory(err);
    for (size_t i = 0; i < schema->class_count; i++)
        entries[i] = (hr_class_entry){hr_span_of_text(schema->classes[i]), (int32_t)i};
    qsort(entries, schema->class_count, sizeof *entries, compare_classes);
    table->classes = entries;
    for (size_t i = 1; i < schema->class_count; i++)
        if (compare_classes(&entries[i - 1], &entries[i]) == 0)
            return hr_fail(err, HR_ERR_INVALID, "\"classes\" has \"%s\" twice",
                           schema->classes[entries[i].label]);
    return HR_OK;
}

static hr_status find_scalar_column(const hr_schema *schema, const char *name, int *out, hr_error *err) {
    size_t position;
    HR_TRY(hr_schema_require(schema, name, &position, err));
    *out = (int)position;
    if (schema->columns[position].shape.rank == 0) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "column \"%s\" holds lists, so it cannot give one file or label",
                   name);
}

static hr_status add_label(hr_table_source *table, hr_column *columns, hr_error *err) {
    hr_schema *schema = &table->records.base.schema;
    HR_TRY(find_scalar_column(schema, table->params->label_column, &table->class_at, err));
    HR_TRY(number_classes(table, err));
    bool replaces = strcmp(table->params->label_column, "label") == 0;
    table->label_at = replaces ? table->class_at : (int)schema->column_count++;
    columns[table->label_at] = (hr_column){"label", HR_I32, {0}};
    return HR_OK;
}

static hr_status choose_file_name(hr_table_source *table, const char **out, hr_error *err) {
    static const char *const sounds[] = {".wav", ".flac", ".mp3", ".ogg", ".opus", ".aif", ".aiff", ".au"};
    column_pass pass = {.column = (size_t)table->path_at};
    const char *path = NULL;
    hr_status status = HR_OK;
    while (!path && (status = next_value(table, &pass, err)) == HR_OK && pass.value)
        if (path_of(table, pass.next_row - 1, pass.value, &pass.arena, &path, NULL) != HR_OK) path = NULL;
    *out = "image";
    for (size_t i = 0; path && i < HR_COUNTOF(sounds); i++)
        if (hr_path_has_suffix(path, sounds[i])) *out = "audio";
    hr_arena_free(&pass.arena);
    return status;
}

static hr_status add_files(hr_table_source *table, hr_column *columns, hr_error *err) {
    const hr_table_params *params = table->params;
    hr_source *base = &table->records.base;
    HR_TRY(find_scalar_column(&base->schema, params->file_column, &table->path_at, err));
    table->roots = hr_arena_array(&base->arena, table->records.file_count, sizeof *table->roots);
    if (!table->roots) return hr_fail_memory(err);
    for (size_t i = 0; i < table->records.file_count; i++) {
        const char *path = hr_file_path(table->records.files[i].file);
        table->roots[i] = params->file_root ? params->file_root : hr_path_folder(&base->arena, path);
        if (!table->roots[i]) return hr_fail_memory(err);
    }
    const char *name = params->file_as;
    if (!name) HR_TRY(choose_file_name(table, &name, err));
    if (strcmp(name, params->file_column) == 0) columns[table->path_at].name = "file_name";
    if (strcmp(name, "image") == 0) base->schema.picture_column = name;
    table->bytes_at = (int)base->schema.column_count++;
    columns[table->bytes_at] = (hr_column){name, HR_BYTES, {0}};
    table->methods.stamp = stamp_named_files;
    return HR_OK;
}

static hr_status add_columns(hr_table_source *table, hr_error *err) {
    const hr_table_params *params = table->params;
    hr_source *base = &table->records.base;
    HR_TRY(hr_table_check_type_names(params, &base->schema, &table->scratch, err));
    if (!params->file_column && !params->label_column) return HR_OK;
    hr_column *columns = hr_arena_array(&base->arena, base->schema.column_count + 2, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    base->schema.columns = memcpy(columns, base->schema.columns, base->schema.column_count * sizeof *columns);
    table->plain_methods = base->methods;
    table->methods = *base->methods;
    table->methods.read = read_row;
    base->methods = &table->methods;
    table->path_at = table->bytes_at = table->class_at = table->label_at = -1;
    if (params->file_column) HR_TRY(add_files(table, columns, err));
    if (params->label_column) HR_TRY(add_label(table, columns, err));
    return hr_schema_check(&base->schema, err);
}

hr_status hr_table_add_columns(hr_table_source *table, hr_error *err) {
    hr_status status = add_columns(table, err);
    if (status == HR_ERR_INVALID) hr_error_prefix(err, "%s", hr_file_path(table->records.files[0].file));
    hr_arena_free(&table->scratch);
    return status;
}
