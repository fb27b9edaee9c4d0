/* Threads, descriptors and memory stay level, however long a pipeline runs and however often it is dropped.
 */
#include "support/examples.h"

#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

/* Defined only under a sanitizer, whose allocator mallinfo2() does not see. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak)); /* NOLINT */

typedef struct {
    long threads, descriptors, heap_bytes;
} levels;

static long count_entries(const char *path) {
    DIR *folder = opendir(path);
    long count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static long heap_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes) return (long)__sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

static levels measure(void) {
    return (levels){count_entries("/proc/self/task"), count_entries("/proc/self/fd"), heap_bytes()};
}

/* A leak grows in every stretch of work, but a pool only until it is full. */
static void assert_level(void (*work)(void *context), void *context) {
    enum { STRETCHES = 8 };
    /* A sanitizer counts exactly. mallinfo2() also counts what each thread keeps for reuse. */
    long spare_bytes = __sanitizer_get_current_allocated_bytes ? 1000 : 200000;
    levels first = measure(), before, after = first;
    int stretches = 0;
    do {
        before = after;
        work(context);
        after = measure();
    } while (after.heap_bytes > before.heap_bytes + spare_bytes && ++stretches < STRETCHES);
    ck_assert_int_le(after.heap_bytes, before.heap_bytes + spare_bytes);
    ck_assert_int_eq(after.descriptors, first.descriptors);

    /* A thread that has been joined may stay listed for a moment. */
    for (int wait = 0; wait < 5000 && measure().threads > first.threads; wait++) usleep(1000);
    ck_assert_int_le(measure().threads, first.threads);
}

#define BATCH "{'op': 'padded_batch', 'size': 16}, {'op': 'prefetch', 'size': 2}"
#define FILTER "{'op': 'filter', 'column': 'tokens', 'length': true}"

typedef enum { INDEXED, SEQUENTIAL, RECORDS } source_kind;

static const struct {
    source_kind source;
    const char *stages; /* %s is a folder */
} cases[] = {
    {INDEXED, "{'op': 'shuffle'}, " BATCH},
    {SEQUENTIAL, FILTER ", {'op': 'shuffle', 'buffer_size': 20}, " BATCH},
    {RECORDS, "{'op': 'shuffle'}, {'op': 'pack', 'columns': 'tokens', 'length': 8}, " BATCH},
    {INDEXED, "{'op': 'cache'}, {'op': 'shuffle'}, " FILTER ", " BATCH},
    {RECORDS, "{'op': 'cache', 'path': '%s'}, {'op': 'shuffle'}, " BATCH},
};

static hr_pipeline *build(int which) {
    static test_corpus corpus = {.rows = 100, .lengths = "314252"};
    corpus.is_sequential = cases[which].source == SEQUENTIAL;
    hr_pipeline *pipeline = test_corpus_pipeline(&corpus, "");
    if (cases[which].source == RECORDS) {
        hr_error err;
        const char *path = test_path("set.mindrecord");
        ASSERT_OK(hr_convert(pipeline, path, HR_ARGS(hr_int("shards", 2)), NULL, &err));
        hr_pipeline_free(pipeline);
        ASSERT_OK(hr_pipeline_load(path, NULL, &pipeline, &err));
    } else {
        corpus.bad_row = 7;
        hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    }
    test_add_stages(pipeline, cases[which].stages, test_path("cache"));
    return pipeline;
}

static void run_epochs(hr_iter *iter, uint64_t count) {
    uint64_t first = hr_iter_epoch(iter);
    hr_iter_set_epochs(iter, first, count); /* so that nothing is in flight afterwards */
    while (hr_iter_epoch(iter) < first + count) hr_row_free(test_next(iter));
}

static void run_200_epochs(void *iter) {
    run_epochs(iter, 200);
}

LOOP_TEST(two_hundred_epochs, HR_COUNTOF(cases)) {
    hr_iter *iter = test_open(build(_i), HR_ARGS(hr_int("threads", 3)));
    run_epochs(iter, 20);
    assert_level(run_200_epochs, iter);
    hr_iter_free(iter);
}

static void drop_after_one_batch(const hr_pipeline *pipeline, int times) {
    for (int i = 0; i < times; i++) {
        hr_error err;
        hr_iter *iter;
        if (hr_iter_open(pipeline, HR_ARGS(hr_int("threads", 2)), &iter, &err) != HR_OK)
            ck_abort_msg("%s", err.message);
        hr_row_free(test_next(iter));
        hr_iter_free(iter);
    }
}

static void drop_1000_times(void *pipeline) {
    drop_after_one_batch(pipeline, 1000);
}

LOOP_TEST(a_thousand_iterators_dropped_after_one_batch, HR_COUNTOF(cases)) {
    hr_pipeline *pipeline = build(_i);
    drop_after_one_batch(pipeline, 30);
    assert_level(drop_1000_times, pipeline);
    hr_pipeline_free(pipeline);
}
