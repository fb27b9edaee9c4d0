/* Gathers writes to a database into transactions. One batch fills while the thread that found the other full
 * writes it. Safe from several threads, except for freeing. */
#ifndef HR_DATASET_CACHE_WRITE_QUEUE_H
#define HR_DATASET_CACHE_WRITE_QUEUE_H

#include "core/budget.h"
#include "dataset/cache/database.h"

typedef struct hr_write_queue hr_write_queue;

/* The arguments must outlive it. The budget is charged at the first write. NULL when memory is short. */
hr_write_queue *hr_write_queue_new(hr_database *database, hr_budget *budget);

/* Drops what is waiting. NULL is allowed. */
void hr_write_queue_free(hr_write_queue *queue);

/* A failure of these three is that of a batch, whose pairs are lost. */
HR_MUST_USE hr_status hr_write_queue_add(hr_write_queue *queue, hr_stored_pair pair, hr_error *err);
HR_MUST_USE hr_status hr_write_queue_flush(hr_write_queue *queue, hr_error *err);
HR_MUST_USE hr_status hr_write_queue_flush_if_old(hr_write_queue *queue, hr_error *err);

/* A copy of the value that waits under `key`; its data is NULL if there is none, or memory is short. */
hr_span hr_write_queue_find(hr_write_queue *queue, hr_span key, hr_arena *scratch);

/* How many batches have left the queue. */
uint64_t hr_write_queue_departures(hr_write_queue *queue);

#endif
