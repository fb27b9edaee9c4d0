/* The memory of a pipeline's outputs. Workers write samples straight into it, the consumer reads it in place,
 * and it then returns to a pool, so that the steady state allocates nothing. */
#ifndef HR_ENGINE_PIPELINE_ROW_H
#define HR_ENGINE_PIPELINE_ROW_H

#include "engine/pipeline/read_ahead.h"

#include <pthread.h>

typedef struct hr_row_pool hr_row_pool;

/* A column of numbers of one known shape has its place in `fixed` from the start. Any other is loose: each
 * sample's value is copied to `arena`, and they are stacked when the last is in. */
struct hr_row {
    hr_row_pool *pool;
    hr_row *next_free;
    hr_item item;
    hr_lookahead ahead;
    atomic_size_t pending; /* samples that are not yet written */
    hr_tensor *values;     /* by column */
    hr_tensor *loose;      /* by column, then by sample */
    hr_span *notes;        /* by column: see hr_note_fn */
    hr_span failure;       /* the message, where the queue goes on past bad rows */
    uint8_t *fixed;
    pthread_mutex_t arena_lock;
    hr_arena arena;
};

/* The pool lasts until it is released and every row has been freed. */
HR_MUST_USE hr_status hr_row_pool_create(const hr_row_plan *plan, hr_row_pool **out, hr_error *err);
void hr_row_pool_release(hr_row_pool *pool); /* NULL is allowed */

HR_MUST_USE hr_status hr_row_take(hr_row_pool *pool, hr_item item, hr_row **out, hr_error *err);

/* Where a sample's value belongs; NULL if the column is loose. */
void *hr_row_slot(const hr_row *row, size_t column, size_t sample);

/* These two may be called by several threads at once. A value that is already in its slot is not copied. */
HR_MUST_USE hr_status hr_row_put(hr_row *row, size_t column, size_t sample, const hr_tensor *value,
                                 hr_error *err);
HR_MUST_USE hr_status hr_row_keep(hr_row *row, hr_span *bytes, hr_error *err);

/* Stacks the loose columns. On failure, *sample is the one that does not fit. */
HR_MUST_USE hr_status hr_row_finish(hr_row *row, size_t *sample, hr_error *err);

size_t hr_row_bytes(const hr_row *row);

#endif
