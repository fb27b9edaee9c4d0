#include "dataset/stage.h"

static hr_status check(const void *bound, hr_error *err) {
    const hr_shard_params *params = bound;
    if (params->shard_id < params->num_shards) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "\"shard_id\" is %" PRId64 ", but must be below \"num_shards\", %" PRId64,
                   params->shard_id, params->num_shards);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    (void)err;
    const hr_shard_params *params = context->params;
    uint64_t rows = context->input_count, shards = (uint64_t)params->num_shards;
    *out = rows == HR_ENDLESS ? HR_ENDLESS : rows / shards + ((uint64_t)params->shard_id < rows % shards);
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const hr_shard_params *params = context->params;
    return (hr_position){position.epoch,
                         position.index * (uint64_t)params->num_shards + (uint64_t)params->shard_id};
}

static const hr_param params[] = {
    {HR_PARAM(hr_shard_params, num_shards, INT), .min = 1, .max = 1 << 24,
     .doc = "How many parts there are."},
    {HR_PARAM(hr_shard_params, shard_id, INT), .max = 1 << 24, .doc = "Which part this is, from 0."},
};

const hr_stage_kind hr_stage_shard = {
    .descriptor = {"shard",
                   "Keeps every num_shards-th row from shard_id on. No row is repeated or dropped, so parts "
                   "may differ by one.",
                   HR_PARAMS(hr_shard_params, params), check},
    .count = count,
    .trace = trace,
};
