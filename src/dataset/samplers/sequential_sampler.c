#include "dataset/samplers/counts.h"

typedef struct {
    int64_t start_index, num_samples;
} sequential_params;

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const sequential_params *params = context->params;
    uint64_t rows = context->input_count, start = (uint64_t)params->start_index;
    if (start > rows)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"start_index\" is %" PRIu64 ", but the number of rows is %" PRIu64, start, rows);
    uint64_t remaining = rows == HR_ENDLESS ? HR_ENDLESS : rows - start;
    return hr_sampler_count_distinct(params->num_samples, remaining, "rows from \"start_index\" on", out,
                                     err);
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const sequential_params *params = context->params;
    return (hr_position){position.epoch, position.index + (uint64_t)params->start_index};
}

static const hr_param params[] = {
    {HR_PARAM(sequential_params, start_index, INT), .fallback = "0", .max = 1e14,
     .doc = "The first row to take."},
    {HR_NUM_SAMPLES_PARAM(sequential_params), .doc = "How many rows to take; by default, all that remain."},
};

const hr_stage_kind hr_stage_sequential_sampler = {
    .descriptor = {"sequential_sampler", "Takes consecutive rows, in order.",
                   HR_PARAMS(sequential_params, params)},
    .count = count,
    .trace = trace,
};
