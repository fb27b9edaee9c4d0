/* Carrying one sample from the source, through every transform, into its slot of a row. */
#ifndef HR_ENGINE_PIPELINE_WORKER_H
#define HR_ENGINE_PIPELINE_WORKER_H

#include "engine/pipeline/row.h"

/* One value of a sample, after its transforms. */
typedef struct {
    const hr_row_plan *plan;
    uint64_t source_row;
    size_t column;
    hr_tensor *value;
    hr_workspace *work;
} hr_finished_value;

/* Extra work on a value, done on the worker's thread. It may replace the value, and may leave a note for the
 * consumer; both can lie in scratch memory. Notes need a plan without a batch stage. */
typedef hr_status (*hr_note_fn)(const void *context, const hr_finished_value *finished, hr_span *note,
                                hr_error *err);

typedef struct {
    hr_note_fn note; /* optional */
    const void *context;
    bool keep_going; /* a bad sample's message goes into its row's `failure` and ends nothing */
} hr_worker_hooks;

/* One for each thread. */
typedef struct {
    const hr_row_plan *plan;
    hr_worker_hooks hooks;
    hr_workspace work;
    hr_tensor *values;              /* by column */
    hr_position *keys, *keys_ahead; /* by stage */
} hr_worker;

/* Free it even if this fails. */
HR_MUST_USE hr_status hr_worker_init(hr_worker *worker, const hr_row_plan *plan, hr_worker_hooks hooks,
                                     hr_error *err);
void hr_worker_free(hr_worker *worker);

/* Writes samples [first, first + count) of the row, and finishes the row if they were its last. It stops
 * early, with HR_ERR_CANCELLED, when `stop` is set. On failure, *failed_sample is the one at fault. */
HR_MUST_USE hr_status hr_worker_fill(hr_worker *worker, hr_row *row, size_t first, size_t count,
                                     const atomic_bool *stop, bool *finished, size_t *failed_sample,
                                     hr_error *err);

#endif
