/* Carrying one sample from the source, through every transform, into its place in a row. */
#ifndef HR_ENGINE_PIPELINE_WORKER_H
#define HR_ENGINE_PIPELINE_WORKER_H

#include "engine/pipeline/row.h"

/* One value of a sample, after its transforms. */
typedef struct {
    hr_evaluator *evaluator;
    const hr_slot *slot;
    hr_tensor *value;
} hr_finished_value;

/* Extra work on a value, done on the worker's thread. It may replace the value, and may leave a note for the
 * consumer; both can lie in scratch memory. Notes need a plan without a batch stage. */
typedef hr_status (*hr_note_fn)(void *context, const hr_finished_value *finished, hr_span *note,
                                hr_error *err);

/* Both are optional. */
typedef struct {
    hr_note_fn note;
    void (*report)(void *context, const char *message); /* is told of bad rows instead of the user */
    void *context;
} hr_hooks;

/* One for each thread. */
typedef struct {
    hr_evaluator evaluator;
    hr_hooks hooks;
    const atomic_bool *stop; /* ends its work early, with HR_ERR_CANCELLED */
} hr_worker;

/* Evaluates `count` slots of the row's work from number `first` on, and finishes the row if they were its
 * last. On failure, *failed is the one at fault. */
HR_MUST_USE hr_status hr_worker_fill(hr_worker *worker, hr_row *row, size_t first, size_t count,
                                     bool *finished, size_t *failed, hr_error *err);

#endif
