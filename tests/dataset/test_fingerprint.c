#include "core/json.h"
#include "dataset/fingerprint.h"
#include "mindrecord/records.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

extern const hr_source_kind hr_source_cifar10, hr_source_image_folder, hr_source_mindrecord, hr_source_mnist;

static hr_error err;

static hr_source *open_paths(const hr_source_kind *kind, const char *const *paths, size_t count) {
    hr_source_files *files = hr_arena_array(test_arena(), 1, 256); /* room for any kind's parameters */
    files->path = (hr_text_list){hr_arena_copy(test_arena(), paths, count * sizeof *paths), count};
    files->is_list = count > 1;
    hr_source *source;
    ASSERT_OK(hr_source_open(kind, files, NULL, &source, &err));
    return source;
}

static hr_source *open_named(const hr_source_kind *kind, const char *name) {
    return open_paths(kind, (const char *[]){test_path(name)}, 1);
}

/* As text, the way that a state holds it. */
static const char *describe(hr_source *source) {
    json_t *json;
    ASSERT_OK(hr_source_fingerprint(source, &json, &err));
    char *text = json_dumps(json, JSON_SORT_KEYS);
    const char *kept = hr_arena_text(test_arena(), text);
    free(text);
    json_decref(json);
    return kept;
}

/* Both close the source. */
static const char *fingerprint_of(hr_source *source) {
    const char *text = describe(source);
    hr_source_close(source);
    return text;
}

static const char *stamp_of(hr_source *source) {
    hr_digest stamp;
    ASSERT_OK(hr_source_stamp(source, &stamp, &err));
    hr_source_close(source);
    return hr_arena_text(test_arena(), hr_digest_format(stamp).text);
}

static hr_status compare(const char *saved_text, const char *present_text) {
    json_t *saved = json_loads(saved_text, JSON_DECODE_ANY, NULL),
           *present = json_loads(present_text, 0, NULL);
    hr_status status = hr_fingerprint_compare(saved, present, &err);
    json_decref(saved);
    json_decref(present);
    return status;
}

static const char *picture_path(const char *folder, int row) {
    return test_path(hr_arena_printf(test_arena(), "%s/%s/%d.jpg", folder, row < 5 ? "cat" : "dog", row));
}

static void write_pictures(const char *folder, int first, int end, const char *content) {
    for (int row = first; row < end; row++)
        test_write_file(picture_path(folder, row), content, strlen(content));
}

static hr_source *open_pictures(const char *folder) {
    return open_named(&hr_source_image_folder, folder);
}

TEST(a_folder_may_be_moved_and_a_few_pictures_repaired) {
    write_pictures("a", 0, 9, "old");
    const char *saved = fingerprint_of(open_pictures("a"));
    rename_file("a", "b");
    ck_assert_str_eq(fingerprint_of(open_pictures("b")), saved);
    write_pictures("b", 0, 4, "new");
    ASSERT_OK(compare(saved, fingerprint_of(open_pictures("b"))));
    write_pictures("b", 4, 5, "new");
    ASSERT_FAILS(compare(saved, fingerprint_of(open_pictures("b"))), HR_ERR_INVALID,
                 "other content: 5 of 9 sampled rows differ");
}

TEST(a_refusal_says_what_differs) {
    write_pictures("a", 0, 9, "x");
    const char *saved = fingerprint_of(open_pictures("a"));
    rename_file("a/dog/8.jpg", "a/dog/9.jpg");
    ASSERT_FAILS(compare(saved, fingerprint_of(open_pictures("a"))), HR_ERR_INVALID, "other file names");
    rename_file("a/dog", "a/fox");
    ASSERT_FAILS(compare(saved, fingerprint_of(open_pictures("a"))), HR_ERR_INVALID, "other classes");
    rename_file("a/cat/0.jpg", "gone");
    ASSERT_FAILS(compare(saved, fingerprint_of(open_pictures("a"))), HR_ERR_INVALID,
                 "the state is of 9 rows, but the data has 8");
    test_table table = labelled_table(9, 4, 0);
    write_table("r.mindrecord", &table, (hr_record_options){0});
    ASSERT_FAILS(compare(saved, fingerprint_of(open_named(&hr_source_mindrecord, "r.mindrecord"))),
                 HR_ERR_INVALID, "file_name: string []), but the data has (label: int32 [], data: bytes [])");
}

TEST(an_unreadable_row_counts_neither_way) {
    write_pictures("a", 0, 9, "old");
    hr_source *source = open_pictures("a");
    for (int row = 0; row < 6; row++) unlink(picture_path("a", row));
    const char *saved = fingerprint_of(source);
    write_pictures("a", 0, 6, "new");
    ASSERT_OK(compare(saved, fingerprint_of(open_pictures("a"))));
    write_pictures("a", 6, 8, "new");
    ASSERT_FAILS(compare(saved, fingerprint_of(open_pictures("a"))), HR_ERR_INVALID, "2 of 3");
}

static const char *const damaged[] = {
    "7",
    "{}",
    "{\"rows\": \"9\", \"columns\": \"\", \"classes\": \"\", \"samples\": []}",
    "{\"rows\": 9, \"columns\": \"\", \"classes\": \"\", \"samples\": 1}",
    "{\"rows\": 9, \"columns\": \"\", \"classes\": \"\", \"samples\": [], \"digest\": \"0\"}",
};

LOOP_TEST(a_damaged_fingerprint_is_refused, HR_COUNTOF(damaged)) {
    write_pictures("a", 0, 9, "x");
    ASSERT_FAILS(compare(damaged[_i], fingerprint_of(open_pictures("a"))), HR_ERR_INVALID, "is damaged");
}

static hr_source *open_set(const char *name) {
    return open_named(&hr_source_mindrecord, name);
}

TEST(records_may_be_resharded_but_not_changed) {
    test_table table = labelled_table(400, 20, 0);
    write_table("one.mindrecord", &table, (hr_record_options){0});
    write_table("three.mindrecord", &table, (hr_record_options){.shards = 3});
    const char *saved = fingerprint_of(open_set("one.mindrecord"));
    ck_assert_str_eq(fingerprint_of(open_set("three.mindrecord")), saved);

    table.values[2] = table.values[0]; /* the label of row 1, which is not sampled */
    write_table("other.mindrecord", &table, (hr_record_options){0});
    ASSERT_FAILS(compare(saved, fingerprint_of(open_set("other.mindrecord"))), HR_ERR_INVALID,
                 "other content");
}

TEST(shards_in_another_order_are_other_data) {
    test_table table = labelled_table(400, 20, 0);
    write_table("a.mindrecord", &table, (hr_record_options){.shards = 2});
    const char *swapped[] = {test_path("a.mindrecord1"), test_path("a.mindrecord0")};
    const char *present = fingerprint_of(open_paths(&hr_source_mindrecord, swapped, 2));
    ck_assert_ptr_null(strstr(present, "digest"));
    ASSERT_FAILS(compare(fingerprint_of(open_set("a.mindrecord")), present), HR_ERR_INVALID, "9 of 9");
    ck_assert_str_ne(stamp_of(open_paths(&hr_source_mindrecord, swapped, 2)),
                     stamp_of(open_set("a.mindrecord")));
}

TEST(only_the_first_row_of_a_large_set_is_sampled) {
    enum { ROWS = 100001 };
    static const hr_column column = {"label", HR_I32, {0}};
    hr_record_writer *writer;
    hr_record_options options = {.rows = ROWS, .shards = 2};
    ASSERT_OK(hr_record_create(test_path("a.mindrecord"), &(hr_schema){.columns = &column, .column_count = 1},
                               &options, &writer, &err));
    hr_status status = HR_OK;
    for (int32_t row = 0; row < ROWS && status == HR_OK; row++)
        status = hr_record_write(writer, &(hr_tensor){HR_I32, {0}, &row}, &err);
    ASSERT_OK(status);
    ASSERT_OK(hr_record_commit(writer, &err));
    hr_record_writer_free(writer);
    const char *swapped[] = {test_path("a.mindrecord1"), test_path("a.mindrecord0")};
    ASSERT_FAILS(compare(fingerprint_of(open_set("a.mindrecord")),
                         fingerprint_of(open_paths(&hr_source_mindrecord, swapped, 2))),
                 HR_ERR_INVALID, "1 of 1 sampled rows");
}

static void write_mnist(uint8_t second_pixel) {
    uint8_t images[16 + 100] = {0, 0, 8, 3, 0, 0, 0, 100, 0, 0, 0, 1, 0, 0, 0, 1, 0, second_pixel};
    uint8_t labels[8 + 100] = {0, 0, 8, 1, 0, 0, 0, 100};
    test_write_file(test_path("m/train-images-idx3-ubyte"), images, sizeof images);
    test_write_file(test_path("m/train-labels-idx1-ubyte"), labels, sizeof labels);
}

TEST(one_pixel_tells_mnist_apart) {
    write_mnist(1);
    const char *saved = fingerprint_of(open_named(&hr_source_mnist, "m"));
    const char *stamp = stamp_of(open_named(&hr_source_mnist, "m"));
    write_mnist(2);
    ASSERT_FAILS(compare(saved, fingerprint_of(open_named(&hr_source_mnist, "m"))), HR_ERR_INVALID,
                 "other content");
    ck_assert_str_ne(stamp_of(open_named(&hr_source_mnist, "m")), stamp);
}

static void write_cifar(int batch, uint8_t label) {
    enum { RECORD = 3073, ROWS = 20 };
    uint8_t *records = hr_arena_array(test_arena(), ROWS, RECORD);
    for (size_t row = 0; row < ROWS; row++) records[row * RECORD] = label;
    const char *name = hr_arena_printf(test_arena(), "c/data_batch_%d.bin", batch);
    test_write_file(test_path(name), records, (size_t)ROWS * RECORD);
}

TEST(two_swapped_cifar_batches_are_noticed) {
    for (int batch = 1; batch <= 5; batch++) write_cifar(batch, (uint8_t)batch);
    const char *saved = fingerprint_of(open_named(&hr_source_cifar10, "c"));
    write_cifar(2, 3);
    write_cifar(3, 2);
    ASSERT_FAILS(compare(saved, fingerprint_of(open_named(&hr_source_cifar10, "c"))), HR_ERR_INVALID,
                 "other labels");
}

static const struct {
    const hr_source_kind *kind;
    const char *path, *file;
} stamped[] = {
    {&hr_source_image_folder, "a", "a/dog/7.jpg"},
    {&hr_source_cifar10, "c", "c/data_batch_2.bin"},
    {&hr_source_mindrecord, "r.mindrecord", "r.mindrecord1"},
};

/* Writes the same bytes again and puts the time of modification back, as `cp -p` would. */
static void rewrite_unseen(const char *path) {
    struct stat before, after;
    ck_assert_int_eq(stat(path, &before), 0);
    hr_span content = test_read_file(path);
    do {
        test_write_file(path, content.data, content.size);
        ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){before.st_atim, before.st_mtim}, 0),
                         0);
        ck_assert_int_eq(stat(path, &after), 0);
    } while (memcmp(&before.st_ctim, &after.st_ctim, sizeof after.st_ctim) == 0); /* the clock is coarse */
}

LOOP_TEST(a_stamp_follows_the_files_and_not_the_working_folder, HR_COUNTOF(stamped)) {
    write_pictures("a", 0, 9, "x");
    write_cifar(1, 1);
    write_cifar(2, 2);
    test_table table = labelled_table(10, 4, 0);
    write_table("r.mindrecord", &table, (hr_record_options){.shards = 2});

    const char *stamp = stamp_of(open_named(stamped[_i].kind, stamped[_i].path));
    ck_assert_int_eq(chdir(test_path("a")), 0);
    const char *relative = hr_arena_printf(test_arena(), "../%s", stamped[_i].path);
    ck_assert_str_eq(stamp_of(open_paths(stamped[_i].kind, &relative, 1)), stamp);
    rewrite_unseen(test_path(stamped[_i].file));
    ck_assert_str_ne(stamp_of(open_named(stamped[_i].kind, stamped[_i].path)), stamp);
}

static size_t reads;
static uint64_t rows_read[9];

static hr_status note_read(hr_source *source, const hr_row_request *request, hr_tensor *values,
                           hr_error *cause) {
    (void)source;
    rows_read[reads++] = request->row;
    return hr_tensor_of_span(values, HR_BYTES, NULL, 0, request->arena, cause);
}

static hr_source source_of(const hr_source_methods *methods, uint64_t rows) {
    static const hr_column column = {"not UTF-8: \xFF", HR_BYTES, {0}};
    return (hr_source){.methods = methods, .schema = {.columns = &column, .column_count = 1}, .rows = rows};
}

TEST(samples_are_spread_evenly_unless_they_are_forbidden) {
    hr_source_methods methods = {.read = note_read, .forbids_sampling = true};
    hr_source source = source_of(&methods, ((uint64_t)1 << 62) + 1);
    ASSERT_CONTAINS(describe(&source), "\"samples\": []");
    ck_assert_uint_eq(reads, 0);
    methods.forbids_sampling = false;
    ASSERT_CONTAINS(describe(&source), "\"columns\": \"1, with the digest ");
    ck_assert_uint_eq(reads, 9);
    for (uint64_t i = 0; i < 9; i++) ck_assert_uint_eq(rows_read[i], i << 59);
}

TEST(the_stamp_of_a_source_without_a_digest_follows_its_rows) {
    hr_source_methods methods = {.read = note_read};
    hr_source sources[] = {source_of(&methods, 3), source_of(&methods, 3), source_of(&methods, 4)};
    hr_digest stamps[3];
    for (size_t i = 0; i < 3; i++) ASSERT_OK(hr_source_stamp(&sources[i], &stamps[i], &err));
    ck_assert_mem_eq(&stamps[0], &stamps[1], sizeof stamps[0]);
    ck_assert_mem_ne(&stamps[0], &stamps[2], sizeof stamps[0]);
}
