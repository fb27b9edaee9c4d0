#include "core/parallel.h"

#include "core/arena.h"
#include "core/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Waking a thread takes longer than many loops do, so a waiting one spins, then yields, and only then sleeps.
 */
static const double seconds_before_yielding = 20e-6, seconds_before_sleeping = 300e-6;

/* Of the whole process, as the cores are. */
static atomic_int other_busy_threads;

void hr_parallel_note_busy(bool is_busy) {
    atomic_fetch_add_explicit(&other_busy_threads, is_busy ? 1 : -1, memory_order_relaxed);
}

static bool is_crowded(int spare_cores) {
    return atomic_load_explicit(&other_busy_threads, memory_order_relaxed) > spare_cores;
}

/* Something that happens again and again. A thread waits for it to happen more often than it has seen. */
typedef struct {
    _Alignas(64) atomic_uint count;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} event;

static void event_init(event *e) {
    pthread_mutex_init(&e->lock, NULL);
    pthread_cond_init(&e->changed, NULL);
}

static void event_destroy(event *e) {
    pthread_cond_destroy(&e->changed);
    pthread_mutex_destroy(&e->lock);
}

static void event_signal(event *e) {
    atomic_fetch_add(&e->count, 1);
    if (atomic_load(&e->sleepers) == 0) return;
    pthread_mutex_lock(&e->lock);
    pthread_cond_broadcast(&e->changed);
    pthread_mutex_unlock(&e->lock);
}

static void event_await(event *e, unsigned seen, int spare_cores) {
    double start = hr_seconds(), waited = 0;
    while (waited < seconds_before_sleeping) {
        if (atomic_load(&e->count) != seen) return;
        if (waited > seconds_before_yielding || is_crowded(spare_cores)) sched_yield();
        waited = hr_seconds() - start;
    }
    pthread_mutex_lock(&e->lock);
    atomic_fetch_add(&e->sleepers, 1);
    while (atomic_load(&e->count) == seen) pthread_cond_wait(&e->changed, &e->lock);
    atomic_fetch_sub(&e->sleepers, 1);
    pthread_mutex_unlock(&e->lock);
}

/* Each thread starts on the same share of every loop, whose data its cache is likely to hold already. */
typedef struct {
    _Alignas(64) atomic_size_t unclaimed; /* pieces of the share: the last ones before `end` */
    size_t end;
    hr_parallel *pool;
    pthread_t handle;
} member;

struct hr_parallel {
    hr_arena arena;
    member *members; /* the caller is the first */
    int threads, spare_cores;

    /* The current loop. Only a thread that holds an unfinished piece may read these, or a member's `end`. */
    size_t count, grain;
    hr_piece_fn run;
    const void *context;

    atomic_size_t unfinished;
    atomic_bool stopping;
    event started, finished; /* loops; the order to stop counts as a start */
};

static bool claim(member *owner, size_t *piece) {
    size_t unclaimed = atomic_load(&owner->unclaimed);
    while (unclaimed > 0) {
        if (!atomic_compare_exchange_weak(&owner->unclaimed, &unclaimed, unclaimed - 1)) continue;
        *piece = owner->end - unclaimed;
        return true;
    }
    return false;
}

static void run_piece(const hr_parallel *pool, size_t piece, int thread) {
    size_t begin = piece * pool->grain;
    pool->run(pool->context, (hr_piece){begin, HR_MIN(begin + pool->grain, pool->count), thread});
}

/* After its own share a thread takes from the others, so no loop waits for a thread that has no core. */
static void work(hr_parallel *pool, int thread) {
    size_t done = 0, piece;
    for (int i = 0; i < pool->threads; i++) {
        member *owner = &pool->members[(thread + i) % pool->threads];
        for (; claim(owner, &piece); done++) run_piece(pool, piece, thread);
    }
    if (done > 0 && atomic_fetch_sub(&pool->unfinished, done) == done) event_signal(&pool->finished);
}

static void *serve(void *argument) {
    member *self = argument;
    hr_parallel *pool = self->pool;
    for (unsigned seen = 0;;) {
        /* Here it holds no piece. If its core were taken during one, the whole loop would wait. */
        if (is_crowded(pool->spare_cores)) sched_yield();
        event_await(&pool->started, seen, pool->spare_cores);
        seen = atomic_load(&pool->started.count);
        if (atomic_load(&pool->stopping)) return NULL;
        work(pool, (int)(self - pool->members));
    }
}

void hr_parallel_for(hr_parallel *pool, size_t count, size_t grain, hr_piece_fn run, const void *context) {
    size_t pieces = HR_CEIL_DIV(count, grain), threads = (size_t)pool->threads;
    pool->count = count;
    pool->grain = grain;
    pool->run = run;
    pool->context = context;
    if (pieces <= 1 || threads == 1) {
        for (size_t piece = 0; piece < pieces; piece++) run_piece(pool, piece, 0);
        return;
    }
    unsigned loops_finished = atomic_load(&pool->finished.count);
    atomic_store(&pool->unfinished, pieces);
    for (size_t i = 0, begin = 0; i < threads; i++) {
        size_t end = HR_CEIL_DIV(pieces * (i + 1), threads);
        pool->members[i].end = end;
        atomic_store(&pool->members[i].unclaimed, end - begin);
        begin = end;
    }
    event_signal(&pool->started);
    work(pool, 0);
    event_await(&pool->finished, loops_finished, pool->spare_cores);
}

hr_status hr_parallel_create(int threads, hr_parallel **out, hr_error *err) {
    assert(threads >= 1);
    *out = NULL;
    hr_arena arena = {0};
    hr_parallel *pool = hr_arena_array(&arena, 1, sizeof *pool);
    member *members = hr_arena_array(&arena, (size_t)threads, sizeof *members);
    if (!pool || !members) {
        hr_arena_free(&arena);
        return hr_fail_memory(err);
    }
    pool->arena = arena;
    pool->members = members;
    pool->spare_cores = HR_MAX(hr_cpu_count() - threads, 0);
    event_init(&pool->started);
    event_init(&pool->finished);
    for (pool->threads = 1; pool->threads < threads; pool->threads++) {
        member *next = &members[pool->threads];
        next->pool = pool;
        errno = pthread_create(&next->handle, NULL, serve, next);
        if (errno == 0) continue;
        hr_status status = hr_fail_errno(err, "cannot start thread %d of %d", pool->threads + 1, threads);
        hr_parallel_free(pool);
        return status;
    }
    *out = pool;
    return HR_OK;
}

void hr_parallel_free(hr_parallel *pool) {
    if (!pool) return;
    atomic_store(&pool->stopping, true);
    event_signal(&pool->started);
    for (int i = 1; i < pool->threads; i++) pthread_join(pool->members[i].handle, NULL);
    event_destroy(&pool->started);
    event_destroy(&pool->finished);
    hr_arena_free(&pool->arena);
}

int hr_parallel_threads(const hr_parallel *pool) {
    return pool->threads;
}
