/* The device queue and the one pool of threads that fills it. Workers take runs of consecutive samples;
 * outputs leave in order, whichever is finished first. */
#ifndef HR_ENGINE_PIPELINE_QUEUE_H
#define HR_ENGINE_PIPELINE_QUEUE_H

#include "engine/pipeline/worker.h"

typedef struct hr_queue hr_queue;

/* `plan` must outlive the queue. No thread starts until the first hr_queue_pop(). */
HR_MUST_USE hr_status hr_queue_create(const hr_row_plan *plan, hr_hooks hooks, hr_queue **out, hr_error *err);
void hr_queue_free(hr_queue *queue); /* NULL is allowed */

/* Drops what is queued. The next pop starts at `from`, and nothing of `end_epoch` or later is read. */
void hr_queue_restart(hr_queue *queue, const hr_bookmark *from, uint64_t end_epoch);

/* Waits for the dealer's next step, of which there must be one. *out is NULL if that has no row for this
 * rank. The caller frees both. After a failure, every call repeats it. */
HR_MUST_USE hr_status hr_queue_pop(hr_queue *queue, hr_row **out, hr_receipt *receipt, hr_error *err);

/* Safe from any thread, and final. */
void hr_queue_cancel(hr_queue *queue);
HR_MUST_USE hr_status hr_queue_check_cancelled(const hr_queue *queue, hr_error *err);

#endif
