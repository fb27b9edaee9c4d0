#include "dataset/stages/known.h"

static hr_status check(const void *bound, hr_error *err) {
    const hr_pack_params *params = bound;
    if (params->drop_remainder && !params->split)
        return hr_fail(err, HR_ERR_INVALID, "\"drop_remainder\" needs \"split\"");
    return hr_refuse_repeated("columns", params->columns, err);
}

static const hr_param params[] = {
    {HR_PARAM(hr_pack_params, length, INT), .min = 1, .max = 1 << 28, .doc = "The length of a packed row."},
    {HR_PARAM(hr_pack_params, columns, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "The arrays to pack, whose first axes must be equally long; by default every column. No other is "
            "kept."},
    {HR_PARAM(hr_pack_params, pad_value, NUMBERS), .fallback = "0", .min_count = 1,
     .doc = "What fills the rest: one for all columns, or one for each."},
    {HR_PARAM(hr_pack_params, split, BOOL), .fallback = "false",
     .doc = "Fills every row, in order, by cutting sequences. Otherwise they stay whole, and one that is too "
            "long is a bad row."},
    {HR_PARAM(hr_pack_params, bins, INT), .fallback = "16", .min = 1, .max = HR_MOST_BINS,
     .doc = "How many rows are open for whole sequences. Each goes into the oldest that has room; if none "
            "has, the fullest leaves."},
    {HR_PARAM(hr_pack_params, drop_remainder, BOOL), .fallback = "false",
     .doc = "With split, leaves out a last row that is not full."},
};

const hr_stage_kind hr_stage_pack = {
    .descriptor =
        {"pack",
         "Joins sequences into rows of one length. Adds segment_ids, which count them from 1 with 0 "
         "for padding, and positions, from 0 in each.",
         HR_PARAMS(hr_pack_params, params), check},
};
