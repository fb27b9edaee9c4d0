/* Writing a set and its seek indexes without knowing the number of rows. */
#include "../mindrecord/records.h"

#include "dataset/record_sink.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* 100 large rows are more than the writer keeps in memory. */
enum { KIB = 1 << 10, MIB = 1 << 20, SMALL = 2 * KIB, LARGE = 320 * KIB };

/* The sink reads no more of a JPEG than its first bytes. Every fifth row is something else. */
static test_table table_of_jpegs(size_t rows, size_t size) {
    test_table table = uniform_table(rows, size);
    uint8_t *jpeg = test_random_bytes(size + rows, 2);
    memcpy(jpeg, (const uint8_t[]){0xFF, 0xD8, 0xFF}, 3);
    for (size_t row = 0; row < rows; row++)
        if (row % 5 != 4) table.values[2 * row + 1] = span_of(HR_BYTES, jpeg, size + row);
    return table;
}

/* Differs from row to row, and stays within the 5% that an index may take. */
static hr_span entry_of(const test_table *table, size_t row) {
    const hr_span *picture = table->values[2 * row + 1].data;
    return (hr_span){picture->data + row, row % 5 == 4 ? 0 : picture->size / 50};
}

static hr_status try_to_fill(const char *name, const test_table *table, uint64_t bound, int64_t shards,
                             hr_record_sink **sink, hr_error *err) {
    const hr_sink_options wanted = {.shards = shards, .seek_index = true};
    const hr_sink_options *options = hr_arena_copy(test_arena(), &wanted, sizeof wanted);
    HR_TRY(hr_record_sink_create(test_path(name), &table->schema, bound, options, sink, err));
    for (size_t row = 0; row < table->rows; row++) {
        const hr_span entries[] = {{0}, entry_of(table, row)};
        HR_TRY(hr_record_sink_write(*sink, &table->values[2 * row], entries, err));
    }
    return HR_OK;
}

static void write_set(const char *name, const test_table *table, uint64_t bound, int64_t shards) {
    hr_error err;
    hr_record_sink *sink;
    ASSERT_OK(try_to_fill(name, table, bound, shards, &sink, &err));
    ASSERT_OK(hr_record_sink_commit(sink, &err));
    ck_assert_uint_eq(hr_record_sink_seek_totals(sink).entries, table->rows - table->rows / 5);
    hr_record_sink_free(sink);
}

static void assert_seek_index_holds(const hr_record_shard *shard, const test_table *table) {
    hr_error err;
    hr_seek_reader index;
    ASSERT_OK(hr_seek_reader_open(&index, hr_seek_path(test_arena(), shard->path), shard->rows, 1, &err));
    for (uint64_t row = 0; row < shard->rows; row++) {
        hr_span expected = entry_of(table, shard->first_row + row);
        hr_extent stored;
        ck_assert(hr_seek_reader_locate(&index, row, &stored));
        ck_assert_uint_eq(stored.size, expected.size);
        void *found = hr_arena_alloc(test_arena(), stored.size);
        ASSERT_OK(hr_file_read(stored.file, stored.offset, stored.size, found, &err));
        ck_assert_mem_eq(found, expected.data, expected.size);
    }
    hr_file_close(index.file);
}

/* `shard_rows` has each shard's number of rows, with a space after it. */
static void assert_set_holds(const char *name, const test_table *table, const char *shard_rows) {
    assert_holds(name, table);
    ck_assert_str_eq(test_notices(), ""); /* so no .db is missing */
    hr_record_reader *reader = open_records(name);
    size_t count;
    const hr_record_shard *shards = hr_record_shards(reader, &count);
    const char *found = "";
    for (size_t i = 0; i < count; i++) {
        found = hr_arena_printf(test_arena(), "%s%" PRIu64 " ", found, shards[i].rows);
        if (shards[i].rows > 0) assert_seek_index_holds(&shards[i], table);
    }
    ck_assert_str_eq(found, shard_rows);
    hr_record_close(reader);
}

static const struct {
    size_t rows, size;
    uint64_t bound;
    int64_t shards;
    const char *shard_rows;
    bool as_if_known;
} counts[] = {
    {100, LARGE, 102, 3, "34 34 32 ", false},
    {100, LARGE, 120, 3, "40 40 20 ", false}, /* the last has just half of its share */
    {99, LARGE, 120, 3, "33 33 33 ", true},
    {100, LARGE, 150, 3, "33 33 34 ", true}, /* the last would be empty */
    {100, LARGE, UINT64_MAX / 2, 3, "33 33 34 ", true},
    {100, LARGE, HR_UNKNOWN, 3, "33 33 34 ", true},
    {100, LARGE, 1000, 1, "100 ", false},
    {100, LARGE, HR_UNKNOWN, 1, "100 ", false},
    {2, 9 * MIB, HR_UNKNOWN, 3, "0 1 1 ", true},
    {2, 9 * MIB, 3, 3, "0 1 1 ", true},
    {100, SMALL, 102, 3, "33 33 34 ", true},
    {100, SMALL, HR_UNKNOWN, 3, "33 33 34 ", true},
    {100, SMALL, HR_UNKNOWN, 1, "100 ", true},
    {0, SMALL, 7, 2, "0 0 ", true},
    {0, SMALL, HR_UNKNOWN, 2, "0 0 ", true},
    {0, SMALL, HR_UNKNOWN, 1, "0 ", true},
};

static void assert_same_as_in(const char *folder, char *names) {
    for (char *name = strsep(&names, " "); *name; name = strsep(&names, " ")) {
        hr_span found = test_read_file(test_path(name));
        hr_span expected = test_read_file(test_path(hr_arena_printf(test_arena(), "%s/%s", folder, name)));
        bool same = found.size == expected.size && memcmp(found.data, expected.data, found.size) == 0;
        ck_assert_msg(same, "%s differs", name);
    }
}

LOOP_TEST(a_set_holds_the_rows_that_came, HR_COUNTOF(counts)) {
    test_table table = table_of_jpegs(counts[_i].rows, counts[_i].size);
    write_set("x", &table, counts[_i].bound, counts[_i].shards);
    assert_set_holds("x", &table, counts[_i].shard_rows);
    char *names = hr_arena_text(test_arena(), folder_listing());
    ck_assert_ptr_null(strstr(names, ".partial"));
    if (!counts[_i].as_if_known) return;
    write_set("known/x", &table, table.rows, counts[_i].shards);
    assert_same_as_in("known", names);
}

LOOP_TEST(nothing_shows_or_stays_without_a_commit, HR_COUNTOF(counts)) {
    hr_error err;
    hr_record_sink *sink;
    test_table table = table_of_jpegs(counts[_i].rows, counts[_i].size);
    ASSERT_OK(try_to_fill("x", &table, counts[_i].bound, counts[_i].shards, &sink, &err));
    const char *names = folder_listing();
    ck_assert_msg(names[0] != 'x' && !strstr(names, " x"), "visible: %s", names);
    hr_record_sink_free(sink);
    ck_assert_str_eq(folder_listing(), "");
}

static void limit_file_size(rlim_t size) {
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size}), 0);
}

TEST(rows_that_cannot_be_spooled_fail_the_set) {
    hr_error err;
    hr_record_sink *sink;
    test_table table = table_of_jpegs(100, LARGE);
    limit_file_size(MIB);
    ASSERT_FAILS(try_to_fill("x", &table, HR_UNKNOWN, 3, &sink, &err), HR_ERR_IO,
                 "x: cannot write: File too large");
    ASSERT_FAILS(hr_record_sink_commit(sink, &err), HR_ERR_INVALID, "already committed or failed");
    hr_record_sink_free(sink);
    ck_assert_str_eq(folder_listing(), "");
}

/* The new shards are whole, but still hidden, when the commit finds the name taken. */
LOOP_TEST(a_commit_that_fails_leaves_nothing, 2) {
    hr_error err;
    hr_record_sink *sink;
    test_table table = table_of_jpegs(100, LARGE);
    ASSERT_OK(try_to_fill("x", &table, _i ? 1000 : HR_UNKNOWN, 3, &sink, &err));
    test_write_file(test_path("x2"), "notes", 5);
    ASSERT_FAILS(hr_record_sink_commit(sink, &err), HR_ERR_EXISTS, "x2: already exists");
    hr_record_sink_free(sink);
    ck_assert_str_eq(folder_listing(), "x2 ");
}

TEST(a_failure_while_rows_are_divided_leaves_nothing) {
    hr_error err;
    hr_record_sink *sink;
    test_table table = table_of_jpegs(100, LARGE);
    ASSERT_OK(try_to_fill("x", &table, HR_UNKNOWN, 3, &sink, &err));
    limit_file_size(MIB);
    ASSERT_FAILS(hr_record_sink_commit(sink, &err), HR_ERR_IO, "cannot write: File too large");
    hr_record_sink_free(sink);
    ck_assert_str_eq(folder_listing(), "");
}

/* A second name for the hidden data file would not be the set's if the rows were copied. */
TEST(one_shard_is_written_once_whatever_the_count) {
    hr_error err;
    hr_record_sink *sink;
    test_table table = table_of_jpegs(100, LARGE);
    ASSERT_OK(try_to_fill("x", &table, HR_UNKNOWN, 1, &sink, &err));
    char *names = hr_arena_text(test_arena(), folder_listing());
    for (char *name = strsep(&names, " "); *name; name = strsep(&names, " "))
        if (size_of(name) > 20 * MIB) ck_assert_int_eq(link(test_path(name), test_path("early")), 0);
    ASSERT_OK(hr_record_sink_commit(sink, &err));
    hr_record_sink_free(sink);
    ck_assert(hr_record_recognise(test_path("early")));
}
