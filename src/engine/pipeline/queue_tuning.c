/* Taking a queue's readings, and doing what autotune makes of them. */
#include "core/cpu.h"
#include "core/thread_time.h"
#include "engine/pipeline/queue_state.h"

/* Needs the lock. */
static hr_readings read_counters(const hr_queue *queue, double now) {
    hr_readings readings = queue->counted;
    readings.seconds = now - queue->started;
    readings.starved = hr_stopwatch_read(&queue->starved, now);
    readings.full = hr_stopwatch_read(&queue->full, now);
    if (queue->open_job)
        readings.probed += (double)HR_MIN(atomic_load(&queue->open_job->unclaimed), queue->open_job->count);
    return readings;
}

static void add_scheduler_account(hr_readings *readings, const hr_thread *thread) {
    int number = thread->number;
    if (number == 0) return;
    int account = hr_thread_account_open(number);
    readings->queued += hr_thread_queued_seconds(account);
    readings->cpu += hr_thread_cpu_seconds(thread->id);
    hr_thread_account_close(account);
}

hr_readings hr_queue_read(hr_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    double now = hr_seconds();
    hr_readings readings = queue->started > 0 ? read_counters(queue, now) : (hr_readings){0};
    size_t count = queue->thread_count;
    for (size_t i = 0; i < count; i++) {
        readings.on_duty += hr_stopwatch_read(&queue->threads[i]->on_duty, now);
        readings.working += hr_stopwatch_read(&queue->threads[i]->working, now);
        readings.dealing += hr_stopwatch_read(&queue->threads[i]->dealing, now);
    }
    double process_cpu_at_start = queue->process_cpu_at_start;
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < count; i++) add_scheduler_account(&readings, queue->threads[i]);
    if (count > 0) readings.process_cpu = hr_process_cpu_seconds() - process_cpu_at_start;
    return readings;
}

hr_queue_settings hr_queue_get_settings(hr_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    hr_queue_settings settings = {
        .threads = queue->pacing.threads,
        .cores = queue->tuner.cores,
        .depth = queue->pacing.depth,
        .sample_seconds = queue->pacing.sample_seconds,
        .threads_are_fixed = queue->tuner.threads_are_fixed,
        .more_threads_failed = queue->tuner.pause > 0,
        .lacks_memory = queue->pacing.lacks_memory,
    };
    pthread_mutex_unlock(&queue->lock);
    return settings;
}

static void set_threads(hr_queue *queue, size_t threads) {
    queue->tuner.threads = threads;
    hr_pacing_set_threads(&queue->pacing, threads);
    if (queue->ledger) queue->ledger->threads = threads;
    pthread_cond_broadcast(&queue->threads_changed);
    pthread_cond_broadcast(&queue->work_available);
}

static bool has_blocked_worker(const hr_queue *queue) {
    for (size_t i = 0; i < queue->thread_count; i++) {
        const hr_thread *thread = queue->threads[i];
        if (hr_stopwatch_is_running(&thread->working) && !hr_thread_is_runnable(thread->number) &&
            hr_stopwatch_is_running(&thread->working))
            return true;
    }
    return false;
}

/* A thread that is queuing for a core right now looks blocked in the readings, and on a busy machine that can
 * be most of a window. So no thread is added unless one is also found blocked. */
static void review(hr_queue *queue) {
    pthread_mutex_unlock(&queue->lock);
    hr_readings readings = hr_queue_read(queue);
    bool may_grow = !queue->tuner.threads_are_fixed && has_blocked_worker(queue);
    pthread_mutex_lock(&queue->lock);
    size_t most_threads = HR_MIN(hr_pacing_affordable_threads(&queue->pacing), queue->most_threads);
    if (!may_grow) most_threads = queue->pacing.threads;
    if (hr_autotune_review(&queue->tuner, &readings, most_threads)) hr_pacing_deepen(&queue->pacing);
    if (queue->tuner.threads == queue->pacing.threads) return;

    set_threads(queue, queue->tuner.threads);
    pthread_mutex_unlock(&queue->lock);
    hr_status status = hr_pool_start(queue, NULL);
    pthread_mutex_lock(&queue->lock);
    if (status == HR_OK) return;
    queue->most_threads = queue->thread_count; /* the system allows no more, and these will do */
    set_threads(queue, queue->most_threads);
}

void hr_queue_tune(hr_queue *queue, double now) {
    hr_readings counters = read_counters(queue, now);
    double delay = hr_autotune_delay(&queue->tuner, &counters);
    queue->next_tuning = now + delay;
    if (delay == 0) review(queue);
}
