#include "dataset/cache/values.h"

#include "core/bytes.h"
#include "core/random.h"

#include <sys/stat.h>

/* Check writes to a file at each assertion that passes, which is too slow for these loops. */
#define REQUIRE(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                                         \
    } while (0)

static const hr_column row_column = {"value", HR_U8, {1, {-1}}};

hr_budget *ample_budget(void) {
    static hr_budget budget = {.limit = 1 << 30};
    return &budget;
}

hr_cache *open_cache(const char *name, hr_budget *budget) {
    hr_error err;
    hr_cache *cache;
    ASSERT_OK(hr_cache_open(name ? test_path(name) : NULL, budget, test_observer(), &cache, &err));
    return cache;
}

void fill_row(uint8_t *bytes, size_t size, uint64_t row) {
    hr_rng rng = hr_rng_derive(row, 0, 0, 0);
    size_t at = 0;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t))
        hr_store_u64le(bytes + at, hr_rng_next(&rng));
    for (; at < size; at++) bytes[at] = (uint8_t)hr_rng_next(&rng);
}

static hr_tensor value_of_row(uint64_t row, size_t size, hr_arena *scratch) {
    hr_arena_reset(scratch);
    hr_tensor value = {HR_U8, {1, {(int64_t)size}}, hr_arena_alloc(scratch, size)};
    fill_row(value.data, size, row);
    return value;
}

void put_rows(hr_cache *cache, uint64_t first, uint64_t end, size_t size) {
    hr_arena scratch = {0};
    hr_error err;
    for (uint64_t row = first; row < end; row++) {
        hr_tensor value = value_of_row(row, size, &scratch);
        hr_status status = hr_cache_put(cache, &(hr_cache_key){{1, 2}, &row, 1}, &value, &scratch, &err);
        REQUIRE(status == HR_OK, "%s", err.message);
    }
    hr_arena_free(&scratch);
}

uint64_t count_rows(hr_cache *cache, uint64_t first, uint64_t end, size_t size) {
    hr_arena scratch = {0};
    hr_error err;
    uint64_t count = 0;
    for (uint64_t row = first; row < end; row++) {
        hr_tensor expected = value_of_row(row, size, &scratch), value;
        bool found;
        hr_status status = hr_cache_get(cache, &(hr_cache_key){{1, 2}, &row, 1}, &row_column, &scratch,
                                        &value, &found, &err);
        REQUIRE(status == HR_OK, "%s", err.message);
        if (!found) continue;
        REQUIRE(hr_tensor_bytes(&value) == size && memcmp(value.data, expected.data, size) == 0,
                "row %" PRIu64 " is wrong", row);
        count++;
    }
    hr_arena_free(&scratch);
    return count;
}

uint64_t count_rows_in(const char *name, uint64_t first, uint64_t end, size_t size) {
    hr_cache *cache = open_cache(name, ample_budget());
    uint64_t count = count_rows(cache, first, end, size);
    hr_cache_close(cache);
    return count;
}

void fill_cache(const char *name, uint64_t rows, size_t size) {
    hr_cache *cache = open_cache(name, ample_budget());
    put_rows(cache, 0, rows, size);
    hr_cache_close(cache);
}

const char *database_path(void) {
    return test_path("cache/headrace-cache.mdb");
}

uint64_t database_size(void) {
    struct stat info;
    ck_assert_int_eq(stat(database_path(), &info), 0);
    return (uint64_t)info.st_size;
}

void assert_one_notice(const char *words) {
    const char *notices = test_notices();
    ASSERT_CONTAINS(notices, words);
    ck_assert_msg(strchr(notices, '\n')[1] == '\0', "several notices: %s", notices);
}
