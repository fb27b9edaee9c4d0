/* The tuner's decisions on an imagined machine, whose clock is ours, and then on real threads. */
#include "engine/pipeline/autotune.h"
#include "support/pipelines.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    double cpu, wait;   /* of a sample, in seconds */
    double most_waits;  /* that the storage serves at once; 0: any number */
    double taken_share; /* of the cores, by other programs */
    double consumer;    /* its seconds for a sample */
    double full_share;  /* of the time, that the queue is full */
    bool is_serial;
    size_t fixed_threads, most_threads;

    hr_autotune tuner;
    hr_readings now;
    size_t peak_threads, changes, deepenings;
} machine;

enum { CORES = 4 };

static double rate_of(const machine *box) {
    double threads = box->is_serial ? 1 : (double)box->tuner.threads;
    double rate = fmin(threads / (box->cpu + box->wait), CORES * (1 - box->taken_share) / box->cpu);
    if (box->most_waits > 0) rate = fmin(rate, box->most_waits / box->wait);
    return box->consumer > 0 ? fmin(rate, 1 / box->consumer) : rate;
}

static void pass_time(machine *box, double seconds) {
    double samples = rate_of(box) * seconds, on_duty = (double)box->tuner.threads * seconds;
    double starved = seconds - samples * box->consumer, cpu = samples * box->cpu;
    double busy = box->is_serial || starved < 1e-9 ? samples * (box->cpu + box->wait) : on_duty;
    double blocked = box->most_waits > 0 ? busy - cpu : samples * box->wait;
    hr_readings *now = &box->now;
    now->seconds += seconds;
    now->starved += starved;
    now->full += box->full_share * seconds;
    now->on_duty += on_duty;
    *(box->is_serial ? &now->dealing : &now->working) += busy;
    now->cpu += cpu;
    now->queued += busy - cpu - blocked;
    now->made += samples;
}

static void run_until(machine *box, double end) {
    if (box->now.seconds == 0) hr_autotune_init(&box->tuner, CORES, box->fixed_threads);
    while (box->now.seconds < end) {
        pass_time(box, 0.001);
        if (hr_autotune_delay(&box->tuner, &box->now) > 0) continue;
        size_t before = box->tuner.threads;
        box->deepenings += hr_autotune_review(&box->tuner, &box->now,
                                              box->most_threads ? box->most_threads : HR_MOST_TUNED_THREADS);
        box->changes += box->tuner.threads != before;
        box->peak_threads = HR_MAX(box->peak_threads, box->tuner.threads);
    }
}

TEST(slow_storage_gets_enough_threads_quickly_and_keeps_them) {
    machine box = {.cpu = 400e-6, .wait = 10e-3};
    run_until(&box, 0.3);
    ck_assert_double_eq(rate_of(&box), CORES / box.cpu);
    size_t changes = box.changes;
    run_until(&box, 100);
    ck_assert_uint_eq(box.changes, changes);
}

static const machine without_use_for_threads[] = {
    {.cpu = 400e-6},
    {.cpu = 400e-6, .taken_share = 0.8},
    {.cpu = 10e-6, .wait = 5e-3, .is_serial = true},
    {.cpu = 10e-6, .wait = 5e-3, .consumer = 5e-3},
    {.cpu = 10e-6, .wait = 5e-3, .fixed_threads = CORES},
};

LOOP_TEST(threads_that_cannot_help_are_never_tried, HR_COUNTOF(without_use_for_threads)) {
    machine box = without_use_for_threads[_i];
    run_until(&box, 10);
    ck_assert_uint_eq(box.peak_threads, CORES);
}

TEST(growth_stops_at_the_cap_and_soon_after_the_consumer_is_fed) {
    machine capped = {.cpu = 10e-6, .wait = 10e-3, .most_threads = 21};
    run_until(&capped, 10);
    ck_assert_uint_eq(capped.peak_threads, 21);
    machine fed = {.cpu = 10e-6, .wait = 10e-3, .consumer = 500e-6};
    run_until(&fed, 10);
    ck_assert_double_eq(rate_of(&fed), 1 / fed.consumer);
    ck_assert_uint_le(fed.peak_threads, 40);
}

TEST(growth_that_does_not_help_is_undone_and_tried_ever_more_rarely) {
    machine box = {.cpu = 10e-6, .wait = 5e-3, .most_waits = 1};
    run_until(&box, 0.9);
    ck_assert_uint_gt(box.peak_threads, CORES);
    ck_assert_uint_eq(box.tuner.threads, CORES);
    run_until(&box, 100);
    ck_assert_uint_le(box.changes, 16);
}

TEST(threads_are_given_up_when_the_storage_turns_fast) {
    machine box = {.cpu = 400e-6, .wait = 10e-3};
    run_until(&box, 1);
    ck_assert_uint_gt(box.tuner.threads, 100);
    box.wait = 0;
    run_until(&box, 10);
    ck_assert_uint_eq(box.tuner.threads, CORES);
}

TEST(the_queue_deepens_only_if_it_was_full_and_yet_the_consumer_waited) {
    machine boxes[] = {
        {.cpu = 400e-6, .full_share = 0.3},
        {.cpu = 400e-6},
        {.cpu = 400e-6, .full_share = 0.3, .consumer = 1e-3},
        {.cpu = 400e-6, .full_share = 0.3, .taken_share = 0.5},
    };
    for (size_t i = 0; i < HR_COUNTOF(boxes); i++) {
        run_until(&boxes[i], 1);
        ck_assert_int_eq(boxes[i].deepenings > 0, i == 0);
    }
}

TEST(growth_that_a_full_queue_held_back_is_tried_with_a_deeper_one) {
    machine box = {.cpu = 400e-6, .wait = 10e-3, .most_waits = CORES, .full_share = 0.8};
    while (box.deepenings == 0 && box.now.seconds < 1) run_until(&box, box.now.seconds + 0.001);
    ck_assert_int_eq(box.tuner.phase, HR_AUTOTUNE_JUDGING);
    ck_assert_uint_gt(box.tuner.threads, CORES);

    run_until(&box, 0.9); /* depth did not help either */
    ck_assert_uint_eq(box.tuner.threads, CORES);
}

enum { ROW_NUMBERS = 32768 };

static hr_status read_slowly(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)context;
    static const uint64_t zeros[ROW_NUMBERS];
    usleep(5000);
    HR_TRY(hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &row}, err));
    return hr_sample_set(sample, 1, &(hr_tensor){HR_U64, {1, {ROW_NUMBERS}}, (void *)zeros}, err);
}

static hr_iter *open_slow(uint64_t rows, const hr_arg *options) {
    static const hr_column columns[] = {{"row", HR_I64, {0}}, {"ballast", HR_U64, {1, {ROW_NUMBERS}}}};
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, columns, 2, rows, read_slowly, NULL);
    test_add_stages(pipeline, "{'op': 'batch', 'size': 2}");
    return test_open(pipeline, options);
}

/* Returns the most threads that there were. It stops early once there are more than `enough`. */
static int take_in_order(hr_iter *iter, int64_t *next, int batches, int enough) {
    int peak = 0;
    for (int i = 0; i < batches && peak <= enough; i++) {
        hr_row *row = test_next(iter);
        for (int k = 0; k < 2; k++) ck_assert_int_eq(test_row_numbers(row)[k], (*next)++);
        hr_row_free(row);
        peak = HR_MAX(peak, hr_iter_threads(iter));
    }
    return peak;
}

TEST(threads_are_added_for_a_source_that_sleeps_and_the_order_holds) {
    hr_iter *iter = open_slow(INT32_MAX, NULL);
    int cores = hr_iter_threads(iter);
    int64_t next = 0;
    ck_assert_int_gt(take_in_order(iter, &next, 1000 * cores, cores), cores);
    ck_assert_int_le(take_in_order(iter, &next, 300, INT32_MAX), HR_MAX(HR_MOST_TUNED_THREADS, 2 * cores));
    hr_iter_free(iter);
}

LOOP_TEST(no_thread_is_added_if_given_or_for_a_stream_or_beyond_the_budget, 3) {
    const hr_arg *options[] = {HR_ARGS(hr_int("threads", 3)), NULL, HR_ARGS(hr_int("memory", 1))};
    hr_iter *iter = open_slow(_i == 1 ? HR_UNKNOWN : INT32_MAX, options[_i]);
    int threads = hr_iter_threads(iter);
    int64_t next = 0;
    ck_assert_int_eq(take_in_order(iter, &next, 30, threads), threads);
    hr_iter_free(iter);
}

static void *hog(void *stop) {
    while (!*(atomic_bool *)stop) continue;
    return NULL;
}

TEST(no_thread_is_added_because_other_work_takes_the_core) {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one_core, &one_core), 0);
    atomic_bool stop = false;
    pthread_t hogs[6];
    for (size_t i = 0; i < HR_COUNTOF(hogs); i++)
        ck_assert_int_eq(pthread_create(&hogs[i], NULL, hog, &stop), 0);
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", INT32_MAX)));
    test_add_stages(pipeline, "{'op': 'shuffle'}, {'op': 'batch', 'size': 50000}");
    hr_iter *iter = test_open(pipeline, NULL);
    for (int i = 0; i < 10; i++) {
        hr_row_free(test_next(iter));
        ck_assert_int_eq(hr_iter_threads(iter), 1);
    }
    stop = true;
    for (size_t i = 0; i < HR_COUNTOF(hogs); i++) pthread_join(hogs[i], NULL);
    hr_iter_free(iter);
}
