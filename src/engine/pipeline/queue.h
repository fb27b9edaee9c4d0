/* The device queue and the one pool of threads that fills it. Workers take runs of consecutive samples;
 * outputs leave in order, whichever is finished first. */
#ifndef HR_ENGINE_PIPELINE_QUEUE_H
#define HR_ENGINE_PIPELINE_QUEUE_H

#include "engine/pipeline/readings.h"
#include "engine/pipeline/worker.h"

typedef struct hr_queue hr_queue;

typedef struct {
    hr_hooks hooks;
    hr_ledger *ledger; /* NULL without statistics */
    bool tunes_threads;
} hr_queue_options;

/* `plan` and the ledger must outlive the queue. No thread starts until the first hr_queue_pop(). */
HR_MUST_USE hr_status hr_queue_create(const hr_row_plan *plan, hr_queue_options options, hr_queue **out,
                                      hr_error *err);
void hr_queue_free(hr_queue *queue); /* NULL is allowed */

/* Drops what is queued. The next pop starts at `from`, and nothing of `end_epoch` or later is read. */
void hr_queue_restart(hr_queue *queue, const hr_bookmark *from, uint64_t end_epoch);

/* Straight after a restart: makes nothing from this position on. */
void hr_queue_pause_at(hr_queue *queue, uint64_t taken);

/* Waits for the dealer's next step, of which there must be one. *out is NULL if that has no row for this
 * rank. The caller frees both. After a failure, every call repeats it. */
HR_MUST_USE hr_status hr_queue_pop(hr_queue *queue, hr_row **out, hr_receipt *receipt, hr_error *err);

/* Safe from any thread, and final. */
void hr_queue_cancel(hr_queue *queue);
HR_MUST_USE hr_status hr_queue_check_cancelled(const hr_queue *queue, hr_error *err);

typedef struct {
    size_t threads, cores, depth;
    double sample_seconds; /* of the latest runs */
    bool threads_are_fixed;
    bool more_threads_failed; /* they were tried, and did not help */
    bool lacks_memory;        /* for a deeper queue */
} hr_queue_settings;

/* Both are safe from any thread. */
hr_queue_settings hr_queue_get_settings(hr_queue *queue);
hr_readings hr_queue_read(hr_queue *queue);

#endif
