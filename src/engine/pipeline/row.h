/* The memory of a pipeline's outputs. Workers write samples straight into it, the consumer reads it in place,
 * and it then returns to a pool, so that the steady state allocates nothing. */
#ifndef HR_ENGINE_PIPELINE_ROW_H
#define HR_ENGINE_PIPELINE_ROW_H

#include "engine/pipeline/fetch_ahead.h"
#include "engine/pipeline/read_ahead.h"

#include <pthread.h>

typedef struct hr_row_pool hr_row_pool;
typedef struct hr_gpu hr_gpu;
typedef struct hr_device_row hr_device_row;

/* A slot of numbers of one known shape has its place in `fixed` from the start. Any other is loose: each
 * sample's value is copied to `arena`, and they are stacked when the last is in. Samples are numbered from
 * the start of this rank's slice. */
struct hr_row {
    hr_row_pool *pool;
    hr_row *next_free;
    hr_item item;          /* its ticket is released when the row is finished */
    size_t samples;        /* once it is finished, without those that were skipped */
    atomic_size_t pending; /* samples that are not yet evaluated */
    hr_tensor *values;     /* by slot, like the next two */
    hr_span *notes;        /* see hr_note_fn */
    hr_shape *longest;     /* of a padded slot, over all ranks */
    hr_tensor *loose;      /* by slot, then by sample */
    bool *is_gap;          /* by sample: it was bad, and nothing took its place */
    uint8_t *fixed;
    hr_lookahead ahead;
    hr_outlook outlook;
    hr_device_row *device;  /* NULL unless the row goes to the GPU */
    const hr_tensor *shown; /* by column: `values`, or their copies on the GPU */

    pthread_mutex_t lock; /* guards `longest` and what follows */
    hr_arena arena;
    hr_bad_row *bad;
    size_t gaps;
};

/* The pool lasts until it is released and every row has been freed. */
HR_MUST_USE hr_status hr_row_pool_create(const hr_row_plan *plan, hr_row_pool **out, hr_error *err);
void hr_row_pool_release(hr_row_pool *pool); /* NULL is allowed */

/* What a row takes at least. */
size_t hr_row_pool_row_bytes(const hr_row_pool *pool);

/* Takes over the item's ticket, unless it fails. */
HR_MUST_USE hr_status hr_row_take(hr_row_pool *pool, const hr_item *item, hr_row **out, hr_error *err);

/* Where a sample's value belongs; NULL if the slot is loose. */
void *hr_row_place(const hr_row *row, size_t slot, size_t sample);

/* A loose slot's values, by sample; NULL for any other. */
hr_tensor *hr_row_loose(const hr_row *row, size_t slot);

/* The next five may be called by several threads at once. A value that is already in its place is not copied.
 */
HR_MUST_USE hr_status hr_row_put(hr_row *row, size_t slot, size_t sample, const hr_tensor *value,
                                 hr_error *err);
HR_MUST_USE hr_status hr_row_keep(hr_row *row, hr_span *bytes, hr_error *err);
void hr_row_stretch(hr_row *row, size_t slot, const hr_shape *shape);
void hr_row_leave_gap(hr_row *row, size_t sample);
void hr_row_add_bad(hr_row *row, hr_bad_row *bad);

size_t hr_row_bytes(const hr_row *row);

#endif
