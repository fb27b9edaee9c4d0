/* Where the writer puts rows, and what it refuses. */
#include "records.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

TEST(the_index_says_where_each_row_is) {
    /* A raw record is 8 + 8 bytes. Two blob records of 8 + 16376 bytes fill a page. */
    test_table table = labelled_table(3, 16376, 5);
    write_table("x", &table, (hr_record_options){.page_size = 32 * KIB, .header_size = 16 * KIB});
    ck_assert_str_eq(run_sql(test_path("x.db"), "SELECT * FROM INDEXES"), "0|1|0|16|0|0|0|16384|0|5|\n"
                                                                          "1|1|16|32|0|0|16384|32768|0|6|\n"
                                                                          "2|1|32|48|1|2|0|16384|0|7|\n");
    ck_assert_uint_eq(size_of("x"), 16 * KIB + 2 * 32 * KIB + 16384);
    ck_assert_str_eq(folder_listing(), "x x.db ");
}

TEST(shards_take_equal_runs_of_rows) {
    test_table table = labelled_table(7, 10, 0);
    write_table("new/folder/x", &table, (hr_record_options){.shards = 11});
    assert_holds("new/folder/x", &table);
    hr_record_reader *reader = open_records("new/folder/x03");
    const size_t shard_of_row[] = {1, 3, 4, 6, 7, 9, 10}; /* shard k starts at floor(7k / 11) */
    for (size_t row = 0; row < 7; row++)
        ck_assert_uint_eq(hr_record_shard_of(reader, row), shard_of_row[row]);
    hr_record_close(reader);
}

TEST(many_shards_need_few_descriptors) {
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, 40}), 0);
    test_table table = labelled_table(102, 10, 0);
    write_table("x", &table, (hr_record_options){.shards = 101});
    assert_holds("x100", &table);
}

TEST(a_small_set_is_small) {
    test_table table = labelled_table(3, 10, 0);
    write_table("x", &table, (hr_record_options){0});
    ck_assert_uint_le(size_of("x"),
                      49 * KIB); /* the least header and page that the format allows, and a bit */
}

static const size_t set_sizes[][2] = {{2000, 784}, {30000, 784}, {300, 110000}};

LOOP_TEST(a_large_set_has_little_padding, HR_COUNTOF(set_sizes)) {
    size_t rows = set_sizes[_i][0], size = set_sizes[_i][1];
    test_table table = uniform_table(rows, size);
    write_table("x", &table, (hr_record_options){0});
    ck_assert_double_le((double)size_of("x"), 1.15 * (double)(rows * (size + 26)));
    assert_holds("x", &table);
}

TEST(a_set_of_scalars_has_little_padding) {
    const hr_column column = {"text", HR_STRING, {0}};
    static char text[1000];
    memset(text, 'a', sizeof text);
    test_table table = table_of(&column, 1, 10000);
    for (size_t row = 0; row < table.rows; row++) table.values[row] = span_of(HR_STRING, text, sizeof text);
    write_table("x", &table, (hr_record_options){.index_fields = {(const char *[]){NULL}, 0}});
    ck_assert_uint_le(size_of("x"), 12000000);
    assert_holds("x", &table);
}

LOOP_TEST(a_large_row_is_taken_wherever_it_comes, 3) {
    test_table table = uniform_table(201, 100 * KIB);
    table.values[2 * (100 * _i) + 1] = span_of(HR_BYTES, test_random_bytes(9 * MIB, 2), 9 * MIB);
    write_table("x", &table, (hr_record_options){.shards = 3});
    assert_holds("x", &table);
    ck_assert_str_eq(folder_listing(), "x0 x0.db x1 x1.db x2 x2.db ");
}

/* 110 rows of a page each overflow 16 KiB only at the commit, and 600 do so on the way. */
LOOP_TEST(a_page_table_that_outgrows_fixed_sizes_is_refused, 2) {
    hr_error err;
    test_table table = uniform_table(_i ? 600 : 110, 17 * KIB);
    hr_record_options options = {.page_size = 32 * KIB, .header_size = 16 * KIB};
    ASSERT_FAILS(try_to_write("x", &table, options, &err), HR_ERR_INVALID, "but its size is 16384");
    ck_assert_str_eq(folder_listing(), "");
}

/* The sample holds only tiny rows, so that the later ones need far more pages than were expected. */
static test_table table_of_growing_rows(size_t tiny_rows, size_t rows, size_t size) {
    test_table table = uniform_table(rows, size);
    for (size_t row = 0; row < tiny_rows; row++) ((hr_span *)table.values[2 * row + 1].data)->size = 400;
    return table;
}

TEST(pages_grow_to_keep_a_fixed_header) {
    test_table table = table_of_growing_rows(21000, 21200, 300 * KIB);
    write_table("x", &table, (hr_record_options){.header_size = 16 * KIB});
    ck_assert_uint_eq(header_number("x", "header_size"), 16 * KIB);
    ck_assert_uint_gt(header_number("x", "page_size"), 2 * MIB); /* the first choice is a 16th of 9 MB */
    assert_holds("x", &table);
}

TEST(a_header_grows_with_its_page_table) {
    /* Only the last of 200 shards has large rows, and each takes a page. */
    test_table table = table_of_growing_rows(199 * 110, 200 * 110, 17 * KIB);
    write_table("x", &table, (hr_record_options){.shards = 200, .page_size = 32 * KIB});
    assert_holds("x", &table);
}

TEST(a_row_beyond_the_limit_is_refused) {
    hr_error err;
    test_table table = labelled_table(2, 10, 0);
    ((hr_span *)table.values[3].data)->size = 256 * MIB - 7; /* refused before a byte is read */
    ASSERT_FAILS(try_to_write("x", &table, (hr_record_options){0}, &err), HR_ERR_UNSUPPORTED,
                 "x: row 1: the row needs 268435457 bytes, but MindRecord's limit is 268435456");
    ASSERT_FAILS(try_to_write("x", &table, (hr_record_options){.page_size = 32 * KIB}, &err),
                 HR_ERR_UNSUPPORTED, "but the page size is 32768");
}

TEST(the_same_rows_give_the_same_bytes) {
    test_table table = labelled_table(100, 1000, 0);
    write_table("a/x", &table, (hr_record_options){.shards = 2});
    write_table("b/x", &table, (hr_record_options){.shards = 2});
    const char *const names[][2] = {{"a/x1", "b/x1"}, {"a/x1.db", "b/x1.db"}};
    for (int i = 0; i < 2; i++) {
        hr_span a = test_read_file(test_path(names[i][0])), b = test_read_file(test_path(names[i][1]));
        ck_assert_uint_eq(a.size, b.size);
        ck_assert_mem_eq(a.data, b.data, a.size);
    }
}

TEST(packing_is_accounted_for_across_shards) {
    const hr_column column = {"a", HR_I64, {1, {4}}};
    int64_t numbers[] = {1, 2, 3, 4};
    test_table table = table_of(&column, 1, 2);
    table.values[0] = table.values[1] = (hr_tensor){HR_I64, column.shape, numbers};
    write_table("x", &table, (hr_record_options){.shards = 2});
    ck_assert_uint_eq(header_number("x0", "compression_size"), 2 * (32 - 9));
}

TEST(no_file_ends_like_a_trailer) {
    const hr_column column = {"text", HR_STRING, {0}};
    test_table table = table_of(&column, 1, 1);
    table.values[0] = span_of(HR_STRING, "HASH", 4);
    write_table("x", &table, (hr_record_options){.page_size = 32 * KIB});
    hr_span file = test_read_file(test_path("x"));
    ck_assert_mem_eq(file.data + file.size - 5, "HASH\0", 5);
    assert_holds("x", &table);
}

static const hr_column mixed_columns[] = {{"s", HR_STRING, {0}}, {"S", HR_I32, {0}},   {"1st", HR_I32, {0}},
                                          {"f", HR_F64, {0}},    {"inc", HR_I32, {0}}, {"b", HR_BYTES, {0}},
                                          {"n", HR_U8, {0}}};

static const char *index_columns(const char *name) {
    return run_sql(test_path(name), "SELECT name, type FROM pragma_table_info('INDEXES') WHERE cid > 7");
}

TEST(index_fields_are_those_asked_for_or_the_safe_ones) {
    test_table table = table_of(mixed_columns, HR_COUNTOF(mixed_columns), 0);
    write_table("all", &table, (hr_record_options){0});
    ck_assert_str_eq(index_columns("all.db"), "INC_0|INT|\nS_0|INTEGER|\nINC_1|INT|\nn_0|INTEGER|\n");
    write_table("some", &table, (hr_record_options){.index_fields = {(const char *[]){"s", "f"}, 2}});
    ck_assert_str_eq(index_columns("some.db"), "INC_0|INT|\ns_0|TEXT|\nINC_1|INT|\nf_0|REAL|\n");
}

/* The long strings do not wait for a batch of rows, and so cut some short. */
TEST(indexed_strings_of_any_length_keep_their_rows) {
    const hr_column column = {"text", HR_STRING, {0}};
    test_table table = table_of(&column, 1, 500);
    for (size_t row = 0; row < table.rows; row++) {
        const char *text = hr_arena_printf(test_arena(), "%0*zu", row % 150 == 149 ? 5000 : 1, row);
        table.values[row] = span_of(HR_STRING, text, strlen(text));
    }
    write_table("x", &table, (hr_record_options){0});
    const char *query = "SELECT count(*) FROM INDEXES WHERE CAST(text_0 AS INT) = ROW_ID";
    ck_assert_str_eq(run_sql(test_path("x.db"), query), "500|\n");
}

static const struct {
    const char *name;
    hr_record_options options;
    const char *words;
} refusals[] = {
    {"x", {.shards = 1001}, "shards must be from 1 to 1000, not 1001"},
    {"x", {.page_size = 32770}, "the page size must be a multiple of 4 from 32768 to 268435456, not 32770"},
    {"x", {.header_size = 4}, "the header size must be"},
    {"x", {.index_fields = {(const char *const[]){"b"}, 1}}, "\"b\" cannot be an index field: only scalar"},
    {"x", {.index_fields = {(const char *const[]){"1st"}, 1}}, "starts with a digit"},
    {"x", {.index_fields = {(const char *const[]){"s", "S"}, 2}}, "that of another index field"},
    {"x", {.index_fields = {(const char *const[]){"1sts"}, 1}}, "the nearest is \"1st\""},
    {"a;b", {0}, "cannot open a file with ; in its name"},
    {"x ", {0}, "starts or ends with a space"},
    {"caf\xE9", {0}, "is not UTF-8"},
    {"x/", {0}, "does not end in a file name"},
};

LOOP_TEST(wrong_options_are_refused, HR_COUNTOF(refusals)) {
    hr_error err;
    test_table table = table_of(mixed_columns, HR_COUNTOF(mixed_columns), 0);
    ASSERT_FAILS(try_to_write(refusals[_i].name, &table, refusals[_i].options, &err), HR_ERR_INVALID,
                 refusals[_i].words);
    ck_assert_str_eq(folder_listing(), "");
}

TEST(an_indexed_float_must_be_finite) {
    hr_error err;
    test_table table = table_of(&mixed_columns[3], 1, 1);
    table.values[0] = scalar_of(HR_F64, &(double){NAN});
    hr_record_options options = {.index_fields = {(const char *[]){"f"}, 1}};
    ASSERT_FAILS(try_to_write("x", &table, options, &err), HR_ERR_TYPE,
                 "row 0: column \"f\" is an index field, so it cannot hold NaN");
}

TEST(no_more_than_the_planned_rows_can_be_written) {
    hr_error err;
    hr_record_writer *writer;
    test_table table = labelled_table(2, 10, 0);
    hr_record_options options = {.rows = 1, .shards = 2};
    ASSERT_OK(hr_record_create(test_path("x"), &table.schema, &options, &writer, &err));
    ck_assert_str_eq(hr_record_planned_path(writer, 1), test_path("x1"));

    ASSERT_FAILS(hr_record_write(writer, table.values + 1, &err), HR_ERR_TYPE,
                 "row 0: column \"label\" is int32");
    ASSERT_OK(hr_record_write(writer, table.values, &err));
    ASSERT_FAILS(hr_record_write(writer, table.values, &err), HR_ERR_INVALID,
                 "more rows are written than the 1");
    ASSERT_OK(hr_record_end_rows(writer, &err));
    ck_assert_uint_eq(hr_record_rows_in_shard(writer, 0), 0);
    ck_assert_uint_eq(hr_record_rows_in_shard(writer, 1), 1);
    ASSERT_FAILS(hr_record_write(writer, table.values, &err), HR_ERR_INVALID, "the rows have already ended");
    ASSERT_OK(hr_record_commit(writer, &err));
    ASSERT_FAILS(hr_record_commit(writer, &err), HR_ERR_INVALID, "already committed");
    hr_record_writer_free(writer);
}

TEST(a_failed_write_leaves_the_old_set_alone) {
    hr_error err;
    test_table old = labelled_table(3, 10, 0), large = uniform_table(100, 100 * KIB);
    write_table("x", &old, (hr_record_options){0});
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}), 0);
    ASSERT_FAILS(try_to_write("x", &large, (hr_record_options){.force = true}, &err), HR_ERR_IO,
                 "x: cannot write: File too large");
    ck_assert_str_eq(folder_listing(), "x x.db ");
    assert_holds("x", &old);
}
