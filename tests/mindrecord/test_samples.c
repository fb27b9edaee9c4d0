/* Files that MindSpore wrote, against the values in each one's expected.json. */
#include "records.h"

#include "core/buffer.h"
#include "core/path.h"

#include <stdio.h>

static const char *sample_path(const char *sample, const char *name) {
    return test_data_path(hr_arena_printf(test_arena(), "mindrecord/%s/%s", sample, name));
}

static json_t *load_expected(const char *sample) {
    json_t *expected = json_load_file(sample_path(sample, "expected.json"), 0, NULL);
    ck_assert_ptr_nonnull(expected);
    return expected;
}

static const char *text_at(json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static uint64_t number_at(json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void assert_sha256(const void *data, size_t size, const char *expected) {
    char digest[65] = "";
    test_write_file(test_path("hashed"), data, size);
    FILE *output = popen(hr_arena_printf(test_arena(), "sha256sum '%s'", test_path("hashed")), "r");
    ck_assert_ptr_nonnull(fgets(digest, sizeof digest, output));
    pclose(output);
    ck_assert_str_eq(digest, expected);
}

static void assert_columns(const hr_schema *schema, json_t *fields) {
    ck_assert_uint_eq(schema->column_count, json_object_size(fields));
    for (size_t i = 0; i < schema->column_count; i++) {
        const hr_column *column = &schema->columns[i];
        json_t *field = json_object_get(fields, column->name), *shape = json_object_get(field, "shape");
        ck_assert(i == 0 || strcmp(column[-1].name, column->name) < 0);
        ck_assert_str_eq(hr_dtype_name(column->dtype), text_at(field, "type"));
        ck_assert_int_eq(column->shape.rank, json_array_size(shape));
        for (int axis = 0; axis < column->shape.rank; axis++)
            ck_assert_int_eq(column->shape.dims[axis], json_integer_value(json_array_get(shape, axis)));
    }
}

static void assert_shards(hr_record_reader *reader, json_t *expected) {
    hr_error err;
    size_t count;
    const hr_record_shard *shards = hr_record_shards(reader, &count);
    ck_assert_uint_eq(count, json_array_size(expected));
    for (size_t i = 0; i < count; i++) {
        ck_assert_str_eq(hr_path_name(shards[i].path), text_at(json_array_get(expected, i), "file"));
        ck_assert_uint_eq(shards[i].rows, number_at(json_array_get(expected, i), "rows"));
        ASSERT_OK(hr_record_check_index(reader, i, test_observer(), &err));
    }
}

static void assert_column_digest(hr_record_reader *reader, size_t column, const char *expected) {
    hr_error err;
    size_t columns = hr_record_schema(reader)->column_count;
    hr_tensor *values = hr_arena_array(test_arena(), columns, sizeof *values), *value = &values[column];
    hr_buffer hashed = {0};
    for (uint64_t row = 0; row < hr_record_rows(reader); row++) {
        ASSERT_OK(hr_record_read(reader, row, NULL, test_arena(), values, &err));
        hr_span bytes = {value->data, hr_tensor_bytes(value)};
        if (hr_dtype_is_span(value->dtype)) bytes = *(hr_span *)value->data;
        hr_buffer_append(&hashed, &bytes.size, sizeof bytes.size);
        hr_buffer_append(&hashed, bytes.data, bytes.size);
    }
    assert_sha256(hashed.data, hashed.size, expected);
    hr_buffer_free(&hashed);
}

static void assert_sample_reads(const char *sample) {
    hr_error err;
    hr_record_reader *reader;
    json_t *expected = load_expected(sample), *digests = json_object_get(expected, "column_sha256");
    const char *path = sample_path(sample, text_at(expected, "open"));
    ck_assert(hr_record_recognise(path));
    ASSERT_OK(hr_record_open_set(path, test_observer(), &reader, &err));

    const hr_schema *schema = hr_record_schema(reader);
    ck_assert_uint_eq(hr_record_rows(reader), number_at(expected, "row_count"));
    assert_columns(schema, json_object_get(expected, "schema"));
    assert_shards(reader, json_object_get(expected, "shards"));
    for (size_t i = 0; i < schema->column_count; i++)
        assert_column_digest(reader, i, text_at(digests, schema->columns[i].name));
    ck_assert_str_eq(test_notices(), "");
    hr_record_close(reader);
    json_decref(expected);
}

DATA_TEST(version_2_pictures_in_four_shards, "mindrecord") {
    assert_sample_reads("imagenet_v2");
}

DATA_TEST(version_2_unpacked_integers, "mindrecord") {
    assert_sample_reads("int_arrays_v2");
}

DATA_TEST(version_3_packed_integers_and_floats, "mindrecord") {
    assert_sample_reads("graph_v3");
}

DATA_TEST(version_3_without_compression_size, "mindrecord") {
    assert_sample_reads("graph_v3_early");
}

DATA_TEST(a_pre_release_schema_is_refused, "mindrecord") {
    hr_error err;
    hr_record_reader *reader;
    ASSERT_FAILS(
        hr_record_open_set(sample_path("legacy_schema", "aclImdb.mindrecord00"), NULL, &reader, &err),
        HR_ERR_UNSUPPORTED, "mindrecord00: field \"input_ids\" has the pre-release type \"array\"");
}

static test_table table_of_sentences(json_t *rows) {
    static const hr_column columns[] = {{"english", HR_STRING, {0}}, {"chinese", HR_STRING, {0}}};
    test_table table = table_of(columns, 2, json_array_size(rows));
    for (size_t i = 0; i < 2 * table.rows; i++) {
        const char *text = text_at(json_array_get(rows, i / 2), columns[i % 2].name);
        table.values[i] = span_of(HR_STRING, text, strlen(text));
    }
    return table;
}

DATA_TEST(with_default_sizes_we_write_what_mindspore_wrote, "mindrecord") {
    json_t *expected = load_expected("default_sizes"), *facts = json_object_get(expected, "data_file");
    test_table table = table_of_sentences(json_object_get(expected, "rows"));
    hr_record_options options = {.header_size = number_at(expected, "header_size"),
                                 .page_size = number_at(expected, "page_size")};
    write_table("test.mindrecord", &table, options);

    hr_span file = test_read_file(test_path("test.mindrecord"));
    ck_assert_uint_eq(file.size, number_at(facts, "bytes"));
    assert_sha256(file.data + options.header_size, file.size - options.header_size,
                  text_at(facts, "sha256_from_header_size"));

    json_t *ours = load_header("test.mindrecord"),
           *theirs = json_loads(text_at(facts, "header_json"), 0, NULL);
    json_object_del(ours, "headrace");
    json_object_del(ours, "compression_size");
    json_object_set_new(ours, "version", json_string("2.0"));
    ck_assert(json_equal(ours, theirs));

    const char *queries[] = {"SELECT * FROM INDEXES", "SELECT * FROM SHARD_NAME",
                             "SELECT * FROM pragma_table_info('INDEXES')"};
    for (size_t i = 0; i < HR_COUNTOF(queries); i++)
        ck_assert_str_eq(run_sql(test_path("test.mindrecord.db"), queries[i]),
                         run_sql(sample_path("default_sizes", "test.mindrecord.db"), queries[i]));
    json_decref(ours);
    json_decref(theirs);
    json_decref(expected);
}
