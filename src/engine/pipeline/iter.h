/* The inside of an iterator, for those who need more control than the public calls give. */
#ifndef HR_ENGINE_PIPELINE_ITER_H
#define HR_ENGINE_PIPELINE_ITER_H

#include "engine/pipeline/queue.h"

struct hr_iter {
    hr_row_plan *plan;
    hr_queue *queue;
    hr_ledger *ledger; /* NULL without statistics */
    hr_hooks hooks;
    hr_bookmark position; /* after what the consumer has taken */
    uint64_t end_epoch;
    uint64_t pause_at;         /* from this position on, hr_iter_next() gives NULL */
    hr_buffer *kept_bad_rows;  /* for joint_run.c to report; or NULL */
    uint64_t outputs, samples; /* of an epoch, over all ranks */
    hr_bad_tally tally;        /* of this rank, since the epoch or the iterator began */
    hr_status failure;         /* one of the consumer's side; the queue keeps the workers' */
    hr_error failure_message;
    json_t *summary; /* of the pipeline and its data, once a state has needed it */
};

/* For rows that stay on the host. */
HR_MUST_USE hr_status hr_iter_open_with(const hr_pipeline *pipeline, const hr_run_options *options,
                                        hr_plan_scope scope, hr_hooks hooks, hr_iter **out, hr_error *err);

/* Binds the options of hr_iter_open(), with their texts in `arena`. */
HR_MUST_USE hr_status hr_run_options_bind(const hr_arg *args, hr_arena *arena, hr_run_options *out,
                                          hr_error *err);

/* Drops what is queued, and goes on from a position, which it takes over. */
void hr_iter_move(hr_iter *iter, hr_bookmark position);

typedef hr_status (*hr_visit_fn)(void *context, const hr_row *row, hr_error *err);

/* Hands each row of the first epoch to `visit`, and reports progress under the name `task`. */
HR_MUST_USE hr_status hr_iter_visit(hr_iter *iter, const char *task, hr_visit_fn visit, void *context,
                                    hr_error *err);

/* The same, from the present position to the end of its epoch. */
HR_MUST_USE hr_status hr_iter_visit_rest(hr_iter *iter, const char *task, hr_visit_fn visit, void *context,
                                         hr_error *err);

#endif
