#include "dataset/stages/known.h"

static hr_status check(const void *params, hr_error *err) {
    return hr_refuse_repeated("columns", ((const hr_flat_map_params *)params)->columns, err);
}

static const hr_param params[] = {
    {HR_PARAM(hr_flat_map_params, columns, TEXTS), .min_count = 1,
     .doc = "The arrays to cut. Their first axes must be equally long. Other columns are repeated."},
    {HR_PARAM(hr_flat_map_params, size, INT), .fallback = "null", .min = 1, .max = INT32_MAX,
     .doc = "Keeps the first axis, and gives each row this much of it."},
    {HR_PARAM(hr_flat_map_params, drop_remainder, BOOL), .fallback = "false",
     .doc = "Leaves out a last piece that is shorter than size."},
};

const hr_stage_kind hr_stage_flat_map = {
    .descriptor =
        {"flat_map",
         "Makes any number of rows of each: one for every element along the first axis of some arrays.",
         HR_PARAMS(hr_flat_map_params, params), check},
};
