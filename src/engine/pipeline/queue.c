#include "core/cpu.h"
#include "core/thread_time.h"
#include "engine/pipeline/queue_state.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* How long the consumer waits before it lets the observer cancel. */
static const double patience_seconds = 0.2;

static void init_locks(hr_queue *queue) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->work_available, NULL);
    pthread_cond_init(&queue->job_left, NULL);
    pthread_cond_init(&queue->threads_changed, NULL);
    pthread_cond_init(&queue->output_changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

static void init_tuning(hr_queue *queue, bool tunes_threads) {
    size_t threads = (size_t)queue->plan->options.threads;
    if (tunes_threads)
        hr_autotune_init(&queue->tuner, threads, 0);
    else
        hr_autotune_init(&queue->tuner, queue->ledger ? queue->ledger->cores : threads, threads);
    queue->most_threads = tunes_threads ? HR_MAX(2 * threads, HR_MOST_TUNED_THREADS) : threads;
    if (!tunes_threads && queue->plan->prefetch) queue->next_tuning = INFINITY;
}

hr_status hr_queue_create(const hr_row_plan *plan, hr_queue_options options, hr_queue **out, hr_error *err) {
    hr_queue *queue = calloc(1, sizeof *queue);
    *out = NULL;
    if (!queue) return hr_fail_memory(err);
    queue->plan = plan;
    queue->hooks = options.hooks;
    queue->ledger = options.ledger;
    queue->trace = options.ledger ? options.ledger->trace : NULL;
    init_locks(queue);
    init_tuning(queue, options.tunes_threads);
    queue->threads = calloc(queue->most_threads, sizeof(hr_thread *));
    hr_status status = queue->threads ? hr_row_pool_create(plan, &queue->rows, err) : hr_fail_memory(err);
    if (status == HR_OK) status = hr_dealer_init(&queue->dealer, plan, err);
    if (status != HR_OK) {
        hr_queue_free(queue);
        return status;
    }
    hr_pacing_init(&queue->pacing, plan, hr_row_pool_row_bytes(queue->rows));
    *out = queue;
    return HR_OK;
}

void hr_queue_restart(hr_queue *queue, const hr_bookmark *from, uint64_t end_epoch) {
    pthread_mutex_lock(&queue->lock);
    queue->running = false;
    atomic_store(&queue->stop, true);
    while (queue->active_runs > 0 || queue->dealing) pthread_cond_wait(&queue->output_changed, &queue->lock);
    for (uint64_t step = queue->popped; step < queue->dealt; step++) {
        hr_row_free(hr_queue_entry(queue, step)->row);
        hr_receipt_free(&hr_queue_entry(queue, step)->receipt);
    }
    hr_dealer_restart(&queue->dealer, from, end_epoch);
    queue->has_more = hr_dealer_has_more(&queue->dealer);
    queue->popped = queue->dealt = 0;
    queue->rowless = queue->unclaimed_samples = queue->ready_outputs = queue->ready_bytes = 0;
    hr_stopwatch_stop(&queue->full, hr_seconds());
    queue->unclaimed = (hr_queue_place){0};
    queue->failure = HR_OK;
    atomic_store(&queue->stop, queue->cancelled);
    pthread_mutex_unlock(&queue->lock);
}

void hr_queue_pause_at(hr_queue *queue, uint64_t taken) {
    pthread_mutex_lock(&queue->lock);
    queue->dealer.pause_at = taken;
    pthread_mutex_unlock(&queue->lock);
}

void hr_queue_free(hr_queue *queue) {
    if (!queue) return;
    hr_queue_restart(queue, &(hr_bookmark){0}, 0);
    hr_pool_end(queue);
    hr_dealer_free(&queue->dealer);
    hr_row_pool_release(queue->rows);
    pthread_cond_destroy(&queue->output_changed);
    pthread_cond_destroy(&queue->job_left);
    pthread_cond_destroy(&queue->threads_changed);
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

static void sleep_until(hr_queue *queue, double time) {
    struct timespec deadline = {(time_t)time, (long)((time - floor(time)) * 1e9)};
    pthread_cond_timedwait(&queue->output_changed, &queue->lock, &deadline);
}

static void ask_observer(hr_queue *queue) {
    pthread_mutex_unlock(&queue->lock);
    if (hr_progress(hr_row_plan_observer(queue->plan), "waiting for data", 0, 0, NULL) != HR_OK)
        hr_queue_cancel(queue);
    pthread_mutex_lock(&queue->lock);
}

/* Sets *since if it has to wait. */
static hr_status wait_for_next(hr_queue *queue, double *since, hr_error *err) {
    double end_of_patience = 0;
    for (;;) {
        HR_TRY(hr_queue_check_cancelled(queue, err));
        queue->running = true;
        if (queue->popped < queue->dealt && hr_queue_entry(queue, queue->popped)->ready) return HR_OK;
        /* While a run is active, it may still finish this output or fail at an earlier place. */
        if (queue->failure != HR_OK && queue->failure_place.step == queue->popped && queue->active_runs == 0)
            return hr_fail(err, queue->failure, "%s", queue->failure_message.message);
        if (hr_pool_has_work(queue)) pthread_cond_signal(&queue->work_available);
        double now = hr_seconds();
        if (*since == 0) {
            *since = now;
            end_of_patience = now + patience_seconds;
            hr_stopwatch_start(&queue->starved, now);
        }
        if (now >= end_of_patience) {
            ask_observer(queue);
            end_of_patience = hr_seconds() + patience_seconds;
        } else if (now >= queue->next_tuning) {
            hr_queue_tune(queue, now);
        } else {
            sleep_until(queue, fmin(end_of_patience, queue->next_tuning));
        }
    }
}

static void end_wait(hr_queue *queue, double since) {
    double now = hr_seconds();
    hr_stopwatch_stop(&queue->starved, now);
    hr_queue_trace(queue, (hr_event){HR_EVENT_WAIT, 0, since, now, 0});
}

static void count_output(hr_queue *queue, const hr_row *row, bool was_waited_for) {
    queue->counted.outputs++;
    queue->counted.samples += (double)row->samples;
    queue->counted.made_and_taken += (double)row->item.work.count;
    if (!was_waited_for) queue->counted.ready += (double)queue->ready_outputs;
    queue->ready_outputs--;
    queue->ready_bytes -= hr_row_bytes(row);
    if (queue->trace)
        hr_trace_add(queue->trace, (hr_event){HR_EVENT_READY, 0, hr_seconds(), 0, queue->ready_outputs});
}

static hr_status start_workers(hr_queue *queue, hr_error *err) {
    if (queue->thread_count >= queue->pacing.threads) return HR_OK;
    pthread_mutex_lock(&queue->lock);
    queue->started = hr_seconds();
    queue->process_cpu_at_start = hr_process_cpu_seconds();
    pthread_mutex_unlock(&queue->lock);
    return hr_pool_start(queue, err);
}

hr_status hr_queue_pop(hr_queue *queue, hr_row **out, hr_receipt *receipt, hr_error *err) {
    HR_TRY(start_workers(queue, err));
    pthread_mutex_lock(&queue->lock);
    double waiting_since = 0;
    hr_status status = wait_for_next(queue, &waiting_since, err);
    if (waiting_since > 0) end_wait(queue, waiting_since);
    bool fits_a_run = false;
    if (status == HR_OK) {
        const hr_entry *next = hr_queue_entry(queue, queue->popped++);
        *out = next->row;
        *receipt = next->receipt;
        if (*out) count_output(queue, *out, waiting_since > 0);
        queue->rowless -= !*out;
        size_t outputs = queue->dealt - queue->popped - queue->rowless;
        fits_a_run = outputs + queue->pacing.run_items <= queue->pacing.depth && hr_pool_has_work(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    if (fits_a_run) pthread_cond_signal(&queue->work_available);
    return status;
}
