#include "engine/pipeline/queue_state.h"

#include <stdlib.h>
#include <time.h>

/* How long the consumer waits before it lets the observer cancel. */
enum { PATIENCE_NANOSECONDS = 200000000, NANOSECONDS = 1000000000 };

static void init_locks(hr_queue *queue) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->work_available, NULL);
    pthread_cond_init(&queue->job_left, NULL);
    pthread_cond_init(&queue->output_changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

hr_status hr_queue_create(const hr_row_plan *plan, hr_hooks hooks, hr_queue **out, hr_error *err) {
    hr_queue *queue = calloc(1, sizeof *queue);
    *out = NULL;
    if (!queue) return hr_fail_memory(err);
    queue->plan = plan;
    queue->hooks = hooks;
    init_locks(queue);
    queue->threads = calloc((size_t)plan->options.threads, sizeof *queue->threads);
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
    queue->rowless = queue->unclaimed_samples = queue->ready_bytes = 0;
    queue->unclaimed = (hr_queue_place){0};
    queue->failure = HR_OK;
    atomic_store(&queue->stop, queue->cancelled);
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

static struct timespec end_of_patience(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec += PATIENCE_NANOSECONDS;
    time.tv_sec += time.tv_nsec / NANOSECONDS;
    time.tv_nsec %= NANOSECONDS;
    return time;
}

static void ask_observer(hr_queue *queue) {
    pthread_mutex_unlock(&queue->lock);
    if (hr_progress(hr_row_plan_observer(queue->plan), "waiting for data", 0, 0, NULL) != HR_OK)
        hr_queue_cancel(queue);
    pthread_mutex_lock(&queue->lock);
}

static hr_status wait_for_next(hr_queue *queue, hr_error *err) {
    struct timespec deadline = {0};
    for (;;) {
        HR_TRY(hr_queue_check_cancelled(queue, err));
        queue->running = true;
        if (queue->popped < queue->dealt && hr_queue_entry(queue, queue->popped)->ready) return HR_OK;
        /* While a run is active, it may still finish this output or fail at an earlier place. */
        if (queue->failure != HR_OK && queue->failure_place.step == queue->popped && queue->active_runs == 0)
            return hr_fail(err, queue->failure, "%s", queue->failure_message.message);
        if (hr_pool_has_work(queue)) pthread_cond_signal(&queue->work_available);
        if (deadline.tv_sec == 0) deadline = end_of_patience();
        if (pthread_cond_timedwait(&queue->output_changed, &queue->lock, &deadline) == 0) continue;
        ask_observer(queue);
        deadline.tv_sec = 0;
    }
}

hr_status hr_queue_pop(hr_queue *queue, hr_row **out, hr_receipt *receipt, hr_error *err) {
    HR_TRY(hr_pool_start(queue, err));
    pthread_mutex_lock(&queue->lock);
    hr_status status = wait_for_next(queue, err);
    bool fits_a_run = false;
    if (status == HR_OK) {
        const hr_entry *next = hr_queue_entry(queue, queue->popped++);
        *out = next->row;
        *receipt = next->receipt;
        if (*out) queue->ready_bytes -= hr_row_bytes(*out);
        queue->rowless -= !*out;
        size_t outputs = queue->dealt - queue->popped - queue->rowless;
        fits_a_run = outputs + queue->pacing.run_items <= queue->pacing.depth && hr_pool_has_work(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    if (fits_a_run) pthread_cond_signal(&queue->work_available);
    return status;
}
