/* Opening an iterator with more control than the public call gives. */
#ifndef HR_ENGINE_PIPELINE_ITER_H
#define HR_ENGINE_PIPELINE_ITER_H

#include "engine/pipeline/worker.h"

HR_MUST_USE hr_status hr_iter_open_with(const hr_pipeline *pipeline, const hr_run_options *options,
                                        hr_plan_scope scope, hr_worker_hooks hooks, hr_iter **out,
                                        hr_error *err);

const hr_row_plan *hr_iter_plan(const hr_iter *iter);

/* Binds the options of hr_iter_open(). */
HR_MUST_USE hr_status hr_run_options_bind(const hr_arg *args, hr_run_options *out, hr_error *err);

typedef hr_status (*hr_visit_fn)(void *context, const hr_row *row, hr_error *err);

/* Hands each row of the first epoch to `visit`, and reports progress under the name `task`. */
HR_MUST_USE hr_status hr_iter_visit(hr_iter *iter, const char *task, hr_visit_fn visit, void *context,
                                    hr_error *err);

#endif
