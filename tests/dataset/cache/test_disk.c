#include "core/path.h"
#include "dataset/cache/encoding.h"
#include "dataset/cache/values.h"

#include <lmdb.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static hr_error err;

TEST(values_are_compressed_only_where_that_pays) {
    enum { SIZE = 4000, HEADER = 24, PACKING = 4 };
    hr_compressor *compressor = hr_compressor_new();
    hr_tensor value = {HR_U8, {1, {SIZE}}, test_random_bytes(SIZE, 1)};
    hr_span key = {(const uint8_t *)"key", 3}, encoded;
    memset(value.data, 0, SIZE / 10);
    ASSERT_OK(hr_encode_cache_value(compressor, key, &value, test_arena(), &encoded, &err));
    ck_assert_uint_eq(encoded.size, HEADER + SIZE);
    memset(value.data, 0, SIZE / 2);
    ASSERT_OK(hr_encode_cache_value(compressor, key, &value, test_arena(), &encoded, &err));
    ck_assert_uint_lt(encoded.size, SIZE * 6 / 10);
    ck_assert_uint_eq(encoded.data[PACKING], 1);
    hr_compressor_free(compressor);
}

TEST(the_checksum_covers_every_byte_and_the_key) {
    hr_compressor *compressor = hr_compressor_new();
    hr_column column = {"x", HR_I16, {1, {-1}}};
    hr_tensor value = {HR_I16, {1, {2}}, (int16_t[]){1, -2}};
    hr_span key = {(const uint8_t *)"key", 3}, other_key = {(const uint8_t *)"kez", 3}, encoded;
    ASSERT_OK(hr_encode_cache_value(compressor, key, &value, test_arena(), &encoded, &err));
    ck_assert_mem_eq(encoded.data, ((uint8_t[]){28, 0, 0, 0, 0, 3, 1, 0}), 8);
    ck_assert_mem_eq(encoded.data + 16, ((uint8_t[]){2, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0xFE, 0xFF}), 12);
    ASSERT_OK(hr_decode_cache_value(compressor, key, encoded, &column, test_arena(), &value, &err));
    ASSERT_FAILS(hr_decode_cache_value(compressor, other_key, encoded, &column, test_arena(), &value, &err),
                 HR_ERR_CORRUPT, "checksum");
    for (size_t at = 0; at < encoded.size; at++) {
        uint8_t *copy = hr_arena_copy(test_arena(), encoded.data, encoded.size);
        copy[at] ^= 1;
        ASSERT_FAILS(hr_decode_cache_value(compressor, key, (hr_span){copy, encoded.size}, &column,
                                           test_arena(), &value, &err),
                     HR_ERR_CORRUPT, "checksum");
    }
    hr_compressor_free(compressor);
}

TEST(the_batches_are_charged_and_a_larger_value_goes_alone) {
    hr_budget budget = {.limit = 1 << 20};
    hr_cache *cache = open_cache("cache", &budget);
    ck_assert_uint_eq(budget.used, 0);
    put_rows(cache, 0, 500, 1000);
    put_rows(cache, 500, 501, 40 << 20); /* also more than one step of the map's growth */
    ck_assert_uint_eq(budget.used, budget.limit / 4);
    hr_cache_close(cache);
    ck_assert_uint_eq(budget.used, 0);
    ck_assert_uint_eq(count_rows_in("cache", 0, 500, 1000), 500);
    ck_assert_uint_eq(count_rows_in("cache", 500, 501, 40 << 20), 1);
}

TEST(a_batch_that_has_waited_a_second_is_written) {
    hr_cache *cache = open_cache("cache", ample_budget());
    put_rows(cache, 0, 3, 10);
    usleep(1100 * 1000);
    ck_assert_uint_eq(count_rows_in("cache", 0, 3, 10), 0);
    ck_assert_uint_eq(count_rows(cache, 0, 1, 10), 1);
    ck_assert_uint_eq(count_rows_in("cache", 0, 3, 10), 3);
    hr_cache_close(cache);
}

/* Flips a bit at `distance` from the start of a row's elements. */
static void damage_row(uint64_t row, ptrdiff_t distance) {
    uint8_t start[16];
    fill_row(start, sizeof start, row);
    hr_span file = test_read_file(database_path());
    uint8_t *found = memmem(file.data, file.size, start, sizeof start);
    ck_assert_ptr_nonnull(found);
    found[distance] ^= 0x40;
    test_write_file(database_path(), file.data, file.size);
}

LOOP_TEST(damaged_values_are_misses_until_they_are_overwritten, 2) {
    size_t size = _i ? 10000 : 100; /* LMDB gives large values pages of their own */
    fill_cache("cache", 10, size);
    damage_row(3, 50);
    damage_row(7, -21); /* the top byte of its size */
    hr_cache *cache = open_cache("cache", ample_budget());
    ck_assert_uint_eq(count_rows(cache, 0, 10, size), 8);
    put_rows(cache, 0, 10, size);
    ck_assert_uint_eq(count_rows(cache, 0, 10, size), 10);
    hr_cache_close(cache);
    ck_assert_uint_eq(count_rows_in("cache", 0, 10, size), 10);
    assert_one_notice("/cache: a cached value is damaged: its checksum is wrong");
}

LOOP_TEST(a_file_that_is_cut_off_or_overwritten_is_replaced, 3) {
    fill_cache("cache", 100, 5000);
    if (_i == 2)
        test_write_file(database_path(), test_random_bytes(100000, 1), 100000);
    else
        ck_assert_int_eq(truncate(database_path(), _i ? 100 : (off_t)database_size() - 4096), 0);
    ck_assert_uint_eq(count_rows_in("cache", 0, 100, 5000), 0);
    fill_cache("cache", 100, 5000);
    ck_assert_uint_eq(count_rows_in("cache", 0, 100, 5000), 100);
    assert_one_notice("/cache: the cache was damaged, and starts again empty");
}

TEST(a_lost_page_of_the_tree_ends_the_use_of_the_file) {
    fill_cache("cache", 1000, 100);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    hr_span file = test_read_file(database_path());
    memset((uint8_t *)file.data + file.size / 2 / page * page, 0, page);
    test_write_file(database_path(), file.data, file.size);
    ck_assert_uint_lt(count_rows_in("cache", 0, 1000, 100), 1000);
    fill_cache("cache", 1000, 100);
    ck_assert_uint_eq(count_rows_in("cache", 0, 1000, 100), 1000);
    assert_one_notice("cannot read the cache: headrace-cache.mdb is damaged");
}

static void store_directly(const char *key, const void *value, size_t size) {
    MDB_env *env;
    MDB_txn *transaction;
    MDB_dbi table;
    ASSERT_OK(hr_make_folders(test_path("cache"), &err));
    ck_assert_int_eq(mdb_env_create(&env), 0);
    ck_assert_int_eq(mdb_env_open(env, database_path(), MDB_NOSUBDIR, 0666), 0);
    ck_assert_int_eq(mdb_txn_begin(env, NULL, 0, &transaction), 0);
    ck_assert_int_eq(mdb_dbi_open(transaction, NULL, 0, &table), 0);
    ck_assert_int_eq(
        mdb_put(transaction, table, &(MDB_val){strlen(key), (void *)key}, &(MDB_val){size, (void *)value}, 0),
        0);
    ck_assert_int_eq(mdb_txn_commit(transaction), 0);
    mdb_env_close(env);
}

static void assert_refused_and_unchanged(hr_status status, const char *words) {
    hr_span before = test_read_file(database_path());
    hr_cache *cache;
    ASSERT_FAILS(hr_cache_open(test_path("cache"), ample_budget(), NULL, &cache, &err), status, words);
    hr_span after = test_read_file(database_path());
    ck_assert(after.size == before.size && memcmp(after.data, before.data, after.size) == 0);
}

TEST(an_unknown_version_is_refused) {
    fill_cache("cache", 1, 1);
    store_directly("headrace", (uint32_t[]){8, 2}, 8);
    assert_refused_and_unchanged(HR_ERR_UNSUPPORTED, "/cache: the cache has the format version 2");
}

TEST(a_database_of_something_else_is_refused) {
    store_directly("theirs", "x", 1);
    assert_refused_and_unchanged(HR_ERR_INVALID, "/cache: headrace-cache.mdb is not a Headrace cache");
}

TEST(other_files_are_left_alone) {
    test_write_file(test_path("cache/data.mdb"), "theirs", 6);
    fill_cache("cache", 1, 1);
    hr_cache *cache;
    ASSERT_FAILS(hr_cache_open(test_path("cache/data.mdb"), ample_budget(), NULL, &cache, &err), HR_ERR_IO,
                 "data.mdb: a cache needs a folder");
    ASSERT_FAILS(hr_cache_open(test_path("cache/data.mdb/x"), ample_budget(), NULL, &cache, &err), HR_ERR_IO,
                 "data.mdb/x: a cache needs a folder");
    hr_span theirs = test_read_file(test_path("cache/data.mdb"));
    ck_assert(theirs.size == 6 && memcmp(theirs.data, "theirs", 6) == 0);
}

static const struct {
    const char *folder;
    uint64_t rows;
    const char *notice;
} unwritable[] = {
    {"cache", 10, "/cache: cannot write the cache: Permission denied; going on with what it holds"},
    {"empty", 0, "/empty: cannot write the cache: Permission denied; going on without it"},
    {"empty/new", 0, "cannot create the folder: Permission denied; going on without the cache"},
};

LOOP_TEST(a_folder_that_cannot_be_written_is_a_notice, HR_COUNTOF(unwritable)) {
    enum { NOBODY = 65534 };
    fill_cache("cache", 10, 100);
    ASSERT_OK(hr_make_folders(test_path("empty"), &err));
    const char *const names[] = {".", "cache", "empty", "cache/headrace-cache.mdb",
                                 "cache/headrace-cache.mdb-lock"};
    for (size_t i = 0; i < HR_COUNTOF(names); i++) ck_assert_int_eq(chmod(test_path(names[i]), 0555), 0);
    bool is_root = geteuid() == 0; /* whom no permission binds */
    if (is_root) ck_assert_int_eq(seteuid(NOBODY), 0);

    hr_cache *cache = open_cache(unwritable[_i].folder, ample_budget());
    put_rows(cache, 10, 20, 100);
    ck_assert_uint_eq(count_rows(cache, 0, 20, 100), unwritable[_i].rows);
    hr_cache_close(cache);
    assert_one_notice(unwritable[_i].notice);

    if (is_root) ck_assert_int_eq(seteuid(0), 0);
    for (size_t i = 0; i < HR_COUNTOF(names); i++) chmod(test_path(names[i]), 0755);
}

static rlim_t set_limit(int resource, rlim_t value) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(resource, &limit), 0);
    ck_assert_int_eq(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}), 0);
    return limit.rlim_cur;
}

TEST(a_write_that_finds_no_room_is_a_notice) {
    signal(SIGXFSZ, SIG_IGN);
    hr_budget budget = {.limit = 4 << 20};
    hr_cache *cache = open_cache("cache", &budget);
    rlim_t before = set_limit(RLIMIT_FSIZE, 3 << 20);
    put_rows(cache, 0, 1000, 8000);
    uint64_t kept = count_rows(cache, 0, 1000, 8000);
    hr_cache_close(cache);
    set_limit(RLIMIT_FSIZE, before);
    ck_assert(kept > 200 && kept < 400);
    ck_assert_uint_eq(count_rows_in("cache", 0, 1000, 8000), kept);
    assert_one_notice("/cache: cannot write the cache: ");
}

static size_t mapped_bytes(void) {
    char pages[32];
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(pages, sizeof pages, file));
    fclose(file);
    return strtoull(pages, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

TEST(a_map_that_cannot_grow_can_still_be_read) {
    hr_budget budget = {.limit = 4 << 20};
    hr_cache *cache = open_cache("cache", &budget);
    rlim_t before = set_limit(RLIMIT_AS, mapped_bytes() + (70 << 20));
    put_rows(cache, 0, 200, 100000);
    set_limit(RLIMIT_AS, before);
    uint64_t kept = count_rows(cache, 0, 200, 100000);
    ck_assert(kept > 140 && kept < 170); /* the first map has 16 MiB */
    hr_cache_close(cache);
    assert_one_notice("out of memory or of address space");
}
