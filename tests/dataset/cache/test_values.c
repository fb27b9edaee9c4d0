/* What both kinds of cache do. */
#include "dataset/cache/values.h"
#include "mindrecord/records.h"

#include <pthread.h>

static const char *const places[] = {NULL, "cache"};
static hr_error err;

static bool get(hr_cache *cache, hr_cache_key key, const hr_column *column, hr_tensor *out) {
    bool found;
    ASSERT_OK(hr_cache_get(cache, &key, column, test_arena(), out, &found, &err));
    return found;
}

static void assert_holds_table(hr_cache *cache, const test_table *table) {
    size_t columns = table->schema.column_count;
    for (uint64_t i = 0; i < table->rows * columns; i++) {
        hr_tensor value;
        ck_assert(get(cache, (hr_cache_key){{0}, &i, 1}, &table->schema.columns[i % columns], &value));
        assert_same_value(&value, &table->values[i]);
        ck_assert_uint_eq((uintptr_t)value.data % HR_MIN(hr_dtype_size(value.dtype), 8), 0);
    }
}

LOOP_TEST(every_type_and_shape_comes_back, 2) {
    const hr_shape shapes[] = {{0}, {1, {0}}, {2, {-1, 3}}, {8, {1, 2, 1, -1, 1, 1, 2, 1}}, {1, {40}}};
    hr_column columns[HR_DTYPE_COUNT * HR_COUNTOF(shapes)];
    for (size_t i = 0; i < HR_COUNTOF(columns); i++)
        columns[i] = (hr_column){"value", (hr_dtype)(i % HR_DTYPE_COUNT), shapes[i / HR_DTYPE_COUNT]};
    test_table table = table_of(columns, HR_COUNTOF(columns), 4);
    hr_rng rng = hr_rng_derive(1, 0, 0, 0);
    fill_randomly(&table, &rng);

    hr_cache *cache = open_cache(places[_i], ample_budget());
    for (uint64_t i = 0; i < table.rows * HR_COUNTOF(columns); i++)
        ASSERT_OK(hr_cache_put(cache, &(hr_cache_key){{0}, &i, 1}, &table.values[i], test_arena(), &err));
    assert_holds_table(cache, &table);
    if (places[_i]) {
        hr_cache_close(cache);
        cache = open_cache(places[_i], ample_budget());
        assert_holds_table(cache, &table);
    }
    hr_cache_close(cache);
    ck_assert_str_eq(test_notices(), "");
    ck_assert_uint_eq(ample_budget()->used, 0);
}

LOOP_TEST(spans_are_copied_with_what_they_point_at, 2) {
    uint8_t text[300];
    memset(text, 'a', sizeof text);
    hr_span spans[] = {{text, sizeof text}, {NULL, 0}, {text, 2}};
    hr_tensor value = {HR_STRING, {1, {3}}, spans};
    hr_cache *cache = open_cache(places[_i], ample_budget());
    ASSERT_OK(hr_cache_put(cache, &(hr_cache_key){0}, &value, test_arena(), &err));
    hr_tensor expected;
    ASSERT_OK(hr_tensor_clone(&expected, &value, test_arena(), &err));
    memset(text, 'b', sizeof text);
    ck_assert(get(cache, (hr_cache_key){0}, &(hr_column){"text", HR_STRING, {1, {-1}}}, &value));
    assert_same_value(&value, &expected);
    hr_cache_close(cache);
}

LOOP_TEST(every_part_of_a_key_counts, 2) {
    const uint64_t zeros[HR_CACHE_MOST_WORDS] = {0},
                   last_set[HR_CACHE_MOST_WORDS] = {[HR_CACHE_MOST_WORDS - 1] = 1};
    const hr_cache_key keys[] = {{{0, 0}, zeros, 1},
                                 {{1, 0}, zeros, 1},
                                 {{0, 1}, zeros, 1},
                                 {{0, 0}, zeros, 2},
                                 {{0, 0}, NULL, 0},
                                 {{0, 0}, zeros, HR_CACHE_MOST_WORDS},
                                 {{0, 0}, last_set, HR_CACHE_MOST_WORDS}};
    const hr_column column = {"number", HR_U64, {0}};
    hr_cache *cache = open_cache(places[_i], ample_budget());
    hr_tensor value;
    for (uint64_t i = 0; i < HR_COUNTOF(keys); i++) {
        ck_assert(!get(cache, keys[i], &column, &value));
        ASSERT_OK(hr_cache_put(cache, &keys[i], &(hr_tensor){HR_U64, {0}, &i}, test_arena(), &err));
    }
    for (size_t i = 0; i < HR_COUNTOF(keys); i++) {
        ck_assert(get(cache, keys[i], &column, &value));
        ck_assert_int_eq(hr_tensor_integer(&value, 0), i);
    }
    hr_cache_close(cache);
    ck_assert_str_eq(test_notices(), "");
}

LOOP_TEST(a_value_that_does_not_fit_the_column_is_a_miss, 2) {
    hr_cache *cache = open_cache(places[_i], ample_budget());
    hr_tensor value = {HR_U8, {1, {4}}, "abcd"};
    ASSERT_OK(hr_cache_put(cache, &(hr_cache_key){0}, &value, test_arena(), &err));
    ck_assert(!get(cache, (hr_cache_key){0}, &(hr_column){"x", HR_I8, {1, {4}}}, &value));
    ck_assert(!get(cache, (hr_cache_key){0}, &(hr_column){"x", HR_U8, {1, {5}}}, &value));
    hr_cache_close(cache);
    if (places[_i]) assert_one_notice("column \"x\" is int8 [4], but the value is uint8 [4]");
}

enum { THREADS = 128, WAVES = 9, ROWS_OF_A_THREAD = 16, SIZE = 1500 };

typedef struct {
    pthread_t thread;
    hr_cache *cache;
    uint64_t first, found;
} worker;

/* Neighbours overlap by half. */
static void *put_and_get(void *argument) {
    worker *self = argument;
    put_rows(self->cache, self->first, self->first + 2 * ROWS_OF_A_THREAD, SIZE);
    self->found = count_rows(self->cache, self->first, self->first + 2 * ROWS_OF_A_THREAD, SIZE);
    return NULL;
}

LOOP_TEST(a_thousand_threads_find_what_they_put, 2) {
    hr_cache *cache = open_cache(places[_i], ample_budget());
    worker workers[THREADS];
    uint64_t rows = 0;
    for (int wave = 0; wave < WAVES; wave++) {
        for (size_t i = 0; i < THREADS; i++, rows += ROWS_OF_A_THREAD) {
            workers[i] = (worker){.cache = cache, .first = rows};
            ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, put_and_get, &workers[i]), 0);
        }
        for (size_t i = 0; i < THREADS; i++) {
            pthread_join(workers[i].thread, NULL);
            ck_assert_uint_eq(workers[i].found, 2 * ROWS_OF_A_THREAD);
        }
    }
    ck_assert_uint_eq(count_rows(cache, 0, rows, SIZE), rows);
    hr_cache_close(cache);
    ck_assert_str_eq(test_notices(), "");
}
