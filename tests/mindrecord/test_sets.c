/* Which files make up a set: finding them, and replacing them. */
#include "records.h"

#include <stdio.h>

static test_table write_set(const char *name, size_t shards, int first_label) {
    test_table table = labelled_table(12, 10, first_label);
    write_table(name, &table, (hr_record_options){.shards = shards, .force = true});
    return table;
}

static void remove_file(const char *name) {
    ck_assert_int_eq(remove(test_path(name)), 0);
}

/* Leaves a shard as MindSpore would have written it. */
static void remove_extension(const char *name) {
    json_t *header = load_header(name);
    json_object_del(header, "headrace");
    store_header(name, header);
}

/* x0, x1 and so on, each a set of 12 rows, as from MindSpore's parallel writer. */
static void write_parallel_set(int files) {
    for (int i = 0; i < files; i++) {
        const char *name = hr_arena_printf(test_arena(), "x%d", i);
        write_set(name, 1, 12 * i);
        remove_extension(name);
    }
}

TEST(a_set_opens_by_its_name_or_that_of_any_shard) {
    test_table table = write_set("x", 3, 0);
    assert_holds("x", &table);
    assert_holds("x2", &table);
    ck_assert(hr_record_set_exists(test_path("x")) && hr_record_set_exists(test_path("x1")));
    ck_assert(!hr_record_set_exists(test_path("y")) && !hr_record_set_exists(test_path("x0.db")));
    ck_assert(hr_record_recognise(test_path("x0")) && !hr_record_recognise(test_path("x")));
}

TEST(a_folder_is_not_taken_for_the_numbered_files_beside_it) {
    write_set("photos/inner", 1, 0);
    write_set("photos", 2, 0);
    ck_assert(!hr_record_set_exists(test_path("photos")));
}

TEST(other_files_with_a_length_and_json_are_not_recognised) {
    static const char safetensors[] = "\x13\0\0\0\0\0\0\0{\"__metadata__\":{}}";
    test_write_file(test_path("x"), safetensors, sizeof safetensors - 1);
    ck_assert(!hr_record_recognise(test_path("x")));
}

TEST(a_renamed_file_opens_without_its_index) {
    test_table table = write_set("x", 1, 0);
    rename_file("x", "other.data");
    assert_holds("other.data", &table);
    ASSERT_CONTAINS(test_notices(), "other.data: written as \"x\"");
    ASSERT_CONTAINS(test_notices(), "other.data.db: the index is missing");
}

TEST(renamed_shards_ignore_a_new_set_with_their_old_names) {
    test_table table = write_set("x", 2, 0);
    rename_file("x0", "y0");
    rename_file("x1", "y1");
    rename_file("x1.db", "y1.db");
    test_table newer = write_set("x", 2, 100);
    assert_holds("y", &table);
    assert_holds("y1", &table);
    assert_holds("x", &newer);
    ASSERT_CONTAINS(test_notices(), "y1.db: the index is for a file named \"x1\"");
}

TEST(a_copied_shard_does_not_borrow_the_others) {
    hr_error err;
    write_set("x", 2, 0);
    copy_file("x0", "y0");
    ASSERT_FAILS(try_to_open("y0", &err), HR_ERR_IO, "y1: shard 1 of 2 is missing");
    copy_file("x0", "copy");
    ASSERT_FAILS(try_to_open("copy", &err), HR_ERR_CORRUPT, "this is shard 0 of 2, written as \"x0\"");
}

TEST(a_missing_shard_is_named) {
    hr_error err;
    write_set("x", 3, 0);
    remove_file("x0");
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_IO, "x0: shard 0 of 3 is missing");
    ASSERT_FAILS(try_to_open("y", &err), HR_ERR_IO, "y: No such file");
}

TEST(a_shard_in_the_place_of_another_is_refused) {
    hr_error err;
    write_set("x", 3, 0);
    copy_file("x1", "x2");
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_CORRUPT,
                 "x2: the file holds shard 1 of its set, not shard 2");
}

TEST(old_and_new_shards_do_not_mix) {
    hr_error err;
    hr_record_reader *reader;
    write_set("x", 2, 0);
    rename_file("x1", "kept");
    write_set("x", 2, 100);
    rename_file("kept", "x1");
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_CORRUPT, "x1: this shard belongs to another set than");
    const char *paths[] = {test_path("x0"), test_path("x1")};
    ASSERT_FAILS(hr_record_open_shards(paths, 2, NULL, &reader, &err), HR_ERR_CORRUPT,
                 "belongs to another set");
}

TEST(two_sets_of_one_name_are_refused) {
    hr_error err;
    write_set("a/x", 2, 0);
    write_set("x", 11, 0);
    copy_file("a/x0", "x0");
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_INVALID, "two sets have this name");
}

static int32_t label_at(hr_record_reader *reader, uint64_t row) {
    hr_error err;
    hr_tensor values[2];
    ASSERT_OK(hr_record_read(reader, row, NULL, test_arena(), values, &err));
    return *(int32_t *)values[hr_schema_find(hr_record_schema(reader), "label")].data;
}

TEST(a_list_opens_exactly_its_shards) {
    hr_error err;
    hr_record_reader *reader;
    write_set("x", 3, 0);
    write_set("y", 1, 100);
    const char *paths[] = {test_path("x2"), test_path("y"), test_path("x0")};
    ASSERT_OK(hr_record_open_shards(paths, 3, NULL, &reader, &err));
    ck_assert_uint_eq(hr_record_rows(reader), 4 + 12 + 4);
    ck_assert_int_eq(label_at(reader, 0), 8);
    ck_assert_int_eq(label_at(reader, 4), 100);
    ck_assert_int_eq(label_at(reader, 19), 3);
    hr_record_close(reader);
}

TEST(listed_shards_must_have_the_same_classes) {
    hr_error err;
    hr_record_reader *reader;
    const char *names[] = {"cat", "dog"}, *paths[] = {test_path("cat"), test_path("dog")};
    test_table table = labelled_table(1, 1, 0);
    table.schema.class_count = 1;
    for (int i = 0; i < 2; i++) {
        table.schema.classes = &names[i];
        write_table(names[i], &table, (hr_record_options){0});
    }
    ASSERT_FAILS(hr_record_open_shards(paths, 2, NULL, &reader, &err), HR_ERR_TYPE,
                 "class 0 is \"dog\", not \"cat\"");
}

TEST(numbered_sets_of_one_shard_open_together) {
    hr_error err;
    write_parallel_set(11);
    hr_record_reader *reader = open_records("x");
    ck_assert_uint_eq(hr_record_rows(reader), 132);
    for (int row = 0; row < 132; row++) ck_assert_int_eq(label_at(reader, (uint64_t)row), row);
    hr_record_close(reader);
    remove_file("x4");
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_IO, "x4: this shard is missing, although");
    test_write_file(test_path("x4"), "", 0);
    ASSERT_FAILS(try_to_open("x", &err), HR_ERR_CORRUPT, "x4: numbered like");
}

static const size_t shard_counts[][2] = {{1, 1}, {1, 3}, {3, 1}, {3, 2}, {11, 2}, {2, 11}};

LOOP_TEST(only_force_replaces_a_set_and_nothing_of_it_stays, HR_COUNTOF(shard_counts)) {
    hr_error err;
    size_t shards = shard_counts[_i][1];
    test_table table = write_set("x", shards, 100);
    const char *listing = folder_listing();
    test_table old = write_set("x", shard_counts[_i][0], 0);
    ASSERT_FAILS(try_to_write("x", &table, (hr_record_options){.shards = shards}, &err), HR_ERR_EXISTS,
                 "already exists");
    assert_holds("x", &old);

    write_table("x", &table, (hr_record_options){.shards = shards, .force = true});
    assert_holds("x", &table);
    ck_assert_str_eq(folder_listing(), listing);
}

TEST(force_replaces_a_parallel_writers_set) {
    write_parallel_set(3);
    write_set("x", 1, 0);
    ck_assert_str_eq(folder_listing(), "x x.db ");
}

TEST(force_spares_files_that_only_look_numbered) {
    write_set("x0", 1, 0);
    write_set("x1", 1, 0);
    write_set("x2", 2, 0);
    test_write_file(test_path("x7"), "notes", 5);
    write_set("x", 1, 0);
    ck_assert_str_eq(folder_listing(), "x x.db x0 x0.db x1 x1.db x20 x20.db x21 x21.db x7 ");
}

TEST(a_set_that_appears_before_the_commit_is_not_replaced) {
    hr_error err;
    hr_record_writer *writer;
    test_table table = labelled_table(0, 0, 0);
    ASSERT_OK(
        hr_record_create(test_path("x"), &table.schema, &(hr_record_options){.shards = 2}, &writer, &err));
    write_set("x", 1, 0);
    ASSERT_FAILS(hr_record_commit(writer, &err), HR_ERR_EXISTS, "x: already exists");
    hr_record_writer_free(writer);
    ck_assert_str_eq(folder_listing(), "x x.db ");
}

TEST(force_does_not_replace_a_folder) {
    hr_error err;
    test_table table = write_set("x/inner", 1, 0);
    ASSERT_FAILS(try_to_write("x", &table, (hr_record_options){.force = true}, &err), HR_ERR_EXISTS,
                 "is not a file");
}
