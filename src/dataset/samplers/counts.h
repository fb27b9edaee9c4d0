/* The rules for an epoch's length that the samplers share. A `num_samples` of 0 was not given. */
#ifndef HR_DATASET_SAMPLERS_COUNTS_H
#define HR_DATASET_SAMPLERS_COUNTS_H

#include "dataset/stage.h"

/* Starts the hr_param of a sampler's `num_samples`. */
#define HR_NUM_SAMPLES_PARAM(owner)                                                                          \
    HR_PARAM(owner, num_samples, INT), .fallback = "null", .min = 1, .max = 1e14

HR_MUST_USE hr_status hr_sampler_need_end(const hr_stage_context *context, hr_error *err);

/* At most `available`, and by default all of them. `what` names them in the message. */
HR_MUST_USE hr_status hr_sampler_count_distinct(int64_t num_samples, uint64_t available, const char *what,
                                                uint64_t *out, hr_error *err);

/* Any number, provided that the input has a row; by default `usual`. */
HR_MUST_USE hr_status hr_sampler_count_repeating(const hr_stage_context *context, int64_t num_samples,
                                                 uint64_t usual, uint64_t *out, hr_error *err);

#endif
