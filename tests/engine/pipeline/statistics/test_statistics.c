/* Planted waits are milliseconds among microseconds, so no machine is slow enough to hide them. */
#include "support/pipelines.h"

#include <jansson.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum { LONG_WAIT = 4000 }; /* microseconds */

typedef struct {
    uint64_t rows;
    unsigned read_wait, function_wait;
    const char *name, *stages;
} planted;

static hr_status read_row(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    const planted *load = context;
    if (load->read_wait) usleep(load->read_wait);
    return hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &row}, err);
}

static hr_status copy(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    const planted *load = context;
    if (load->function_wait) usleep(load->function_wait);
    return hr_sample_set(outputs, 0, inputs, err);
}

static const hr_column row_column = {"row", HR_I64, {0}};

static hr_pipeline *describe(planted *load) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &row_column, 1, load->rows, read_row, load);
    hr_pipeline_transform(
        pipeline, copy, load, &row_column, 1,
        HR_ARGS(hr_text("name", load->name ? load->name : "mine"), hr_text("columns", "row")));
    test_add_stages(pipeline, "%s", load->stages ? load->stages : "{'op': 'batch', 'size': 4}");
    return pipeline;
}

static hr_iter *open_watched(hr_pipeline *pipeline, int threads) {
    return test_open(pipeline, HR_ARGS(hr_bool("statistics", true), hr_int("threads", threads)));
}

static void take(hr_iter *iter, int calls, unsigned wait) {
    for (int i = 0; i < calls; i++) {
        hr_row_free(test_next(iter));
        if (wait) usleep(wait);
    }
}

static json_t *report_of(hr_iter *iter) {
    hr_error err;
    char *text;
    ASSERT_OK(hr_iter_statistics(iter, &text, &err));
    json_t *report = json_loads(text, 0, NULL);
    ck_assert_msg(report, "%s", text);
    hr_free(text);
    return report;
}

static void finish(hr_iter *iter, json_t *report) {
    json_decref(report);
    hr_iter_free(iter);
}

static double number(const json_t *object, const char *key) {
    ck_assert_msg(json_is_number(json_object_get(object, key)), "no number \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

static json_t *find(const json_t *list, const char *key, const char *value) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(list, i), key)), value) == 0)
            return json_array_get(list, i);
    return NULL;
}

static json_t *step(const json_t *report, const char *name) {
    return find(json_object_get(report, "steps"), "name", name);
}

static json_t *advice(const json_t *report, const char *change) {
    return find(json_object_get(json_object_get(report, "verdict"), "advice"), "change", change);
}

static const char *verdict(const json_t *report, const char *key) {
    return json_string_value(json_object_get(json_object_get(report, "verdict"), key));
}

TEST(they_are_refused_unless_asked_for) {
    hr_error err;
    char *text;
    hr_iter *iter = test_open(test_numbers(3), NULL);
    hr_iter_reset_statistics(iter);
    ASSERT_FAILS(hr_iter_statistics(iter, &text, &err), HR_ERR_INVALID, "without the option \"statistics\"");
    ck_assert_ptr_null(text);
    hr_iter_free(iter);
    iter = open_watched(test_numbers(3), 1);
    ASSERT_FAILS(hr_iter_write_trace(iter, test_path("t.json"), &err), HR_ERR_INVALID, "option \"trace\"");
    hr_iter_free(iter);
}

TEST(nothing_is_judged_before_the_first_row) {
    hr_iter *iter = open_watched(test_numbers(3), 2);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "limit"), "unknown");
    ck_assert_double_eq(number(report, "seconds"), 0);
    finish(iter, report);
}

TEST(a_short_run_is_counted_exactly_and_a_reset_forgets_it) {
    planted load = {30, .stages = "{'op': 'cache'}, {'op': 'batch', 'size': 4}"};
    hr_iter *iter = open_watched(describe(&load), 3);
    hr_iter_set_epochs(iter, 0, 1);
    take(iter, 9, 0);
    json_t *report = report_of(iter);
    ck_assert_double_eq(number(report, "outputs"), 8);
    ck_assert_double_eq(number(report, "samples"), 30);
    ck_assert_double_eq(number(step(report, "read callback"), "calls"), 30);
    ck_assert_double_eq(number(step(report, "mine"), "calls"), 30);
    ck_assert_double_eq(number(step(report, "finishing outputs"), "calls"), 8);
    ck_assert_double_eq(number(step(report, "row: cache"), "hit_rate"), 0);
    json_decref(report);

    hr_iter_reset_statistics(iter);
    hr_iter_set_epochs(iter, 1, 2);
    take(iter, 18, 0);
    report = report_of(iter);
    ck_assert_double_eq(number(report, "samples"), 60);
    ck_assert_double_eq(number(step(report, "mine"), "calls"), 0);
    ck_assert_double_eq(number(step(report, "row: cache"), "calls"), 60);
    ck_assert_double_eq(number(step(report, "row: cache"), "hit_rate"), 1);
    finish(iter, report);
}

TEST(a_long_run_is_scaled_up_from_its_sample) {
    enum { ROWS = 1000000 };
    planted load = {ROWS, .stages = "{'op': 'batch', 'size': 1000}"};
    hr_iter *iter = open_watched(describe(&load), 1);
    hr_iter_set_epochs(iter, 0, 1);
    take(iter, 1001, 0);
    json_t *report = report_of(iter);
    ck_assert_double_le(number(step(report, "mine"), "calls"), ROWS);
    ck_assert_double_ge(number(step(report, "mine"), "calls"), ROWS / 2.0);
    finish(iter, report);
}

TEST(a_source_that_sleeps_is_storage_and_wants_threads) {
    planted load = {INT32_MAX, .read_wait = LONG_WAIT};
    hr_iter *iter = open_watched(describe(&load), 1);
    take(iter, 10, 0);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "limit"), "storage");
    ck_assert_str_eq(verdict(report, "step"), "read callback");
    ck_assert_double_gt(number(step(report, "read callback"), "waiting_seconds"), 40 * LONG_WAIT * 1e-6 / 2);
    ck_assert_double_gt(number(advice(report, "threads"), "number"), 1);
    ck_assert_ptr_null(advice(report, "cache")); /* so many rows would not fit */
    finish(iter, report);
}

TEST(a_stream_that_sleeps_wants_a_row_count_and_not_threads) {
    planted load = {HR_UNKNOWN, .read_wait = LONG_WAIT};
    hr_iter *iter = open_watched(describe(&load), 4);
    take(iter, 10, 0);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "limit"), "storage");
    ck_assert_ptr_nonnull(advice(report, "row_count"));
    ck_assert_ptr_null(advice(report, "threads"));
    finish(iter, report);
}

TEST(a_function_that_sleeps_is_a_stage_and_can_be_cached) {
    planted load = {1000, .function_wait = LONG_WAIT};
    hr_iter *iter = open_watched(describe(&load), 2);
    take(iter, 10, 0);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "limit"), "stage");
    ck_assert_str_eq(verdict(report, "step"), "mine");
    ASSERT_CONTAINS(json_string_value(json_object_get(advice(report, "cache"), "text")), "cache \"row\"");
    finish(iter, report);
}

TEST(a_function_of_batches_is_named) {
    planted load = {0, .function_wait = 4 * LONG_WAIT};
    hr_pipeline *pipeline = test_numbers(1000);
    test_add_stages(pipeline, "{'op': 'batch', 'size': 4}");
    hr_pipeline_transform(pipeline, copy, &load, &row_column, 1,
                          HR_ARGS(hr_text("name", "mix up"), hr_text("columns", "row")));
    hr_iter *iter = open_watched(pipeline, 2);
    take(iter, 10, 0);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "step"), "mix up");
    finish(iter, report);
}

TEST(a_decision_is_charged_with_what_it_evaluates) {
    planted load = {50, .function_wait = LONG_WAIT,
                    .stages = "{'op': 'filter', 'column': 'row', 'value': 7}"};
    hr_iter *iter = open_watched(describe(&load), 4);
    hr_iter_set_epochs(iter, 0, 1);
    take(iter, 2, 0);
    json_t *report = report_of(iter), *decision = step(report, "decide filter");
    ck_assert_double_eq(number(decision, "calls"), 50);
    ck_assert_double_gt(number(decision, "inclusive_seconds"), 50 * LONG_WAIT * 1e-6 / 2);
    ck_assert_double_lt(number(decision, "seconds"), number(step(report, "mine"), "seconds"));
    finish(iter, report);
}

TEST(a_consumer_that_sleeps_is_named) {
    planted load = {.rows = 1000};
    hr_iter *iter = open_watched(describe(&load), 2);
    take(iter, 1, 10 * LONG_WAIT);
    hr_iter_reset_statistics(iter);
    take(iter, 8, 10 * LONG_WAIT);
    json_t *report = report_of(iter);
    ck_assert_str_eq(verdict(report, "limit"), "consumer");
    ck_assert_double_ge(number(json_object_get(report, "consumer"), "between_calls_seconds"),
                        80 * LONG_WAIT * 1e-6);
    ck_assert_double_gt(number(advice(report, "consumer"), "gain"), 1);
    finish(iter, report);
}

static hr_status compute(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    for (volatile int i = 0; i < 2000000; i++) continue;
    return hr_sample_set(outputs, 0, inputs, err);
}

TEST(threads_that_queue_for_a_core_are_not_waiting) {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    hr_pipeline *pipeline = test_numbers(64);
    hr_pipeline_transform(pipeline, compute, NULL, &row_column, 1,
                          HR_ARGS(hr_text("name", "sum"), hr_text("columns", "row")));
    hr_iter *iter = open_watched(pipeline, 8);
    take(iter, 64, 0);
    json_t *report = report_of(iter);
    ck_assert_double_lt(number(step(report, "sum"), "waiting_seconds"),
                        number(step(report, "sum"), "seconds") / 2);
    finish(iter, report);
}

static hr_status read_sequence(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    int64_t tokens[3] = {0};
    usleep(LONG_WAIT);
    return hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {1, {1 + (int64_t)row % 3}}, tokens}, err);
}

LOOP_TEST(other_ranks_rows_are_counted_unless_the_padding_is_fixed, 2) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &(hr_column){"tokens", HR_I64, {1, {-1}}}, 1, 32, read_sequence, NULL);
    test_add_stages(pipeline, "{'op': 'padded_batch', 'size': 8, 'pad_shape': %d}", _i ? 3 : -1);
    hr_iter *iter =
        test_open(pipeline, HR_ARGS(hr_bool("statistics", true), hr_int("world", 4), hr_int("threads", 1)));
    hr_iter_set_epochs(iter, 0, 1);
    take(iter, 5, 0);
    json_t *report = report_of(iter);
    ck_assert_double_eq(number(step(report, "read callback"), "calls"), _i ? 8 : 32);
    ck_assert_int_eq(advice(report, "pad_shape") != NULL, !_i);
    if (!_i) ck_assert_double_eq(number(step(report, "other ranks' rows, for padding"), "calls"), 24);
    finish(iter, report);
}

typedef struct {
    hr_iter *iter;
    atomic_bool stop;
    atomic_int reports;
} dashboard;

static void *watch(void *argument) {
    dashboard *board = argument;
    while (!board->stop) {
        char *text;
        if (hr_iter_statistics(board->iter, &text, NULL) != HR_OK) abort();
        if (hr_iter_write_trace(board->iter, "/dev/null", NULL) != HR_OK) abort();
        hr_free(text);
        hr_iter_reset_statistics(board->iter);
        board->reports++;
        usleep(2000);
    }
    return NULL;
}

TEST(watching_from_another_thread_while_tuning_changes_no_output) {
    planted slow = {600, .read_wait = 1000,
                    .stages = "{'op': 'shuffle'}, {'op': 'filter', 'column': 'row', 'operator': '>', "
                              "'value': 99}, {'op': 'batch', 'size': 4}"};
    planted quick = {slow.rows, .stages = slow.stages};
    hr_iter *plain = test_open(describe(&quick), HR_ARGS(hr_int("threads", 1)));
    dashboard board = {.iter = test_open(describe(&slow), HR_ARGS(hr_bool("trace", true)))};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, watch, &board), 0);
    for (int i = 0; i < 250 || board.reports < 3; i++) {
        hr_row *expected = test_next(plain), *found = test_next(board.iter);
        ck_assert_int_eq(!expected, !found);
        if (found) ck_assert_mem_eq(test_row_numbers(found), test_row_numbers(expected), 4 * sizeof(int64_t));
        hr_row_free(expected);
        hr_row_free(found);
    }
    board.stop = true;
    pthread_join(thread, NULL);
    hr_iter_free(plain);
    hr_iter_free(board.iter);
}

TEST(any_name_stays_text_in_the_report_and_the_trace) {
    hr_error err;
    planted load = {8, .name = "a\"},{\\\n\x1b%s"};
    hr_iter *iter = test_open(describe(&load), HR_ARGS(hr_bool("trace", true)));
    take(iter, 2, 0);
    ASSERT_OK(hr_iter_write_trace(iter, test_path("trace.json"), &err));
    json_t *report = report_of(iter), *trace = json_load_file(test_path("trace.json"), 0, NULL);
    ck_assert_ptr_nonnull(step(report, load.name));
    ck_assert_ptr_nonnull(find(json_object_get(trace, "traceEvents"), "name", load.name));
    ASSERT_FAILS(hr_iter_write_trace(iter, test_path("absent/trace.json"), &err), HR_ERR_IO,
                 "absent/trace.json");
    json_decref(trace);
    finish(iter, report);
}
