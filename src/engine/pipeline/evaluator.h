/* Making the values of one sample, on demand and each once. */
#ifndef HR_ENGINE_PIPELINE_EVALUATOR_H
#define HR_ENGINE_PIPELINE_EVALUATOR_H

#include "engine/pipeline/statistics/meter.h"
#include "engine/pipeline/ticket.h"

/* One for each thread. */
struct hr_evaluator {
    const hr_row_plan *plan;
    hr_arena arena;
    hr_workspace work;
    hr_place place;
    hr_tensor *values; /* by value, like the next two */
    bool *known;
    const bool *demand;  /* the stored values that will be asked for, so that a source reads them together */
    bool met_cold_file;  /* since the sample began */
    bool cache_suffices; /* no value was missing from a cache since it last fetched ahead */
    hr_meter meter;

    struct hr_device_row *device_row; /* that the sample is for; NULL unless that is on the GPU */
    size_t device_sample;

    hr_tensor *read; /* by a source's column, like the next */
    bool *wanted;
};

/* Free it even if this fails. */
HR_MUST_USE hr_status hr_evaluator_init(hr_evaluator *evaluator, const hr_row_plan *plan, hr_error *err);
void hr_evaluator_free(hr_evaluator *evaluator);

/* Forgets the last sample. One of the next two says which is the new one. */
void hr_evaluator_begin(hr_evaluator *evaluator, const bool *demand);

static inline void hr_evaluator_trace(hr_evaluator *evaluator, const hr_node *node, hr_position position) {
    hr_place_trace(&evaluator->place, node, position);
}

/* The ticket must outlive the use of the sample's values. */
void hr_evaluator_redeem(hr_evaluator *evaluator, const hr_ticket *ticket);

/* Only finds the place. */
void hr_place_redeem(hr_place *place, const hr_ticket *ticket);

/* Leaves the value in `values`, perhaps with its elements in `into`. A message names the file and the row. */
static inline HR_MUST_USE hr_status hr_evaluate(hr_evaluator *evaluator, const hr_value *value, void *into,
                                                hr_error *err) {
    if (evaluator->known[value->id]) return HR_OK;
    if (HR_UNLIKELY(evaluator->meter.is_timing))
        HR_TRY(hr_make_timed(evaluator, value, into, err));
    else
        HR_TRY(value->kind->make(evaluator, value, into, err));
    evaluator->known[value->id] = true;
    return HR_OK;
}

/* Evaluates a value's inputs, and lists them in scratch memory. */
HR_MUST_USE hr_status hr_evaluate_inputs(hr_evaluator *evaluator, const hr_value *value, hr_tensor **out,
                                         hr_error *err);

/* Puts the file and the row that a value comes from before the message. */
void hr_name_origin(const hr_place *place, const hr_value *value, hr_error *err);

/* The same, with the value's column as well, if `status` is a failure. Returns `status`. */
hr_status hr_blame(const hr_evaluator *evaluator, const hr_value *value, hr_status status, hr_error *err);

/* Whether a failure is one row's, so that the run could go on without that row. */
static inline bool hr_is_bad_row(hr_status status) {
    return status != HR_OK && status != HR_ERR_INVALID && status != HR_ERR_MEMORY &&
           status != HR_ERR_CANCELLED && status != HR_ERR_STORE;
}

#endif
