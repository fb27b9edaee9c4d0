/* Which columns the GPU makes from JPEGs. Every other column of numbers is made on the CPU and uploaded. */
#ifndef HR_ENGINE_PIPELINE_DEVICE_RECIPE_H
#define HR_ENGINE_PIPELINE_DEVICE_RECIPE_H

#include "engine/pipeline/plan.h"

/* A decode with its crops, resizes and flips; then perhaps a colour jitter and an erasing, among steps that
 * fold; then perhaps mixes of the batch. */
struct hr_gpu_recipe {
    size_t index;                    /* among the plan's */
    const hr_value *value;           /* before any mix */
    const hr_step *jitter, *erasing; /* or NULL */
    hr_gpu_format format;            /* with its tables on the host */
    size_t sample_bytes;
    atomic_size_t decoded, copied; /* pictures so far */
};

/* Gives the plan its recipes. Its slots must be listed, and its values known to be live or not. */
HR_MUST_USE hr_status hr_plan_gpu_recipes(hr_row_plan *plan, hr_error *err);

/* Whether the column's values are handed out on the GPU. */
bool hr_slot_goes_to_gpu(const hr_slot *slot);

/* For `explain`: how the column gets to the GPU. NULL if memory is short. */
json_t *hr_describe_route(const hr_slot *slot);

#endif
