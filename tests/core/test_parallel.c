#include "core/cpu.h"
#include "core/parallel.h"
#include "support/test.h"

#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    int *visits;
    size_t *piece_of; /* by item: where its piece began */
    size_t *by_thread;
} tally;

/* Nothing here is atomic, so ThreadSanitizer checks the pool's promises too. */
static void count_visits(const void *context, hr_piece piece) {
    const tally *t = context;
    for (size_t i = piece.begin; i < piece.end; i++) {
        t->visits[i]++;
        t->piece_of[i] = piece.begin;
        t->by_thread[piece.thread]++;
    }
}

static const int thread_counts[] = {1, 2, 5};

LOOP_TEST(every_item_runs_once_in_the_same_pieces, HR_COUNTOF(thread_counts)) {
    hr_error err;
    hr_parallel *pool;
    ASSERT_OK(hr_parallel_create(thread_counts[_i], &pool, &err));
    ck_assert_int_eq(hr_parallel_threads(pool), thread_counts[_i]);
    for (size_t count = 0; count < 150; count++) {
        size_t grain = 1 + count % 7, total = 0, wrong = 0;
        tally t = {hr_arena_array(test_arena(), count, sizeof(int)),
                   hr_arena_array(test_arena(), count, sizeof(size_t)),
                   hr_arena_array(test_arena(), thread_counts[_i], sizeof(size_t))};
        hr_parallel_for(pool, count, grain, count_visits, &t);
        for (size_t i = 0; i < count; i++) wrong += t.visits[i] != 1 || t.piece_of[i] != i / grain * grain;
        for (int thread = 0; thread < thread_counts[_i]; thread++) total += t.by_thread[thread];
        ck_assert_uint_eq(wrong, 0);
        ck_assert_uint_eq(total, count);
    }
    hr_parallel_free(pool);
}

static atomic_int arrived, met;

static void wait_for_the_others(const void *context, hr_piece piece) {
    (void)piece;
    int everyone = *(const int *)context;
    arrived++;
    for (double start = hr_seconds(); arrived < everyone && hr_seconds() - start < 20;) usleep(100);
    met += arrived == everyone;
}

TEST(sleeping_threads_wake_and_run_at_once) {
    hr_error err;
    hr_parallel *pool;
    int threads = 3;
    ASSERT_OK(hr_parallel_create(threads, &pool, &err));
    usleep(20000);
    double start = hr_seconds();
    hr_parallel_for(pool, threads, 1, wait_for_the_others, &threads);
    ck_assert_int_eq(met, threads);
    ck_assert_double_lt(hr_seconds() - start, 20);
    hr_parallel_free(pool);
}
