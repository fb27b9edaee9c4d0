#include "dataset/stages/known.h"

static hr_status check(const void *params, hr_error *err) {
    return hr_refuse_repeated("columns", ((const hr_cache_params *)params)->columns, err);
}

static const hr_param params[] = {
    {HR_PARAM(hr_cache_params, path, TEXT), .fallback = "null",
     .doc = "A folder to keep them in, which runs and processes may share. By default they stay in memory."},
    {HR_PARAM(hr_cache_params, columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The columns to keep; by default all."},
    {HR_PARAM(hr_cache_params, key, TEXT), .fallback = "null",
     .doc = "Text that stands for what Headrace cannot see; change it to start afresh. On disk, a callback "
            "source needs it."},
};

const hr_stage_kind hr_stage_cache = {
    .descriptor = {"cache", "Keeps the values made so far, so that each is made once. None may be random.",
                   HR_PARAMS(hr_cache_params, params), check},
};
