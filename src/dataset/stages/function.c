/* Users' C functions. They are stages, but a pipeline file cannot name them. */
#include "dataset/stages/known.h"

/* clang-format off */
#define FUNCTION_PARAMS \
    {HR_PARAM(hr_function_params, name, TEXT), \
     .doc = "Stands for the function in messages, states and caches. Change it when the results change."}, \
    {HR_PARAM(hr_function_params, columns, TEXTS), .min_count = 1, .doc = "Its inputs, in order."}
/* clang-format on */

static const hr_param transform_params[] = {
    FUNCTION_PARAMS,
    {HR_PARAM(hr_function_params, random, BOOL), .fallback = "false",
     .doc = "Whether it calls hr_sample_random()."},
    {HR_PARAM(hr_function_params, group, INT), .fallback = "null", .min = 1, .max = INT32_MAX,
     .doc = "After a batch stage: how many consecutive rows it takes at a time; by default the whole batch. "
            "No rank's slice may cut a group. With 1, a function that is not random gets the whole slice."},
};

static const hr_param predicate_params[] = {FUNCTION_PARAMS};

const hr_stage_kind hr_stage_transform = {
    .descriptor = {"transform", "The arguments of hr_pipeline_transform().",
                   HR_PARAMS(hr_function_params, transform_params)},
};

const hr_stage_kind hr_stage_predicate = {
    .descriptor = {"predicate", "The arguments of hr_pipeline_filter().",
                   HR_PARAMS(hr_function_params, predicate_params)},
};
