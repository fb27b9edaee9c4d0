/* The workers' side of the queue. A worker helps with the dealer's probe if there is one, or deals, or fills
 * a run of samples. */
#include "core/cpu.h"
#include "core/parallel.h"
#include "core/remote/process.h"
#include "core/thread_time.h"
#include "engine/pipeline/queue_state.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

typedef struct {
    hr_row *row;
    hr_queue_place start;
    size_t count;
    bool finished;
} piece;

typedef struct {
    piece pieces[HR_LONGEST_RUN_ITEMS];
    size_t piece_count, samples;
} run;

static void record_failure(hr_queue *queue, hr_status status, hr_queue_place where, const hr_error *err) {
    hr_queue_place known = queue->failure_place;
    bool is_earlier = where.step < known.step || (where.step == known.step && where.sample < known.sample);
    if (queue->failure != HR_OK && !is_earlier) return;
    queue->failure = status;
    queue->failure_place = where;
    queue->failure_message = *err;
}

static bool could_deal_given_room(const hr_queue *queue) {
    return queue->running && queue->failure == HR_OK && !queue->dealing && queue->has_more;
}

static bool can_deal(hr_queue *queue) {
    size_t steps = queue->dealt - queue->popped;
    if (!could_deal_given_room(queue)) return false;
    /* An epoch's end takes no room, but a run of empty epochs must not go on for ever. */
    size_t outputs = steps - HR_MIN(queue->rowless, HR_CEIL_DIV(steps, 2));
    return steps < HR_DEEPEST_PREFETCH && hr_pacing_make_room(&queue->pacing, outputs, queue->ready_bytes);
}

static bool can_claim(const hr_queue *queue) {
    if (!queue->running || queue->unclaimed.step == queue->dealt) return false;
    return queue->failure == HR_OK || queue->unclaimed.step < queue->failure_place.step;
}

static bool can_help(const hr_queue *queue) {
    return queue->job && atomic_load(&queue->job->unclaimed) < queue->job->count;
}

bool hr_pool_has_work(hr_queue *queue) {
    return can_claim(queue) || can_help(queue) || can_deal(queue);
}

static void pass_rowless_steps(hr_queue *queue) {
    while (queue->unclaimed.step < queue->dealt && !hr_queue_entry(queue, queue->unclaimed.step)->row)
        queue->unclaimed.step++;
}

/* Puts what the dealer gave into the next entry, whose receipt is filled already. */
static void enter(hr_queue *queue, hr_status status, const hr_item *item, hr_error *err) {
    hr_entry *entry = hr_queue_entry(queue, queue->dealt);
    entry->row = NULL;
    if (status == HR_OK && item->rows) {
        status = hr_row_take(queue->rows, item, &entry->row, err);
        if (status != HR_OK) hr_ticket_release(item->ticket);
    }
    if (status != HR_OK) {
        hr_receipt_free(&entry->receipt);
        record_failure(queue, status, (hr_queue_place){queue->dealt, 0}, err);
        return;
    }
    if (entry->row && queue->plan->locates_pictures) entry->row->ahead = hr_look_ahead(&queue->dealer, item);
    if (entry->row && queue->plan->reads_remote) entry->row->outlook = hr_take_outlook(&queue->dealer);
    entry->ready = !entry->row;
    queue->rowless += !entry->row;
    queue->unclaimed_samples += item->work.count;
    queue->has_more = hr_dealer_has_more(&queue->dealer);
    queue->dealt++;
    pass_rowless_steps(queue);
}

static void note_room(hr_queue *queue) {
    if (hr_stopwatch_is_running(&queue->full)) hr_stopwatch_stop(&queue->full, hr_seconds());
}

static void deal_indexed(hr_queue *queue) {
    note_room(queue);
    hr_item item;
    hr_error err;
    hr_receipt *receipt = &hr_queue_entry(queue, queue->dealt)->receipt;
    enter(queue, hr_dealer_next(&queue->dealer, NULL, &item, receipt, &err), &item, &err);
}

static hr_meter *meter_of(hr_thread *thread) {
    return &thread->worker.evaluator.meter;
}

/* A stretch of work that a thread does without the lock. */
typedef struct {
    hr_stopwatch *watch;
    hr_event event;
} shift;

static shift begin_shift(hr_thread *thread, hr_stopwatch *watch, hr_event_kind kind, size_t samples) {
    hr_meter_end(meter_of(thread));
    double now = hr_seconds();
    hr_stopwatch_start(watch, now);
    return (shift){watch, {kind, thread->index + 1, now, now, samples}};
}

/* Returns its length in seconds. */
static double end_shift(hr_thread *thread, shift *done) {
    hr_meter_end(meter_of(thread));
    done->event.end = hr_seconds();
    hr_stopwatch_stop(done->watch, done->event.end);
    hr_queue_trace(thread->queue, done->event);
    if (thread->queue->ledger) hr_meter_review(meter_of(thread), done->event.end);
    return done->event.end - done->event.start;
}

static void probe(hr_thread *thread, hr_probe_job *job) {
    shift probing = begin_shift(thread, &thread->working, HR_EVENT_PROBE, 0);
    hr_probe_work(job, &thread->worker.evaluator);
    end_shift(thread, &probing);
}

static void share_job(void *dealing_thread, hr_probe_job *job, hr_evaluator *evaluator) {
    (void)evaluator;
    hr_thread *thread = dealing_thread;
    hr_queue *queue = thread->queue;
    hr_meter_end(meter_of(thread));
    hr_stopwatch_stop(&thread->dealing, hr_seconds());
    pthread_mutex_lock(&queue->lock);
    queue->open_job = queue->job = job;
    pthread_cond_signal(&queue->work_available);
    pthread_mutex_unlock(&queue->lock);
    probe(thread, job);
    pthread_mutex_lock(&queue->lock);
    queue->job = NULL;
    while (queue->job_helpers > 0) pthread_cond_wait(&queue->job_left, &queue->lock);
    queue->open_job = NULL;
    queue->counted.probed += (double)job->count;
    pthread_mutex_unlock(&queue->lock);
    hr_stopwatch_start(&thread->dealing, hr_seconds());
}

static void help_with_job(hr_thread *thread) {
    hr_queue *queue = thread->queue;
    hr_probe_job *job = queue->job;
    queue->job_helpers++;
    pthread_cond_signal(&queue->work_available); /* each worker wakes the next */
    pthread_mutex_unlock(&queue->lock);
    probe(thread, job);
    pthread_mutex_lock(&queue->lock);
    if (queue->job == job) queue->job = NULL; /* it is used up, or was stopped */
    if (--queue->job_helpers == 0) pthread_cond_signal(&queue->job_left);
}

static bool consumer_has_news(hr_queue *queue) {
    bool is_ready = queue->popped < queue->dealt && hr_queue_entry(queue, queue->popped)->ready;
    return is_ready || queue->failure != HR_OK || !queue->running;
}

static void deal_streamed(hr_thread *thread) {
    hr_queue *queue = thread->queue;
    hr_crew crew = {&thread->worker.evaluator, &queue->stop, queue->most_threads > 1 ? share_job : NULL,
                    thread};
    hr_receipt *receipt = &hr_queue_entry(queue, queue->dealt)->receipt;
    queue->dealing = true;
    note_room(queue);
    if (queue->unclaimed_samples >= queue->pacing.run_samples) pthread_cond_signal(&queue->work_available);
    pthread_mutex_unlock(&queue->lock);

    hr_item item;
    hr_error err;
    shift dealing = begin_shift(thread, &thread->dealing, HR_EVENT_DEAL, 0);
    hr_meter_begin(meter_of(thread), HR_UNIT_DEAL, NULL);
    hr_status status = hr_dealer_next(&queue->dealer, &crew, &item, receipt, &err);
    double seconds = end_shift(thread, &dealing);

    pthread_mutex_lock(&queue->lock);
    queue->dealing = false;
    queue->dealt_seconds += seconds;
    enter(queue, status, &item, &err);
    if (consumer_has_news(queue)) pthread_cond_signal(&queue->output_changed);
}

static void claim_run(hr_queue *queue, run *out) {
    out->piece_count = out->samples = 0;
    hr_queue_place *next = &queue->unclaimed;
    while (out->samples < queue->pacing.run_samples && out->piece_count < HR_COUNTOF(out->pieces)) {
        while (next->step == queue->dealt && !queue->dealer.stream && can_deal(queue)) deal_indexed(queue);
        if (!can_claim(queue)) break;
        hr_row *row = hr_queue_entry(queue, next->step)->row;
        size_t count = HR_MIN(row->item.work.count - next->sample, queue->pacing.run_samples - out->samples);
        out->pieces[out->piece_count++] = (piece){row, *next, count, false};
        out->samples += count;
        next->sample += count;
        if (next->sample < row->item.work.count) continue;
        *next = (hr_queue_place){next->step + 1, 0};
        pass_rowless_steps(queue);
    }
    queue->unclaimed_samples -= out->samples;
}

static hr_status do_run(hr_thread *thread, run *work, hr_queue_place *failed, hr_error *err) {
    for (piece *part = work->pieces; part < work->pieces + work->piece_count; part++) {
        failed->step = part->start.step;
        HR_TRY(hr_worker_fill(&thread->worker, part->row, part->start.sample, part->count, &part->finished,
                              &failed->sample, err));
    }
    return HR_OK;
}

static void publish_run(hr_queue *queue, const run *work, double seconds) {
    size_t largest = 0;
    for (const piece *part = work->pieces; part < work->pieces + work->piece_count; part++) {
        if (!part->finished) continue;
        size_t bytes = hr_row_bytes(part->row);
        hr_queue_entry(queue, part->start.step)->ready = true;
        queue->ready_outputs++;
        queue->ready_bytes += bytes;
        largest = HR_MAX(largest, bytes);
    }
    hr_pacing_observe(&queue->pacing, work->samples, seconds + queue->dealt_seconds, largest);
    queue->dealt_seconds = 0;
    queue->counted.made += (double)work->samples;
    if (queue->trace && largest > 0)
        hr_trace_add(queue->trace, (hr_event){HR_EVENT_READY, 0, hr_seconds(), 0, queue->ready_outputs});
}

static void fill_run(hr_thread *thread) {
    hr_queue *queue = thread->queue;
    run work;
    claim_run(queue, &work);
    queue->active_runs++;
    bool leaves_work = hr_pool_has_work(queue);
    pthread_mutex_unlock(&queue->lock);
    if (leaves_work) pthread_cond_signal(&queue->work_available); /* each worker wakes the next */

    hr_queue_place failed = {0};
    hr_error err;
    shift filling = begin_shift(thread, &thread->working, HR_EVENT_RUN, work.samples);
    hr_parallel_note_busy(true);
    hr_status status = do_run(thread, &work, &failed, &err);
    hr_parallel_note_busy(false);
    double seconds = end_shift(thread, &filling);
    hr_meter_begin(meter_of(thread), HR_UNIT_QUEUE, NULL);

    pthread_mutex_lock(&queue->lock);
    queue->pacing.thread_bytes =
        HR_MAX(queue->pacing.thread_bytes, thread->worker.evaluator.work.scratch.total);
    queue->active_runs--;
    if (status != HR_OK) record_failure(queue, status, failed, &err);
    publish_run(queue, &work, seconds);
    if (!consumer_has_news(queue)) return;
    pthread_mutex_unlock(&queue->lock); /* or the consumer would wake only to wait for the lock */
    pthread_cond_signal(&queue->output_changed);
    pthread_mutex_lock(&queue->lock);
}

/* Only one thread can deal, so that comes first, unless no other is there to fill what it has dealt. */
static bool should_deal_streamed(hr_queue *queue) {
    if (!queue->dealer.stream) return false;
    return (queue->pacing.threads > 1 || queue->unclaimed_samples < queue->pacing.run_samples) &&
           can_deal(queue);
}

static void wait_for_work(hr_thread *thread) {
    hr_queue *queue = thread->queue;
    hr_meter_end(meter_of(thread));
    if (could_deal_given_room(queue)) hr_stopwatch_start(&queue->full, hr_seconds());
    pthread_cond_wait(&queue->work_available, &queue->lock);
}

/* A thread that autotune no longer wants waits here, and gives up its scratch memory. */
static void park(hr_thread *thread) {
    hr_queue *queue = thread->queue;
    hr_meter_end(meter_of(thread));
    hr_arena_free(&thread->worker.evaluator.work.scratch);
    hr_stopwatch_stop(&thread->on_duty, hr_seconds());
    pthread_cond_signal(&queue->work_available); /* it may have been woken to work */
    while (thread->index >= queue->pacing.threads && !queue->exiting)
        pthread_cond_wait(&queue->threads_changed, &queue->lock);
    hr_stopwatch_start(&thread->on_duty, hr_seconds());
}

static void *work_until_exit(void *argument) {
    hr_thread *thread = argument;
    hr_queue *queue = thread->queue;
    thread->number = hr_thread_number();
    hr_remote_interrupt_by((hr_interruption){.stop = &queue->stop});
    pthread_mutex_lock(&queue->lock);
    while (!queue->exiting) {
        if (thread->index >= queue->pacing.threads)
            park(thread);
        else if (should_deal_streamed(queue))
            deal_streamed(thread);
        else if (can_claim(queue) || (!queue->dealer.stream && can_deal(queue)))
            fill_run(thread);
        else if (can_help(queue))
            help_with_job(thread);
        else
            wait_for_work(thread);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static void free_thread(hr_thread *thread) {
    hr_evaluator_free(&thread->worker.evaluator);
    free(thread);
}

static hr_status start_thread(hr_queue *queue, hr_error *err) {
    size_t index = queue->thread_count;
    hr_thread *thread = queue->threads[index] = malloc(sizeof *thread);
    if (!thread) return hr_fail_memory(err);
    *thread =
        (hr_thread){.queue = queue, .index = index, .worker = {.hooks = queue->hooks, .stop = &queue->stop}};
    hr_status status = hr_evaluator_init(&thread->worker.evaluator, queue->plan, err);
    if (status == HR_OK && queue->ledger)
        status = hr_meter_open(meter_of(thread), queue->ledger, index + 1, err);
    if (status == HR_OK) {
        hr_stopwatch_start(&thread->on_duty, hr_seconds());
        errno = pthread_create(&thread->id, NULL, work_until_exit, thread);
        if (errno) status = hr_fail_errno(err, "cannot start worker thread %zu", index + 1);
    }
    if (status == HR_OK)
        queue->thread_count++;
    else
        free_thread(thread);
    return status;
}

/* Workers inherit a mask that leaves the program's own signals to the program's own threads. */
hr_status hr_pool_start(hr_queue *queue, hr_error *err) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    if (queue->thread_count >= queue->pacing.threads) return HR_OK;
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < HR_COUNTOF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    hr_status status = HR_OK;
    while (status == HR_OK && queue->thread_count < queue->pacing.threads) status = start_thread(queue, err);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}

void hr_pool_end(hr_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->exiting = true;
    pthread_cond_broadcast(&queue->threads_changed);
    pthread_cond_broadcast(&queue->work_available);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++) {
        pthread_join(queue->threads[i]->id, NULL);
        free_thread(queue->threads[i]);
    }
}
