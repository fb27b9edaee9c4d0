#include "dataset/stages/known.h"

static hr_status check(const void *bound, hr_error *err) {
    const hr_map_params *params = bound;
    if (!params->column == !params->columns.values)
        return hr_fail(err, HR_ERR_INVALID, "give either \"column\" or \"columns\"");
    return hr_refuse_repeated("columns", params->columns, err);
}

static const hr_param params[] = {
    {HR_PARAM(hr_map_params, column, TEXT), .fallback = "null", .doc = "The column to transform."},
    {HR_PARAM(hr_map_params, columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "Several columns instead. Each goes through the transforms, with the same random draws, unless a "
            "transform takes them together."},
    {HR_PARAM(hr_map_params, output_columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "New names for the results, with any that the transforms added."},
    {HR_PARAM(hr_map_params, transforms, LIST), .doc = "The transforms, in order."},
};

const hr_stage_kind hr_stage_map = {
    .descriptor = {"map", "Transforms a column of each sample.", HR_PARAMS(hr_map_params, params), check},
};
