/* What is made, and how often: by ranks, decisions and caches, and within the memory budget. */
#include "support/examples.h"

#include <unistd.h>

#define KEEP_LARGE "{'op': 'filter', 'column': 'square', 'operator': '>=', 'value': 100}"

static atomic_int calls;

static hr_status square(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    calls++;
    int64_t root = *(const int64_t *)inputs->data, result = root * root;
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_I64, {0}, &result}, err);
}

static hr_pipeline *squaring(hr_pipeline *pipeline, const char *name, const char *stages) {
    hr_pipeline_transform(pipeline, square, NULL, &(hr_column){"square", HR_I64, {0}}, 1,
                          HR_ARGS(hr_text("name", name), hr_text("columns", "row")));
    test_add_stages(pipeline, "%s", stages);
    return pipeline;
}

static int count_calls(hr_pipeline *pipeline, uint64_t epochs, const hr_arg *options) {
    calls = 0;
    hr_iter *iter = test_open(pipeline, options);
    hr_iter_set_epochs(iter, 0, epochs);
    while (hr_iter_epoch(iter) < epochs) hr_row_free(test_next(iter));
    hr_iter_free(iter);
    return calls;
}

/* Of 600 rows, over two epochs. */
static const struct {
    const char *stages;
    int world, calls;
} examples[] = {
    {"{'op': 'project', 'columns': 'row'}", 1, 0},
    {"{'op': 'shuffle'}, {'op': 'batch', 'size': 12}", 4, 2 * 150},
    {"{'op': 'filter', 'column': 'row', 'operator': '<', 'value': 40}", 1, 2 * 40},
    {"{'op': 'filter', 'column': 'row', 'operator': '<', 'value': 40}, {'op': 'batch', 'size': 8}", 4,
     2 * 10},
    {KEEP_LARGE ", {'op': 'batch', 'size': 12}", 1, 2 * 600},
    {KEEP_LARGE ", {'op': 'batch', 'size': 12}", 4, 2 * 600},
    {KEEP_LARGE ", {'op': 'filter', 'column': 'square', 'operator': '!=', 'value': 400}", 1, 2 * 600},
    {KEEP_LARGE ", {'op': 'skip', 'count': 1}, {'op': 'shuffle', 'buffer_size': 50}", 1, 2 * 600},
};

LOOP_TEST(only_what_is_needed_is_made_and_only_once, HR_COUNTOF(examples)) {
    hr_pipeline *pipeline = squaring(test_numbers(600), "square", examples[_i].stages);
    const hr_arg *options = HR_ARGS(hr_int("world", examples[_i].world), hr_int("threads", 3));
    ck_assert_int_eq(count_calls(pipeline, 2, options), examples[_i].calls);
}

/* One thread, because several may make a row at once where one epoch meets the next. */
LOOP_TEST(a_cache_makes_each_value_once_over_the_epochs, 6) {
    const char *place = _i % 2 ? hr_arena_printf(test_arena(), ", 'path': '%s'", test_path("cache")) : "";
    const char *format =
        (const char *[]){"{'op': 'cache'%s}, {'op': 'shuffle'}", "{'op': 'cache'%s}, " KEEP_LARGE,
                         KEEP_LARGE ", {'op': 'cache'%s}"}[_i / 2];
    hr_pipeline *pipeline =
        squaring(test_numbers(600), "square", hr_arena_printf(test_arena(), format, place));
    ck_assert_int_eq(count_calls(pipeline, 3, HR_ARGS(hr_int("threads", 1))), 600);
}

static const char *disk_cache(const char *key) {
    return hr_arena_printf(test_arena(), "{'op': 'cache', 'path': '%s', 'key': '%s'}", test_path("cache"),
                           key);
}

TEST(a_disk_cache_serves_other_orders_but_not_other_data_functions_or_keys) {
    ck_assert_int_eq(count_calls(squaring(test_numbers(50), "square", disk_cache("a")), 1, NULL), 50);

    hr_pipeline *reordered = test_numbers(50);
    hr_pipeline_seed(reordered, 9);
    test_add_stages(reordered, "{'op': 'shuffle'}, {'op': 'skip', 'count': 3}");
    const hr_arg *rank = HR_ARGS(hr_int("rank", 1), hr_int("world", 2));
    ck_assert_int_eq(count_calls(squaring(reordered, "square", disk_cache("a")), 2, rank), 0);

    ck_assert_int_eq(count_calls(squaring(test_numbers(51), "square", disk_cache("a")), 1, NULL), 51);
    ck_assert_int_eq(count_calls(squaring(test_numbers(50), "square 2", disk_cache("a")), 1, NULL), 50);
    ck_assert_int_eq(count_calls(squaring(test_numbers(50), "square", disk_cache("b")), 1, NULL), 50);
}

/* Each pair differs in one thing, and shares one folder. */
static const struct {
    const char *stages, *column, *want;
} neighbours[] = {
    {"{'op': 'filter', 'column': 'row'}", "row", "1 2"},
    {"{'op': 'filter', 'column': 'row', 'value': 0}", "row", "0"},
    {"{'op': 'flat_map', 'columns': 'tokens', 'size': 2}", "tokens", "[1 2] [3] [11] [21 22] [23 24]"},
    {"{'op': 'flat_map', 'columns': 'tokens', 'size': 3}", "tokens", "[1 2 3] [11] [21 22 23] [24]"},
    {"{'op': 'filter', 'column': 'tokens', 'length': true, 'value': 3}", "row", "0"},
    {"{'op': 'filter', 'column': 'parity', 'length': true, 'value': 3}", "row", "1"},
    {"{'op': 'take', 'count': 2}", "tokens", "[1 2 3] [11]"},
    {"{'op': 'skip', 'count': 1}", "tokens", "[11] [21 22 23 24]"},
};

TEST(pipelines_that_share_a_folder_never_get_each_others_values) {
    for (size_t i = 0; i < 2 * HR_COUNTOF(neighbours); i++) {
        size_t which = i % HR_COUNTOF(neighbours);
        test_corpus corpus = {.rows = 3};
        hr_pipeline *pipeline = test_corpus_pipeline(&corpus, neighbours[which].stages);
        test_add_stages(pipeline, "%s", disk_cache("a"));
        ck_assert_str_eq(test_transcript(pipeline, NULL, neighbours[which].column), neighbours[which].want);
        if (i > which) ck_assert_int_eq(corpus.reads, 0);
    }
}

TEST(a_cache_tells_the_inputs_of_a_join_apart) {
    test_corpus short_rows = {.rows = 2, .lengths = "1"}, long_rows = {.rows = 2, .lengths = "2"};
    for (int on_disk = 0; on_disk < 2; on_disk++) {
        hr_pipeline *pipeline = test_join("concat", test_corpus_pipeline(&short_rows, ""),
                                          test_corpus_pipeline(&long_rows, ""), NULL);
        test_add_stages(pipeline, "%s, {'op': 'repeat', 'count': 2}",
                        on_disk ? disk_cache("a") : "{'op': 'cache'}");
        ck_assert_str_eq(test_transcript(pipeline, NULL, "tokens"),
                         "[1] [11] [1 2] [11 12] [1] [11] [1 2] [11 12]");
    }
}

enum { HEAVY_BYTES = 100000 };

static hr_status make_heavy(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    calls++;
    uint8_t bytes[HEAVY_BYTES];
    memset(bytes, (int)*(const int64_t *)inputs->data, sizeof bytes);
    return hr_sample_set(outputs, 0, &(hr_tensor){HR_U8, {1, {HEAVY_BYTES}}, bytes}, err);
}

static hr_status read_heavy(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    return make_heavy(context, &(hr_tensor){HR_I64, {0}, &row}, sample, err);
}

static const hr_column heavy_column = {"heavy", HR_U8, {1, {-1}}};

static hr_iter *open_heavy(const char *stages, int megabytes) {
    hr_pipeline *pipeline = test_numbers(200);
    hr_pipeline_observe(pipeline, test_observer());
    hr_pipeline_transform(pipeline, make_heavy, NULL, &heavy_column, 1,
                          HR_ARGS(hr_text("name", "heavy"), hr_text("columns", "row")));
    test_add_stages(pipeline, "%s", stages);
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("memory", megabytes), hr_int("threads", 2)));
    hr_iter_set_epochs(iter, 0, 2);
    calls = 0;
    return iter;
}

/* 3 MB hold at most 30 of the 200 values, so the others are made again. */
LOOP_TEST(a_tight_budget_keeps_less_and_gives_the_same, 4) {
    bool is_cached = _i % 2, is_tight = _i / 2;
    hr_iter *iter =
        open_heavy(is_cached ? "{'op': 'cache'}" : "{'op': 'filter', 'column': 'heavy', 'length': true}",
                   is_tight ? 3 : 200);
    for (int position = 0; position < 2 * 201; position++) {
        hr_row *row = test_next(iter);
        if (!row) continue;
        const uint8_t *bytes = hr_row_get(row, "heavy")->data;
        ck_assert(bytes[0] == position % 201 && bytes[HEAVY_BYTES - 1] == position % 201);
        hr_row_free(row);
    }
    hr_iter_free(iter);
    int once = is_cached ? 200 : 400;
    if (is_tight)
        ck_assert_int_ge(calls, 2 * once - once * 30 / 200);
    else
        ck_assert_int_eq(calls, once);
    if (is_cached && is_tight) ASSERT_CONTAINS(test_notices(), "full");
}

TEST(the_budget_shortens_the_queue) {
    hr_iter *iter = open_heavy("", 1);
    hr_row_free(test_next(iter));
    usleep(50000);
    ck_assert_int_le(calls, 1 + 10 + 2); /* taken, in a megabyte, and one in each thread */
    hr_iter_free(iter);
}

TEST(a_shuffle_buffer_that_cannot_fit_says_so) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &heavy_column, 1, HR_UNKNOWN, read_heavy, NULL);
    test_add_stages(pipeline, "{'op': 'shuffle', 'buffer_size': 100}");
    ck_assert_str_eq(test_transcript(pipeline, HR_ARGS(hr_int("memory", 2)), "heavy"),
                     "! the rows of a stream that wait in buffers need more than the 2 MB of \"memory\"");

    pipeline = test_numbers(10);
    test_add_stages(pipeline, "{'op': 'repeat'}, {'op': 'shuffle', 'buffer_size': 1000000}");
    const char *message = test_refusal(pipeline, HR_ARGS(hr_int("memory", 2)));
    ASSERT_CONTAINS(message, "a buffer of 1000000 rows needs");
}
