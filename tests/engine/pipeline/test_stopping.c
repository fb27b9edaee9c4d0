/* Cancelling, and failures in order. What would not stop is endless here, so the runner's time-out judges. */
#include "support/examples.h"

#include <pthread.h>
#include <unistd.h>

#define ENDLESS "{'op': 'repeat'}, "
#define NEVER "{'op': 'filter', 'column': 'row', 'value': -1}"
#define ALWAYS "{'op': 'filter', 'column': 'row', 'operator': '>=', 'value': 0}"

typedef enum { QUICK, SLOW, BAD } row_kind;

typedef struct {
    row_kind kind;
    atomic_int reads;
    hr_iter *iter;
} source;

static hr_status read_row(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    source *rows = context;
    rows->reads++;
    if (rows->kind == SLOW) usleep(20000);
    if (rows->kind == BAD) return hr_fail(err, HR_ERR_IO, "a bad sector");
    return hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &row}, err);
}

/* None of these ever gives an output. */
static const struct {
    row_kind kind;
    uint64_t rows;
    const char *stages;
} stuck[] = {
    {QUICK, 10, ENDLESS NEVER},
    {QUICK, HR_UNKNOWN, NEVER},
    {QUICK, HR_UNKNOWN, "{'op': 'skip', 'count': 1000000000000}"},
    {SLOW, 10, ENDLESS NEVER},
    {SLOW, 10, ENDLESS "{'op': 'batch', 'size': 1000000}"},
    {SLOW, HR_UNKNOWN, "{'op': 'shuffle', 'buffer_size': 100000}"},
    {BAD, 10, "{'op': 'repeat'}"},
    {BAD, HR_UNKNOWN, ""},
};

static void open_stuck(source *rows, size_t which, const hr_observer *observer) {
    rows->kind = stuck[which].kind;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &(hr_column){"row", HR_I64, {0}}, 1, stuck[which].rows, read_row, rows);
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip"), hr_number("max_bad_share", 1)));
    hr_pipeline_observe(pipeline, observer);
    test_add_stages(pipeline, "%s", stuck[which].stages);
    rows->iter = test_open(pipeline, HR_ARGS(hr_int("threads", 3)));
}

static void *cancel_once_reading(void *argument) {
    source *rows = argument;
    while (rows->reads < 4) usleep(200);
    hr_iter_cancel(rows->iter);
    return NULL;
}

LOOP_TEST(cancelling_stops_a_run_that_gives_nothing, HR_COUNTOF(stuck)) {
    source rows = {0};
    open_stuck(&rows, (size_t)_i, test_observer());
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, cancel_once_reading, &rows), 0);
    hr_error err;
    hr_row *row;
    ASSERT_FAILS(hr_iter_next(rows.iter, &row, &err), HR_ERR_CANCELLED, "cancelled");
    pthread_join(thread, NULL);
    hr_iter_free(rows.iter);
    if (rows.kind == SLOW) ck_assert_int_lt(rows.reads, 256); /* it did not finish its look ahead */
}

static bool refuse_to_go_on(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context, (void)task, (void)done, (void)total;
    return false;
}

LOOP_TEST(the_observer_can_stop_a_run_that_gives_nothing, HR_COUNTOF(stuck)) {
    source rows = {0};
    open_stuck(&rows, (size_t)_i, &(hr_observer){.progress = refuse_to_go_on});
    hr_error err;
    hr_row *row;
    ASSERT_FAILS(hr_iter_next(rows.iter, &row, &err), HR_ERR_CANCELLED, "cancelled");
    hr_iter_free(rows.iter);
}

LOOP_TEST(cancelling_with_a_full_queue_gives_no_more_and_keeps_the_position, 2) {
    test_corpus corpus = {.rows = 100000};
    hr_pipeline *pipeline = test_corpus_pipeline(&corpus, _i ? ALWAYS : "");
    test_add_stages(pipeline, "{'op': 'prefetch', 'size': 4}");
    hr_iter *iter = test_open(pipeline, NULL);
    ck_assert_str_eq(test_take(iter, "row", 2), "0 1");
    while (corpus.reads < 6) usleep(200);
    hr_iter_cancel(iter);
    ck_assert_str_eq(test_take(iter, "row", 1), "! the iterator was cancelled");
    hr_error err;
    char *state;
    ASSERT_OK(hr_iter_state(iter, &state, &err));
    ASSERT_CONTAINS(state, "\"taken\": 2,");
    hr_free(state);
    hr_iter_free(iter);
}

/* Every row from 700 fails, and the first of them last. */
static hr_status fail_late(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    int64_t row = *(const int64_t *)inputs->data;
    if (row == 700) usleep(10000);
    return row >= 700 ? hr_fail(err, HR_ERR_CORRUPT, "spoilt") : hr_sample_set(outputs, 0, inputs, err);
}

static const struct {
    const char *before, *after;
    int batch;
} places[] = {
    {ALWAYS, "", 1},
    {"", ALWAYS, 1},
    {"", ALWAYS ", " ALWAYS, 1},
    {ALWAYS, "{'op': 'batch', 'size': 30}", 30},
    {"", ALWAYS ", {'op': 'batch', 'size': 30}", 30},
};

LOOP_TEST(a_failure_in_a_stream_comes_after_every_output_before_it, 3 * HR_COUNTOF(places)) {
    int threads = (int[]){1, 2, 16}[_i % 3], batch = places[_i / 3].batch;
    hr_pipeline *pipeline = test_numbers(2000);
    test_add_stages(pipeline, "%s", places[_i / 3].before);
    hr_pipeline_transform(pipeline, fail_late, NULL, &(hr_column){"row", HR_I64, {0}}, 1,
                          HR_ARGS(hr_text("name", "check"), hr_text("columns", "row")));
    test_add_stages(pipeline, "%s", places[_i / 3].after);
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", threads)));
    for (int first = 0; first + batch <= 700; first += batch) {
        hr_row *row = test_next(iter);
        if (test_row_numbers(row)[0] != first) ck_abort_msg("row %d is out of order", first);
        hr_row_free(row);
    }
    for (int call = 0; call < 2; call++)
        ck_assert_str_eq(test_take(iter, "row", 1), "! arrays: row 700: check: spoilt");
    hr_iter_free(iter);
}
