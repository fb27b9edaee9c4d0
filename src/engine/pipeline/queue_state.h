/* The inside of an hr_queue: queue.c is the consumer's side of it, and pool.c the workers'. */
#ifndef HR_ENGINE_PIPELINE_QUEUE_STATE_H
#define HR_ENGINE_PIPELINE_QUEUE_STATE_H

#include "engine/pipeline/pacing.h"
#include "engine/pipeline/probe.h"
#include "engine/pipeline/queue.h"

/* One step of the dealer. */
typedef struct {
    hr_row *row; /* or NULL */
    hr_receipt receipt;
    bool ready;
} hr_entry;

typedef struct {
    hr_queue *queue;
    pthread_t id;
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
    hr_thread *threads;
    size_t thread_count;   /* that are running */
    atomic_bool stop;      /* workers drop what they are doing; changed under the lock */
    atomic_bool cancelled; /* likewise */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work_available, output_changed, job_left;
    hr_pacing pacing;
    hr_dealer dealer; /* while `dealing` is set, it is that thread's, which holds no lock */
    bool dealing, has_more;
    double dealt_seconds; /* not yet told to `pacing` */
    hr_probe_job *job;    /* that the dealing thread wants help with */
    size_t job_helpers;

    uint64_t popped, dealt; /* the entries hold the steps between these two */
    size_t rowless;         /* of those */
    hr_queue_place unclaimed;
    size_t unclaimed_samples, active_runs, ready_bytes;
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

#endif
