#include "engine/pipeline/queue.h"

#include "core/cpu.h"
#include "engine/pipeline/pacing.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

typedef struct {
    hr_row *row;
    bool ready;
} slot;

typedef struct {
    hr_queue *queue;
    pthread_t id;
    hr_worker worker;
} worker_thread;

/* Outputs are numbered from the last restart, on through the epochs. */
typedef struct {
    uint64_t item;
    size_t sample;
} place;

struct hr_queue {
    const hr_row_plan *plan;
    hr_worker_hooks hooks;
    hr_row_pool *pool;
    worker_thread *threads;
    size_t thread_count;   /* that are running */
    atomic_bool stop;      /* workers drop what they are doing; changed under the lock */
    atomic_bool cancelled; /* likewise */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work_available, output_changed;
    hr_pacing pacing;
    uint64_t first_epoch, item_count;
    uint64_t popped, started; /* slots hold the outputs between these two */
    place unclaimed;
    size_t active_runs, ready_bytes;
    bool running, exiting;
    hr_status failure; /* the earliest in output order, so that it is the same at any thread count */
    place failure_place;
    hr_error failure_message;
    slot slots[HR_DEEPEST_PREFETCH];
};

typedef struct {
    hr_row *row;
    place start;
    size_t count;
    bool finished;
} piece;

typedef struct {
    piece pieces[HR_LONGEST_RUN_ITEMS];
    size_t piece_count, samples;
} run;

static slot *slot_of(hr_queue *queue, uint64_t item) {
    return &queue->slots[item % HR_DEEPEST_PREFETCH];
}

static void record_failure(hr_queue *queue, hr_status status, place where, const hr_error *err) {
    place known = queue->failure_place;
    bool is_earlier = where.item < known.item || (where.item == known.item && where.sample < known.sample);
    if (queue->failure != HR_OK && !is_earlier) return;
    queue->failure = status;
    queue->failure_place = where;
    queue->failure_message = *err;
}

static bool can_claim(const hr_queue *queue) {
    if (!queue->running || queue->failure != HR_OK || queue->unclaimed.item == queue->item_count)
        return false;
    if (queue->unclaimed.item < queue->started) return true;
    return hr_pacing_has_room(&queue->pacing, queue->started - queue->popped, queue->ready_bytes);
}

static bool start_item(hr_queue *queue) {
    uint64_t length = queue->plan->length;
    hr_position output = {queue->first_epoch + queue->started / length, queue->started % length};
    hr_row *row;
    hr_error err;
    hr_status status = hr_row_take(queue->pool, hr_row_plan_item(queue->plan, output), &row, &err);
    if (status != HR_OK) {
        record_failure(queue, status, queue->unclaimed, &err);
        return false;
    }
    row->ahead = hr_look_ahead(queue->plan, queue->first_epoch, queue->started, queue->item_count);
    *slot_of(queue, queue->started++) = (slot){row, false};
    return true;
}

static void claim_run(hr_queue *queue, run *out) {
    out->piece_count = out->samples = 0;
    place *next = &queue->unclaimed;
    while (out->samples < queue->pacing.run_samples && out->piece_count < HR_COUNTOF(out->pieces) &&
           can_claim(queue)) {
        if (next->item == queue->started && !start_item(queue)) break;
        hr_row *row = slot_of(queue, next->item)->row;
        size_t count = HR_MIN(row->item.samples - next->sample, queue->pacing.run_samples - out->samples);
        out->pieces[out->piece_count++] = (piece){row, *next, count, false};
        out->samples += count;
        next->sample += count;
        if (next->sample == row->item.samples) *next = (place){next->item + 1, 0};
    }
}

static hr_status do_run(worker_thread *thread, run *work, place *failed, hr_error *err) {
    for (piece *part = work->pieces; part < work->pieces + work->piece_count; part++) {
        failed->item = part->start.item;
        HR_TRY(hr_worker_fill(&thread->worker, part->row, part->start.sample, part->count,
                              &thread->queue->stop, &part->finished, &failed->sample, err));
    }
    return HR_OK;
}

/* Returns whether the consumer has something new to look at. */
static bool publish_run(hr_queue *queue, const run *work, double seconds) {
    size_t largest = 0;
    for (const piece *part = work->pieces; part < work->pieces + work->piece_count; part++) {
        if (!part->finished) continue;
        size_t bytes = hr_row_bytes(part->row);
        slot_of(queue, part->start.item)->ready = true;
        queue->ready_bytes += bytes;
        largest = HR_MAX(largest, bytes);
    }
    hr_pacing_observe(&queue->pacing, work->samples, seconds, largest);
    return slot_of(queue, queue->popped)->ready || queue->failure != HR_OK || !queue->running;
}

static void *work_until_exit(void *argument) {
    worker_thread *thread = argument;
    hr_queue *queue = thread->queue;
    run work;
    hr_error err;
    pthread_mutex_lock(&queue->lock);
    while (!queue->exiting) {
        if (!can_claim(queue)) {
            pthread_cond_wait(&queue->work_available, &queue->lock);
            continue;
        }
        claim_run(queue, &work);
        queue->active_runs++;
        bool leaves_work = can_claim(queue);
        pthread_mutex_unlock(&queue->lock);
        if (leaves_work) pthread_cond_signal(&queue->work_available); /* each worker wakes the next */

        place failed = {0};
        double start = hr_seconds();
        hr_status status = do_run(thread, &work, &failed, &err);
        double seconds = hr_seconds() - start;

        pthread_mutex_lock(&queue->lock);
        queue->active_runs--;
        if (status != HR_OK) record_failure(queue, status, failed, &err);
        if (publish_run(queue, &work, seconds)) {
            pthread_mutex_unlock(&queue->lock); /* or the consumer would wake only to wait for the lock */
            pthread_cond_signal(&queue->output_changed);
            pthread_mutex_lock(&queue->lock);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static hr_status start_thread(hr_queue *queue, worker_thread *thread, hr_error *err) {
    thread->queue = queue;
    hr_status status = hr_worker_init(&thread->worker, queue->plan, queue->hooks, err);
    if (status == HR_OK) {
        errno = pthread_create(&thread->id, NULL, work_until_exit, thread);
        if (errno) status = hr_fail_errno(err, "cannot start worker thread %zu", queue->thread_count + 1);
    }
    if (status != HR_OK) hr_worker_free(&thread->worker);
    return status;
}

/* Workers inherit a mask that leaves the program's own signals to the program's own threads. */
static hr_status start_threads(hr_queue *queue, hr_error *err) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    if (queue->thread_count == queue->pacing.threads) return HR_OK;
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < HR_COUNTOF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    hr_status status = HR_OK;
    while (status == HR_OK && queue->thread_count < queue->pacing.threads) {
        status = start_thread(queue, &queue->threads[queue->thread_count], err);
        queue->thread_count += status == HR_OK;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}

hr_status hr_queue_create(const hr_row_plan *plan, hr_worker_hooks hooks, hr_queue **out, hr_error *err) {
    hr_queue *queue = calloc(1, sizeof *queue);
    *out = NULL;
    if (!queue) return hr_fail_memory(err);
    queue->plan = plan;
    queue->hooks = hooks;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->work_available, NULL);
    pthread_cond_init(&queue->output_changed, NULL);
    hr_pacing_init(&queue->pacing, plan);
    queue->threads = calloc(queue->pacing.threads, sizeof *queue->threads);
    hr_status status = queue->threads ? hr_row_pool_create(plan, &queue->pool, err) : hr_fail_memory(err);
    if (status == HR_OK)
        *out = queue;
    else
        hr_queue_free(queue);
    return status;
}

void hr_queue_restart(hr_queue *queue, uint64_t epoch, uint64_t items) {
    pthread_mutex_lock(&queue->lock);
    queue->running = false;
    atomic_store(&queue->stop, true);
    while (queue->active_runs > 0) pthread_cond_wait(&queue->output_changed, &queue->lock);
    for (uint64_t item = queue->popped; item < queue->started; item++) {
        hr_row_free(slot_of(queue, item)->row);
        *slot_of(queue, item) = (slot){0};
    }
    queue->first_epoch = epoch;
    queue->item_count = items;
    queue->popped = queue->started = queue->ready_bytes = 0;
    queue->unclaimed = (place){0};
    queue->failure = HR_OK;
    atomic_store(&queue->stop, queue->cancelled);
    pthread_mutex_unlock(&queue->lock);
}

void hr_queue_free(hr_queue *queue) {
    if (!queue) return;
    hr_queue_restart(queue, 0, 0);
    pthread_mutex_lock(&queue->lock);
    queue->exiting = true;
    pthread_cond_broadcast(&queue->work_available);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++) {
        pthread_join(queue->threads[i].id, NULL);
        hr_worker_free(&queue->threads[i].worker);
    }
    hr_row_pool_release(queue->pool);
    pthread_cond_destroy(&queue->output_changed);
    pthread_cond_destroy(&queue->work_available);
    pthread_mutex_destroy(&queue->lock);
    free(queue->threads);
    free(queue);
}

void hr_queue_cancel(hr_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->cancelled = true;
    queue->running = false;
    atomic_store(&queue->stop, true);
    pthread_cond_broadcast(&queue->output_changed);
    pthread_mutex_unlock(&queue->lock);
}

hr_status hr_queue_check_cancelled(const hr_queue *queue, hr_error *err) {
    return queue->cancelled ? hr_fail(err, HR_ERR_CANCELLED, "the iterator was cancelled") : HR_OK;
}

static hr_status wait_for_next(hr_queue *queue, hr_error *err) {
    for (;;) {
        HR_TRY(hr_queue_check_cancelled(queue, err));
        queue->running = true;
        if (slot_of(queue, queue->popped)->ready) return HR_OK;
        /* While a run is active, it may still finish this output or fail at an earlier place. */
        if (queue->failure != HR_OK && queue->active_runs == 0)
            return hr_fail(err, queue->failure, "%s", queue->failure_message.message);
        if (can_claim(queue)) pthread_cond_signal(&queue->work_available);
        pthread_cond_wait(&queue->output_changed, &queue->lock);
    }
}

hr_status hr_queue_pop(hr_queue *queue, hr_row **out, hr_error *err) {
    HR_TRY(start_threads(queue, err));
    pthread_mutex_lock(&queue->lock);
    assert(queue->popped < queue->item_count);
    hr_status status = wait_for_next(queue, err);
    bool fits_a_run = false;
    if (status == HR_OK) {
        slot *next = slot_of(queue, queue->popped++);
        *out = next->row;
        *next = (slot){0};
        queue->ready_bytes -= hr_row_bytes(*out);
        fits_a_run = can_claim(queue) &&
                     queue->started - queue->popped + queue->pacing.run_items <= queue->pacing.depth;
    }
    pthread_mutex_unlock(&queue->lock);
    if (fits_a_run) pthread_cond_signal(&queue->work_available);
    return status;
}
