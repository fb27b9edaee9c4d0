/* Turning the samples that were written to a row into its arrays. */
#ifndef HR_ENGINE_PIPELINE_FINISH_H
#define HR_ENGINE_PIPELINE_FINISH_H

#include "engine/pipeline/row.h"

/* Stacks and pads the loose slots, and closes or marks the gaps. On failure, *sample is the one at fault. */
HR_MUST_USE hr_status hr_row_finish(hr_row *row, hr_evaluator *evaluator, size_t *sample, hr_error *err);

/* Then runs the per-batch functions. */
HR_MUST_USE hr_status hr_row_call_functions(hr_row *row, hr_evaluator *evaluator, hr_error *err);

/* With "pad" a gap stays in its batch, as zeros. */
static inline bool hr_keeps_gaps(const hr_row_plan *plan) {
    return plan->batch && ((const hr_batch_params *)plan->batch->context.params)->pad;
}

#endif
