/* The inside of an hr_queue: queue.c is the consumer's side of it, pool.c the workers', and
 * queue_tuning.c adjusts it. */
#ifndef HR_ENGINE_PIPELINE_QUEUE_STATE_H
#define HR_ENGINE_PIPELINE_QUEUE_STATE_H

#include "engine/pipeline/autotune.h"
#include "engine/pipeline/pacing.h"
#include "engine/pipeline/probe.h"
#include "engine/pipeline/queue.h"
#include "engine/pipeline/statistics/ledger.h"
#include "engine/pipeline/stopwatch.h"

/* One step of the dealer. */
typedef struct {
    hr_row *row; /* or NULL */
    hr_receipt receipt;
    bool ready;
} hr_entry;

typedef struct {
    hr_queue *queue;
    size_t index;
    pthread_t id;
    atomic_int number;                      /* the kernel's; 0 until the thread has begun */
    hr_stopwatch on_duty, working, dealing; /* see hr_readings */
    hr_worker worker;
} hr_thread;

/* Steps are numbered from the last restart, on through the epochs. */
typedef struct {
    uint64_t step;
    size_t sample;
} hr_queue_place;

struct hr_queue {
    const hr_row_plan *plan;
    hr_hooks hooks;
    hr_row_pool *rows;
    hr_ledger *ledger; /* these two may be NULL */
    hr_trace *trace;
    hr_thread **threads;
    atomic_size_t thread_count; /* that were started; those beyond the pacing's number are parked */
    atomic_bool stop;           /* workers drop what they are doing; changed under the lock */
    atomic_bool cancelled;      /* likewise */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work_available, output_changed, job_left, threads_changed;
    hr_pacing pacing;
    hr_dealer dealer; /* while `dealing` is set, it is that thread's, which holds no lock */
    bool dealing, has_more;
    double dealt_seconds; /* not yet told to `pacing` */
    hr_probe_job *job;    /* that the dealing thread wants help with */
    size_t job_helpers;

    hr_autotune tuner;
    size_t most_threads;
    double next_tuning;
    double started, process_cpu_at_start; /* at the first pop */
    hr_stopwatch starved, full;
    hr_readings counted;          /* only the counts of samples and outputs */
    const hr_probe_job *open_job; /* whose tickets are not in those yet */

    uint64_t popped, dealt; /* the entries hold the steps between these two */
    size_t rowless;         /* of those */
    hr_queue_place unclaimed;
    size_t unclaimed_samples, active_runs, ready_outputs, ready_bytes;
    bool running, exiting;
    hr_status failure; /* the earliest in output order, so that it is the same at any thread count */
    hr_queue_place failure_place;
    hr_error failure_message;
    hr_entry entries[HR_DEEPEST_PREFETCH];
};

static inline hr_entry *hr_queue_entry(hr_queue *queue, uint64_t step) {
    return &queue->entries[step % HR_DEEPEST_PREFETCH];
}

/* Whether a worker that woke would find something to do. Needs the lock. */
bool hr_pool_has_work(hr_queue *queue);

/* Starts the threads that are wanted and not running yet. */
HR_MUST_USE hr_status hr_pool_start(hr_queue *queue, hr_error *err);
void hr_pool_end(hr_queue *queue);

/* For the consumer to call while it waits, once `next_tuning` has come. Needs the lock, and may release it.
 */
void hr_queue_tune(hr_queue *queue, double now);

static inline void hr_queue_trace(hr_queue *queue, hr_event event) {
    if (HR_UNLIKELY(queue->trace)) hr_trace_add(queue->trace, event);
}

#endif
