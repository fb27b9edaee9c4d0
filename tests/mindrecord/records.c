#include "records.h"

#include "core/bytes.h"
#include "core/path.h"

#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

test_table table_of(const hr_column *columns, size_t column_count, size_t rows) {
    hr_tensor *values = hr_arena_array(test_arena(), rows * column_count, sizeof *values);
    return (test_table){{.columns = columns, .column_count = column_count}, rows, values};
}

hr_tensor scalar_of(hr_dtype dtype, const void *value) {
    return (hr_tensor){.dtype = dtype, .data = hr_arena_copy(test_arena(), value, hr_dtype_size(dtype))};
}

hr_tensor span_of(hr_dtype dtype, const void *data, size_t size) {
    return scalar_of(dtype, &(hr_span){data, size});
}

test_table labelled_table(size_t rows, size_t size, int first_label) {
    static const hr_column columns[] = {{"label", HR_I32, {0}}, {"data", HR_BYTES, {0}}};
    test_table table = table_of(columns, 2, rows);
    for (size_t row = 0; row < rows; row++) {
        int32_t label = first_label + (int32_t)row;
        table.values[2 * row] = scalar_of(HR_I32, &label);
        table.values[2 * row + 1] = span_of(HR_BYTES, test_random_bytes(size, (uint64_t)label), size);
    }
    return table;
}

test_table uniform_table(size_t rows, size_t size) {
    test_table table = labelled_table(rows, 0, 0);
    const uint8_t *bytes = test_random_bytes(size + rows, 1);
    for (size_t row = 0; row < rows; row++) table.values[2 * row + 1] = span_of(HR_BYTES, bytes + row, size);
    return table;
}

static hr_tensor random_value(const hr_column *column, hr_rng *rng) {
    hr_tensor value = {column->dtype, column->shape, NULL};
    for (int axis = 0; axis < value.shape.rank; axis++)
        if (value.shape.dims[axis] < 0) value.shape.dims[axis] = (int64_t)hr_rng_below(rng, 4);
    value.data = test_random_bytes(hr_tensor_bytes(&value), hr_rng_next(rng));
    for (size_t i = 0; i < hr_shape_count(&value.shape); i++) {
        size_t size = hr_rng_below(rng, 40);
        if (hr_dtype_is_span(value.dtype))
            ((hr_span *)value.data)[i] = (hr_span){test_random_bytes(size, hr_rng_next(rng)), size};
        if (value.dtype == HR_BOOL) ((uint8_t *)value.data)[i] &= 1;
        if (hr_dtype_is_integer(value.dtype)) /* of every width */
            hr_tensor_set_integer(&value, i, hr_tensor_integer(&value, i) >> hr_rng_below(rng, 64) / 2);
    }
    return value;
}

void fill_randomly(test_table *table, hr_rng *rng) {
    size_t columns = table->schema.column_count;
    for (size_t i = 0; i < table->rows * columns; i++)
        table->values[i] = random_value(&table->schema.columns[i % columns], rng);
}

hr_status try_to_write(const char *name, const test_table *table, hr_record_options options, hr_error *err) {
    if (options.rows == 0) options.rows = table->rows;
    if (options.shards == 0) options.shards = 1;
    hr_record_writer *writer;
    hr_status status = hr_record_create(test_path(name), &table->schema, &options, &writer, err);
    for (size_t row = 0; row < table->rows && status == HR_OK; row++)
        status = hr_record_write(writer, &table->values[row * table->schema.column_count], err);
    if (status == HR_OK) status = hr_record_commit(writer, err);
    hr_record_writer_free(writer);
    return status;
}

void write_table(const char *name, const test_table *table, hr_record_options options) {
    hr_error err;
    ASSERT_OK(try_to_write(name, table, options, &err));
}

hr_status try_to_open(const char *name, hr_error *err) {
    hr_record_reader *reader;
    hr_status status = hr_record_open_set(test_path(name), test_observer(), &reader, err);
    hr_record_close(reader);
    return status;
}

hr_record_reader *open_records(const char *name) {
    hr_error err;
    hr_record_reader *reader;
    ASSERT_OK(hr_record_open_set(test_path(name), test_observer(), &reader, &err));
    return reader;
}

static bool same_bytes(hr_span a, hr_span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static bool same_elements(const hr_tensor *a, const hr_tensor *b) {
    if (!hr_dtype_is_span(a->dtype))
        return same_bytes((hr_span){a->data, hr_tensor_bytes(a)}, (hr_span){b->data, hr_tensor_bytes(b)});
    for (size_t i = 0; i < hr_shape_count(&a->shape); i++)
        if (!same_bytes(((const hr_span *)a->data)[i], ((const hr_span *)b->data)[i])) return false;
    return true;
}

/* Check records every passing assertion in a file, which is too slow here. */
void assert_same_value(const hr_tensor *found, const hr_tensor *expected) {
    bool same_form = found->dtype == expected->dtype && hr_shape_equal(&found->shape, &expected->shape);
    bool aligned = (uintptr_t)found->data % HR_MIN(hr_dtype_size(found->dtype), 8) == 0;
    if (same_form && aligned && same_elements(found, expected)) return;
    ck_abort_msg("found %s %s, which differs from the %s %s written", hr_dtype_name(found->dtype),
                 hr_shape_format(&found->shape).text, hr_dtype_name(expected->dtype),
                 hr_shape_format(&expected->shape).text);
}

static void assert_same_schema(const hr_schema *found, const hr_schema *expected) {
    ck_assert_uint_eq(found->column_count, expected->column_count);
    for (size_t i = 0; i < found->column_count; i++) {
        ck_assert_str_eq(found->columns[i].name, expected->columns[i].name);
        ck_assert_int_eq(found->columns[i].dtype, expected->columns[i].dtype);
        ck_assert(hr_shape_equal(&found->columns[i].shape, &expected->columns[i].shape));
    }
    ck_assert_uint_eq(found->class_count, expected->class_count);
    for (size_t i = 0; i < found->class_count; i++) ck_assert_str_eq(found->classes[i], expected->classes[i]);
    ck_assert_pstr_eq(found->picture_column, expected->picture_column);
    ck_assert_int_eq(found->batched, expected->batched);
}

void assert_holds(const char *name, const test_table *table) {
    hr_error err;
    hr_record_reader *reader = open_records(name);
    assert_same_schema(hr_record_schema(reader), &table->schema);
    ck_assert_uint_eq(hr_record_rows(reader), table->rows);

    size_t columns = table->schema.column_count, shards;
    hr_tensor *values = hr_arena_array(test_arena(), columns, sizeof *values);
    hr_arena arena = {0};
    for (size_t row = 0; row < table->rows; row++) {
        hr_arena_reset(&arena);
        ASSERT_OK(hr_record_read(reader, row, NULL, &arena, values, &err));
        for (size_t i = 0; i < columns; i++) assert_same_value(&values[i], &table->values[row * columns + i]);
    }
    hr_record_shards(reader, &shards);
    for (size_t i = 0; i < shards; i++) ASSERT_OK(hr_record_check_index(reader, i, test_observer(), &err));
    hr_arena_free(&arena);
    hr_record_close(reader);
}

const char *folder_listing(void) {
    hr_error err;
    hr_folder folder;
    ASSERT_OK(hr_list_folder(test_path("."), test_arena(), &folder, &err));
    const char *listing = "";
    for (size_t i = 0; i < folder.count; i++)
        listing = hr_arena_printf(test_arena(), "%s%s ", listing, folder.entries[i].name);
    return listing;
}

uint64_t size_of(const char *name) {
    struct stat info;
    ck_assert_int_eq(stat(test_path(name), &info), 0);
    return (uint64_t)info.st_size;
}

void rename_file(const char *from, const char *to) {
    ck_assert_int_eq(rename(test_path(from), test_path(to)), 0);
}

void copy_file(const char *from, const char *to) {
    hr_span contents = test_read_file(test_path(from));
    test_write_file(test_path(to), contents.data, contents.size);
}

json_t *load_header(const char *name) {
    static uint8_t start[1 << 20];
    hr_peek_file(test_path(name), start, sizeof start);
    json_t *header = json_loadb((const char *)start + 8, hr_load_u64le(start), 0, NULL);
    ck_assert_ptr_nonnull(header);
    return header;
}

uint64_t header_number(const char *name, const char *key) {
    json_t *header = load_header(name);
    json_int_t number = json_integer_value(json_object_get(header, key));
    json_decref(header);
    return (uint64_t)number;
}

void store_header(const char *name, json_t *header) {
    char *text = json_dumps(header, JSON_COMPACT);
    uint64_t length = strlen(text);
    FILE *file = fopen(test_path(name), "r+b");
    ck_assert_ptr_nonnull(file);
    fwrite(&length, sizeof length, 1, file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
    free(text);
    json_decref(header);
}

void replace_bytes(const char *name, const void *old, const void *new, size_t size) {
    hr_span contents = test_read_file(test_path(name));
    void *place = memmem(contents.data, contents.size, old, size);
    ck_assert_ptr_nonnull(place);
    memcpy(place, new, size);
    test_write_file(test_path(name), contents.data, contents.size);
}

static int append_result(void *context, int count, char **values, char **names) {
    (void)names;
    const char **text = context;
    for (int i = 0; i < count; i++)
        *text = hr_arena_printf(test_arena(), "%s%s|%s", *text, values[i] ? values[i] : "NULL",
                                i == count - 1 ? "\n" : "");
    return 0;
}

const char *run_sql(const char *path, const char *sql) {
    sqlite3 *database;
    const char *text = "";
    int mode = strncmp(sql, "SELECT", strlen("SELECT")) == 0 ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    ck_assert_int_eq(sqlite3_open_v2(path, &database, mode, NULL), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(database, sql, append_result, &text, NULL), SQLITE_OK);
    sqlite3_close(database);
    return text;
}
