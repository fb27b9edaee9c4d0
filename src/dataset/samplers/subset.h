/* What the two samplers that take a list of rows have in common. */
#ifndef HR_DATASET_SAMPLERS_SUBSET_H
#define HR_DATASET_SAMPLERS_SUBSET_H

#include "dataset/stage.h"

typedef struct {
    hr_int_list indices;
    int64_t num_samples;
} hr_subset_params;

extern const hr_param hr_subset_param_list[2];

/* Also checks that every index is a row of the input. */
HR_MUST_USE hr_status hr_subset_count(const hr_stage_context *context, uint64_t *out, hr_error *err);

#endif
