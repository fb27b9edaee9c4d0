#include "support/pipelines.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* A source that counts its reads, and can fail or stall. */
typedef struct {
    atomic_int reads;
    atomic_bool is_stalled;
    uint64_t first_bad_row; /* 0: none */
} probe;

static hr_status read_probe(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    probe *source = context;
    source->reads++;
    while (source->is_stalled) usleep(200);
    if (row && row == source->first_bad_row) usleep(20000); /* so that later rows fail sooner */
    if (source->first_bad_row && row >= source->first_bad_row)
        return hr_fail(err, HR_ERR_IO, "the disk is gone");
    return hr_sample_set(sample, 0, &(hr_tensor){HR_I64, {0}, &row}, err);
}

static hr_iter *open_probe(probe *source, int threads, const char *stages) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &(hr_column){"row", HR_I64, {0}}, 1, 1000, read_probe, source);
    test_add_stages(pipeline, "%s", stages);
    return test_open(pipeline, HR_ARGS(hr_int("threads", threads)));
}

/* The first row number of the next output; -1 at the end of an epoch. */
static int64_t next_number(hr_iter *iter) {
    hr_row *row = test_next(iter);
    int64_t number = row ? test_row_numbers(row)[0] : -1;
    hr_row_free(row);
    return number;
}

LOOP_TEST(the_first_failure_comes_after_every_output_before_it, 8) {
    int threads = (int[]){1, 2, 7, 16}[_i % 4], size = _i < 4 ? 1 : 10;
    probe source = {.first_bad_row = 137};
    hr_iter *iter = open_probe(&source, threads, _i < 4 ? "" : "{'op': 'batch', 'size': 10}");
    for (int first = 0; first + size <= 137; first += size) ck_assert_int_eq(next_number(iter), first);
    hr_error err;
    for (int call = 0; call < 2; call++) {
        hr_row *row;
        ASSERT_FAILS(hr_iter_next(iter, &row, &err), HR_ERR_IO, "callback: row 137: the disk is gone");
        ck_assert_ptr_null(row);
    }
    hr_iter_free(iter);
}

typedef struct {
    hr_iter *iter;
    probe *source;
} cancellation;

static void *cancel_once_reading(void *argument) {
    cancellation *job = argument;
    while (job->source->reads == 0) usleep(200);
    hr_iter_cancel(job->iter);
    return NULL;
}

TEST(cancelling_wakes_a_caller_while_the_source_is_stuck) {
    probe source = {.is_stalled = true};
    cancellation job = {open_probe(&source, 2, ""), &source};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, cancel_once_reading, &job), 0);
    hr_error err;
    hr_row *row;
    ASSERT_FAILS(hr_iter_next(job.iter, &row, &err), HR_ERR_CANCELLED, "cancelled");
    pthread_join(thread, NULL);
    source.is_stalled = false;
    hr_iter_set_epochs(job.iter, 0, 1);
    ASSERT_FAILS(hr_iter_next(job.iter, &row, &err), HR_ERR_CANCELLED, "cancelled");
    hr_iter_free(job.iter);
}

TEST(workers_run_ahead_exactly_as_far_as_prefetch_says) {
    probe source = {0};
    hr_iter *iter = open_probe(&source, 7, "{'op': 'batch', 'size': 10}, {'op': 'prefetch', 'size': 3}");
    usleep(5000);
    ck_assert_int_eq(source.reads, 0);
    ck_assert_int_eq(next_number(iter), 0);
    while (source.reads < 40) usleep(200);
    usleep(30000);
    ck_assert_int_eq(source.reads, 40);
    hr_iter_free(iter);
}

static hr_status read_megabyte(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    (void)row;
    static const uint8_t megabyte[1 << 20];
    ++*(atomic_int *)context;
    return hr_sample_set(sample, 0, &(hr_tensor){HR_BYTES, {0}, &(hr_span){megabyte, sizeof megabyte}}, err);
}

TEST(large_rows_keep_the_queue_short) {
    atomic_int reads = 0;
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_callback(pipeline, &(hr_column){"blob", HR_BYTES, {0}}, 1, 1000, read_megabyte, &reads);
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 2)));
    for (int i = 0; i < 10; i++) hr_row_free(test_next(iter));
    usleep(50000);
    ck_assert_int_le(reads, 10 + 16);
    hr_iter_free(iter);
}

TEST(nothing_past_the_last_epoch_is_read) {
    probe source = {0};
    hr_iter *iter = open_probe(&source, 7, "{'op': 'batch', 'size': 600}");
    hr_iter_set_epochs(iter, 5, 2);
    const int64_t want[] = {0, 600, -1, 0, 600, -1, -1, -1};
    for (size_t i = 0; i < HR_COUNTOF(want); i++) ck_assert_int_eq(next_number(iter), want[i]);
    hr_iter_free(iter);
    ck_assert_int_eq(source.reads, 2000);
}

TEST(any_epoch_can_be_replayed_from_the_middle_of_another) {
    enum { EPOCHS = 4, BATCHES = 20 };
    probe source = {0};
    hr_iter *iter = open_probe(&source, 7, "{'op': 'shuffle'}, {'op': 'batch', 'size': 50}");
    int64_t first_run[EPOCHS][BATCHES + 1];
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        for (int i = 0; i <= BATCHES; i++) first_run[epoch][i] = next_number(iter);
    ck_assert_mem_ne(first_run[0], first_run[1], sizeof first_run[0]);
    for (int round = 0; round < 40; round++) {
        int epoch = round * 3 % EPOCHS;
        hr_iter_set_epochs(iter, epoch, HR_ENDLESS);
        for (int i = 0; i < round % (BATCHES + 2); i++)
            ck_assert_int_eq(next_number(iter), first_run[epoch][i]);
    }
    hr_iter_free(iter);
}

TEST(a_kept_batch_is_never_overwritten_and_outlives_its_iterator) {
    probe source = {0};
    hr_iter *iter = open_probe(&source, 7, "{'op': 'batch', 'size': 10}");
    hr_row *kept[20];
    for (int batch = 0; batch < 100; batch++) {
        hr_row *row = test_next(iter);
        if (batch % 5 == 0)
            kept[batch / 5] = row;
        else
            hr_row_free(row);
    }
    hr_iter_free(iter);
    for (int i = 0; i < 20; i++) {
        for (int k = 0; k < 10; k++) ck_assert_int_eq(test_row_numbers(kept[i])[k], 50 * i + k);
        ck_assert_ptr_null(hr_row_get(kept[i], "other"));
        hr_row_free(kept[i]);
    }
}

TEST(a_stored_batch_counts_its_samples) {
    hr_error err;
    hr_pipeline *pipeline = test_numbers(7);
    test_add_stages(pipeline, "{'op': 'batch', 'size': 5}");
    ASSERT_OK(hr_convert(pipeline, test_path("batches.mindrecord"), NULL, NULL, &err));
    hr_pipeline_free(pipeline);
    ASSERT_OK(hr_pipeline_load(test_path("batches.mindrecord"), NULL, &pipeline, &err));
    hr_iter *iter = test_open(pipeline, NULL);
    ck_assert(hr_iter_batched(iter));
    for (int i = 0; i < 2; i++) {
        hr_row *row = test_next(iter);
        ck_assert_uint_eq(hr_row_samples(row), i ? 2 : 5);
        hr_row_free(row);
    }
    hr_iter_free(iter);
}
