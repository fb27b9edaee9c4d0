#include "core/random.h"
#include "dataset/stages/known.h"

#include <math.h>

typedef struct {
    uint64_t first, count, key;
} split_part;

static double sum_of_sizes(const hr_split_params *params, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += params->sizes.values[i];
    return sum;
}

static bool has_shares(const hr_split_params *params) {
    return fabs(sum_of_sizes(params, params->sizes.count) - 1) < 1e-6;
}

static hr_status check(const void *bound, hr_error *err) {
    const hr_split_params *params = bound;
    if ((size_t)params->part >= params->sizes.count)
        return hr_fail(err, HR_ERR_INVALID, "\"part\" is %" PRId64 ", but there are %zu \"sizes\"",
                       params->part, params->sizes.count);
    for (size_t i = 0; i < params->sizes.count && !has_shares(params); i++)
        if (params->sizes.values[i] != floor(params->sizes.values[i]))
            return hr_fail(err, HR_ERR_INVALID,
                           "\"sizes\" must be whole numbers, or shares that add up to 1");
    return HR_OK;
}

/* Rounding where the parts meet, and not each size, leaves no row over. */
static uint64_t start_of_part(const hr_split_params *params, size_t part, uint64_t rows) {
    if (part == params->sizes.count) return rows;
    double before = sum_of_sizes(params, part);
    return HR_MIN((uint64_t)(has_shares(params) ? before * (double)rows + 0.5 : before), rows);
}

static hr_status prepare(hr_stage_context *context, const double *values, hr_arena *arena, hr_error *err) {
    (void)values;
    const hr_split_params *params = context->params;
    uint64_t rows = context->input_count;
    if (rows == HR_ENDLESS) return hr_fail(err, HR_ERR_INVALID, "the input is endless");
    double total = sum_of_sizes(params, params->sizes.count);
    if (!has_shares(params) && total != (double)rows)
        return hr_fail(err, HR_ERR_INVALID, "\"sizes\" add up to %.15g, but there are %" PRIu64 " rows",
                       total, rows);
    split_part part = {.first = start_of_part(params, (size_t)params->part, rows),
                       .key = hr_rng_derive((uint64_t)params->seed, 0, HR_STREAM_SPLIT, 0).state};
    part.count = start_of_part(params, (size_t)params->part + 1, rows) - part.first;
    if (part.count == 0 && params->sizes.values[params->part] > 0)
        return hr_fail(err, HR_ERR_INVALID, "part %" PRId64 " of %" PRIu64 " rows would be empty",
                       params->part, rows);
    context->prepared = hr_arena_copy(arena, &part, sizeof part);
    return context->prepared ? HR_OK : hr_fail_memory(err);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    (void)err;
    *out = ((const split_part *)context->prepared)->count;
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const split_part *part = context->prepared;
    position.index += part->first;
    if (((const hr_split_params *)context->params)->randomize)
        position.index = hr_permute(part->key, context->input_count, position.index);
    return position;
}

static const hr_param params[] = {
    {HR_PARAM(hr_split_params, sizes, NUMBERS), .max = 9e15, .min_count = 1,
     .doc = "The rows of each part, or shares that add up to 1."},
    {HR_PARAM(hr_split_params, part, INT), .max = INFINITY, .doc = "Which part to keep, from 0."},
    {HR_PARAM(hr_split_params, randomize, BOOL), .fallback = "true",
     .doc = "With false, each part is a run of consecutive rows."},
    {HR_PARAM(hr_split_params, seed, INT), .fallback = "0", .max = INFINITY,
     .doc = "Keys the division. The pipeline's seed plays no part, so that pipelines agree on it."},
};

const hr_stage_kind hr_stage_split = {
    .descriptor = {"split", "Keeps one of several disjoint parts, which are the same in every epoch.",
                   HR_PARAMS(hr_split_params, params), check},
    .names_rows = true,
    .prepare = prepare,
    .count = count,
    .trace = trace,
};
