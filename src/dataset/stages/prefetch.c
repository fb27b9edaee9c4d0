#include "dataset/stages/known.h"

static const hr_param params[] = {
    {HR_PARAM(hr_prefetch_params, size, INT), .fallback = "2", .min = 1, .max = HR_DEEPEST_PREFETCH,
     .doc = "How many of the pipeline's outputs may be ready or under way."},
};

const hr_stage_kind hr_stage_prefetch = {
    .descriptor = {"prefetch",
                   "Fixes the depth of the queue, which otherwise follows the rows' size and cost. It never "
                   "changes the output.",
                   HR_PARAMS(hr_prefetch_params, params)},
};
