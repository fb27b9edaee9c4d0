/* Files that are cut off, altered or not what they seem. */
#include "records.h"

#include "core/bytes.h"

#include <stdio.h>
#include <unistd.h>

enum { HEADER_SIZE = 16384, PAGE_SIZE = 32768 };

/* Pages: blob (rows 0 to 2), raw, blob (rows 3 and 4). */
static test_table write_sample(void) {
    test_table table = labelled_table(5, 10000, 0);
    write_table("x", &table, (hr_record_options){.header_size = HEADER_SIZE, .page_size = PAGE_SIZE});
    return table;
}

static void overwrite(const char *name, uint64_t offset, const void *bytes, size_t size) {
    FILE *file = fopen(test_path(name), "r+b");
    ck_assert(file && fseek(file, (long)offset, SEEK_SET) == 0);
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static const long cut_lengths[] = {0, 5, 100, HEADER_SIZE, HEADER_SIZE + 2 * PAGE_SIZE + 2 * 10008 - 1};

LOOP_TEST(a_cut_off_file_fails_to_open, HR_COUNTOF(cut_lengths)) {
    hr_error err;
    write_sample();
    ck_assert_int_eq(truncate(test_path("x"), cut_lengths[_i]), 0);
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_CORRUPT, "x: the file is cut off");
}

TEST(a_hash_trailer_is_harmless) {
    test_table table = write_sample();
    static const char trailer[] = "0123456789abcdef0123456789abcdef\0\0\0\x20HASH";
    overwrite("x", size_of("x"), trailer, sizeof trailer - 1);
    overwrite("x.db", size_of("x.db"), trailer, sizeof trailer - 1);
    assert_holds("x", &table);
}

TEST(an_encrypted_file_is_refused_as_such) {
    hr_error err;
    static const char encrypted[] = "\0\0\0\x08scramble\0\0\0\0AES-GCMENCRYPT";
    test_write_file(test_path("x"), encrypted, sizeof encrypted - 1);
    ck_assert(hr_record_recognise(test_path("x")));
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_UNSUPPORTED, "x: the file is encrypted");
}

TEST(another_kind_of_file_is_refused) {
    hr_error err;
    test_write_file(test_path("x"), "just some words", 15);
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_CORRUPT, "x: not a MindRecord file");
}

static const struct {
    const char *old, *new;
    hr_status status;
    const char *words;
} header_edits[] = {
    {"\"3.0\"", "\"4.0\"", HR_ERR_UNSUPPORTED, "version \"4.0\" is unknown"},
    {"\"version\":1", "\"version\":2", HR_ERR_UNSUPPORTED, "needs a later Headrace"},
    {"{\"header", "[\"header", HR_ERR_CORRUPT, "not valid JSON"},
    {"[\"x\"]", "[\"/\"]", HR_ERR_CORRUPT, "address \"/\" is not a plain file name"},
    {"\"type\":\"int32\"", "\"type\":\"int16\"", HR_ERR_CORRUPT,
     "field \"label\" has the unknown type \"int16\""},
    {"\"dtype\":\"int32\"", "\"dtype\":\"int64\"", HR_ERR_CORRUPT, "do not match the fields"},
    {"\"page_id\":2", "\"page_id\":0", HR_ERR_CORRUPT, "page 2 calls itself page 0"},
    {"\"page_size\":30024", "\"page_size\":90024", HR_ERR_CORRUPT, "not a whole number from 0 to 32768"},
    {"\"start_row_id\":3", "\"start_row_id\":4", HR_ERR_CORRUPT, "row group 1 starts at row 4, not 3"},
    {"{\"id\":1", "{\"id\":0", HR_ERR_CORRUPT, "row group 0, which is unknown or repeated"},
    {"\"batched\":false", "\"batched\":true ", HR_ERR_CORRUPT, "holds batches, but has no axis"},
    {"RAW_DATA", "NEW_DATA", HR_ERR_CORRUPT, "row group 0 cannot hold 3 rows in 0 bytes"},
    {"\"index_field\":\"label\"", "\"index_field\":\"table\"", HR_ERR_CORRUPT,
     "\"table\" is not a scalar field"},
};

LOOP_TEST(a_wrong_header_is_refused_with_the_cause, HR_COUNTOF(header_edits)) {
    hr_error err;
    write_sample();
    replace_bytes("x", header_edits[_i].old, header_edits[_i].new, strlen(header_edits[_i].old));
    ASSERT_FAILS(try_to_open("x", &err), header_edits[_i].status, header_edits[_i].words);
}

TEST(unknown_keys_and_pages_are_passed_over) {
    test_table table = write_sample();
    json_t *header = load_header("x");
    json_object_set_new(header, "future", json_true());
    json_array_append_new(json_object_get(header, "page"), json_pack("{s:s}", "page_type", "NEW_DATA"));
    store_header("x", header);
    assert_holds("x", &table);
}

static const uint64_t wrong_lengths[] = {0, 9999, 10001, UINT64_MAX};

LOOP_TEST(a_wrong_record_length_fails_only_its_page, HR_COUNTOF(wrong_lengths)) {
    hr_error err;
    hr_tensor values[2];
    write_sample();
    overwrite("x", HEADER_SIZE + 10008, &wrong_lengths[_i], sizeof wrong_lengths[_i]);
    hr_record_reader *reader = open_records("x");
    ASSERT_FAILS(hr_record_read(reader, 2, NULL, test_arena(), values, &err), HR_ERR_CORRUPT,
                 "x: row 2: the page of rows 0 to 2 is damaged");
    ASSERT_OK(hr_record_read(reader, 2, (const bool[]){true, false}, test_arena(), values, &err));
    ASSERT_OK(hr_record_read(reader, 3, NULL, test_arena(), values, &err));
    hr_record_close(reader);
}

TEST(a_wrong_value_names_its_row_and_column) {
    hr_error err;
    hr_tensor values[2];
    write_sample();
    replace_bytes("x", "label\x04", "label\xA0", 6);
    hr_record_reader *reader = open_records("x");
    ASSERT_FAILS(hr_record_read(reader, 4, NULL, test_arena(), values, &err), HR_ERR_CORRUPT,
                 "x: row 4: column \"label\": the stored value is not of type int32");
    hr_record_close(reader);
}

static const char *const index_edits[][2] = {
    {"UPDATE INDEXES SET label_0 = 9 WHERE ROW_ID = 3", "x.db: row 3: field \"label\" differs"},
    {"UPDATE INDEXES SET PAGE_OFFSET_BLOB = 1 WHERE ROW_ID = 1",
     "PAGE_OFFSET_BLOB is 1 in the index, but 10008"},
    {"DELETE FROM INDEXES WHERE ROW_ID = 4", "row 4: the index ends before this row"},
    {"INSERT INTO INDEXES VALUES(5, 0, 0, 0, 0, 0, 0, 0, 0, 0)", "more rows than the pages"},
    {"DROP TABLE INDEXES", "x.db: not a MindRecord index: no such table"},
};

LOOP_TEST(an_index_that_disagrees_is_found_out, HR_COUNTOF(index_edits)) {
    hr_error err;
    write_sample();
    run_sql(test_path("x.db"), index_edits[_i][0]);
    hr_record_reader *reader = open_records("x");
    ASSERT_FAILS(hr_record_check_index(reader, 0, NULL, &err), HR_ERR_CORRUPT, index_edits[_i][1]);
    hr_record_close(reader);
}

/* Copies each value, so that AddressSanitizer sees one that reaches outside its memory. */
static hr_status read_everything(hr_record_reader *reader, hr_arena *arena, hr_error *err) {
    const hr_schema *schema = hr_record_schema(reader);
    hr_tensor *values = hr_arena_array(arena, schema->column_count, sizeof *values);
    for (uint64_t row = 0; row < hr_record_rows(reader); row++) {
        HR_TRY(hr_record_read(reader, row, NULL, arena, values, err));
        for (size_t i = 0; i < schema->column_count; i++) {
            if (hr_column_check_value(&schema->columns[i], &values[i], err) != HR_OK)
                ck_abort_msg("%s", err->message);
            HR_TRY(hr_tensor_clone(&values[i], &values[i], arena, err));
        }
    }
    return hr_record_check_index(reader, 0, NULL, err);
}

static hr_status open_and_read(hr_error *err) {
    hr_record_reader *reader;
    hr_arena arena = {0};
    hr_status status = hr_record_open_set(test_path("x"), NULL, &reader, err);
    if (status == HR_OK) status = read_everything(reader, &arena, err);
    hr_record_close(reader);
    hr_arena_free(&arena);
    return status;
}

/* Somewhere in the header, the blob page or the raw page, rather than in their padding. */
static uint64_t random_offset(hr_span file, hr_rng *rng) {
    const uint64_t starts[] = {0, HEADER_SIZE, HEADER_SIZE + PAGE_SIZE};
    const uint64_t sizes[] = {8 + hr_load_u64le(file.data), 600, file.size - starts[2]};
    uint64_t region = hr_rng_below(rng, 3);
    return starts[region] + hr_rng_below(rng, sizes[region]);
}

TEST(no_changed_byte_does_harm) {
    const hr_column columns[] = {
        {"a", HR_I16, {2, {-1, -1}}}, {"b", HR_STRING, {1, {-1}}}, {"c", HR_F32, {2, {-1, 2}}},
        {"d", HR_STRING, {0}},        {"e", HR_U8, {0}},           {"f", HR_BYTES, {0}}};
    hr_rng rng = hr_rng_derive(7, 0, 0, 0);
    test_table table = table_of(columns, HR_COUNTOF(columns), 4);
    fill_randomly(&table, &rng);
    write_table("x", &table, (hr_record_options){.header_size = HEADER_SIZE, .page_size = PAGE_SIZE});
    hr_span original = test_read_file(test_path("x"));

    int refused = 0, rounds = 4000;
    for (int round = 0; round < rounds; round++) {
        uint64_t offset = random_offset(original, &rng);
        uint8_t byte = (uint8_t)(round % 2 ? hr_rng_next(&rng) : '0' + hr_rng_below(&rng, 10));
        overwrite("x", offset, &byte, 1);
        hr_error err;
        hr_status status = open_and_read(&err);
        ck_assert_msg(status == HR_OK || status == HR_ERR_CORRUPT || status == HR_ERR_UNSUPPORTED,
                      "byte %" PRIu64 " as %d: %s", offset, byte, err.message);
        if (status != HR_OK) ASSERT_CONTAINS(err.message, test_path("x"));
        refused += status != HR_OK;
        overwrite("x", offset, &original.data[offset], 1);
    }
    ck_assert_int_gt(refused, rounds / 4);
}
