/* The stages that keep a slice of their input: take, skip and shard. */
#include "dataset/stages/known.h"

#include <math.h>

static hr_slice slice_of_take(const void *params) {
    int64_t count = ((const hr_count_params *)params)->count;
    return (hr_slice){0, 1, count < 0 ? HR_ENDLESS : (uint64_t)count};
}

static hr_slice slice_of_skip(const void *params) {
    return (hr_slice){(uint64_t)((const hr_count_params *)params)->count, 1, HR_ENDLESS};
}

static hr_slice slice_of_shard(const void *bound) {
    const hr_shard_params *params = bound;
    return (hr_slice){(uint64_t)params->shard_id, (uint64_t)params->num_shards, HR_ENDLESS};
}

static hr_status check_shard(const void *bound, hr_error *err) {
    const hr_shard_params *params = bound;
    if (params->shard_id < params->num_shards) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "\"shard_id\" is %" PRId64 ", but must be below \"num_shards\", %" PRId64,
                   params->shard_id, params->num_shards);
}

static const hr_param take_params[] = {
    {HR_PARAM(hr_count_params, count, INT), .min = -1, .max = INFINITY,
     .doc = "How many to keep; -1 is all."},
};

static const hr_param skip_params[] = {
    {HR_PARAM(hr_count_params, count, INT), .max = INFINITY, .doc = "How many to leave out."},
};

static const hr_param shard_params[] = {
    {HR_PARAM(hr_shard_params, num_shards, INT), .min = 1, .max = 1 << 24,
     .doc = "How many parts there are."},
    {HR_PARAM(hr_shard_params, shard_id, INT), .max = 1 << 24, .doc = "Which part this is, from 0."},
};

const hr_stage_kind hr_stage_take = {
    .descriptor = {"take", "Keeps the first rows of each epoch; after a batch stage, the first batches.",
                   HR_PARAMS(hr_count_params, take_params)},
    .slice = slice_of_take,
};

const hr_stage_kind hr_stage_skip = {
    .descriptor = {"skip", "Leaves out the first rows of each epoch; after a batch stage, the first batches.",
                   HR_PARAMS(hr_count_params, skip_params)},
    .slice = slice_of_skip,
};

const hr_stage_kind hr_stage_shard = {
    .descriptor = {"shard",
                   "Keeps every num_shards-th row from shard_id on. No row is repeated or dropped, so parts "
                   "may differ by one.",
                   HR_PARAMS(hr_shard_params, shard_params), check_shard},
    .slice = slice_of_shard,
};
