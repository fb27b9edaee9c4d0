#include "command.h"
#include "explain_text.h"
#include "terminal.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static const double default_seconds = 3;

/* This much of the time is left out of the figures, so that they are of a tuned pipeline with a full queue.
 */
static const double warm_up_share = 0.25;

/* A pipeline that gives fewer in that time keeps its warm-up, or the figures might be of no output at all. */
enum { LEAST_ROWS_OF_WARM_UP = 4 };

static const double longest_nap = 0.05; /* so that Ctrl-C is noticed */

typedef struct {
    hr_iter *iter;
    double consumer_seconds;
    double end;
    bool timed_out;
} trial;

/* With small rows, reading the exact clock after each would make this command the slow consumer. */
static double rough_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static bool has_time(const trial *state) {
    return rough_seconds() < state->end && !is_interrupted();
}

/* A row may take for ever, as when a filter drops all of an endless input. */
static bool on_progress(void *context, const char *task, uint64_t done, uint64_t total) {
    trial *state = context;
    if (!state->iter) return show_progress(task, done, total);
    state->timed_out = !has_time(state);
    return !state->timed_out;
}

static hr_status open_timed(const arguments *args, trial *state, hr_error *err) {
    option_list options =
        options_with(args, HR_ARGS(hr_bool("statistics", true), hr_bool("trace", flag_value(args, "trace"))));
    hr_pipeline *pipeline;
    hr_status status = load_input(args, &pipeline, err);
    if (status != HR_OK) return status;
    hr_pipeline_observe(pipeline, &(hr_observer){terminal_observer.notice, on_progress, state});
    status = hr_iter_open(pipeline, options.list, &state->iter, err);
    hr_pipeline_free(pipeline);
    return status;
}

static void imitate_consumer(const trial *state) {
    double until = seconds_now() + state->consumer_seconds;
    while (has_time(state) && seconds_now() < until) {
        double nap = fmin(until - seconds_now(), longest_nap);
        nanosleep(&(struct timespec){0, (long)(nap * 1e9)}, NULL);
    }
}

static hr_status drive(trial *state, double seconds, hr_error *err) {
    double start = rough_seconds(), warm_until = start + warm_up_share * seconds;
    state->end = start + seconds;
    uint64_t rows = 0, rows_before_epoch = 0;
    double now;
    do {
        hr_row *row;
        hr_status status = hr_iter_next(state->iter, &row, err);
        if (status != HR_OK) return status == HR_ERR_CANCELLED && state->timed_out ? HR_OK : status;
        if (!row && rows == rows_before_epoch) return HR_OK; /* an empty epoch */
        if (!row) rows_before_epoch = rows;
        rows += row != NULL;
        if (row && state->consumer_seconds > 0) imitate_consumer(state);
        hr_row_free(row);
        now = rough_seconds();
        if (now >= warm_until && now < state->end) {
            if (rows >= LEAST_ROWS_OF_WARM_UP) hr_iter_reset_statistics(state->iter);
            warm_until = INFINITY;
        }
    } while (now < state->end && !is_interrupted());
    return HR_OK;
}

static hr_status report(const arguments *args, hr_iter *iter, hr_error *err) {
    char *json;
    hr_status status = hr_iter_statistics(iter, &json, err);
    if (status != HR_OK) return status;
    clear_progress();
    if (flag_value(args, "json"))
        puts(json);
    else if (!print_explanation(json))
        status = fail(err, HR_ERR_MEMORY, "out of memory");
    hr_free(json);
    const char *trace = flag_text(args, "trace");
    return status == HR_OK && trace ? hr_iter_write_trace(iter, trace, err) : status;
}

/* A pipeline that fails or is interrupted is still explained, as far as it ran. */
static hr_status run(const arguments *args, hr_error *err) {
    trial state = {.consumer_seconds = flag_number(args, "consumer-ms", 0) / 1000};
    hr_status status = open_timed(args, &state, err);
    if (status != HR_OK) return status;
    catch_interrupts();
    status = drive(&state, flag_number(args, "seconds", default_seconds), err);
    if (status == HR_OK && is_interrupted()) status = fail(err, HR_ERR_CANCELLED, "interrupted");
    hr_error unreported;
    hr_status reported = report(args, state.iter, status == HR_OK ? err : &unreported);
    hr_iter_free(state.iter);
    return status == HR_OK ? reported : status;
}

static const flag flags[] = {
    {"seconds", FLAG_NUMBER, "S", NULL,
     "Runs this long, of which the first quarter is a warm-up; 3 by default."},
    {"consumer-ms", FLAG_NUMBER, "MS", NULL, "Holds each batch this long, as a training step would."},
    {"trace", FLAG_TEXT, "FILE", NULL, "Writes the latest events to this file, for Perfetto."},
    JSON_FLAG,
    SHARD_FLAG,
    USAGE_FLAG,
    BAD_ROWS_FLAG,
    RUN_FLAGS,
};

const command explain_command = {
    "explain",
    "INPUT",
    1,
    1,
    "Shows the plan, where the time goes, what limits the pipeline and what to change.",
    flags,
    COUNTOF(flags),
    run};
