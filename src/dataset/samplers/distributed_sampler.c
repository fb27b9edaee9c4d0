#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"
#include "dataset/stages/known.h"

typedef struct {
    hr_shard_params shard;
    bool shuffle;
    int64_t num_samples;
} distributed_params;

static_assert(offsetof(distributed_params, shard) == 0, "the planner reads these as hr_shard_params");

static hr_status check(const void *bound, hr_error *err) {
    return hr_stage_shard.descriptor.check(bound, err);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const distributed_params *params = context->params;
    HR_TRY(hr_sampler_need_end(context, err));
    uint64_t padded_rows = HR_CEIL_DIV(context->input_count, (uint64_t)params->shard.num_shards);
    return hr_sampler_count_distinct(params->num_samples, padded_rows, "rows in a shard", out, err);
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const distributed_params *params = context->params;
    uint64_t dealt = position.index * (uint64_t)params->shard.num_shards + (uint64_t)params->shard.shard_id;
    uint64_t place = dealt % context->input_count;
    if (!params->shuffle) return (hr_position){position.epoch, place};
    hr_rng order = hr_sampler_rng(context, position.epoch, HR_STREAM_DISTRIBUTED_SAMPLER, 0);
    return (hr_position){position.epoch, hr_sampler_permute(order, context->input_count, place)};
}

static const hr_param params[] = {
    {HR_PARAM(hr_shard_params, num_shards, INT), .min = 1, .max = 1 << 24,
     .doc = "How many parts there are."},
    {HR_PARAM(hr_shard_params, shard_id, INT), .max = 1 << 24, .doc = "Which part this is, from 0."},
    {HR_PARAM(distributed_params, shuffle, BOOL), .fallback = "true",
     .doc = "Shuffles all the rows first, anew each epoch and alike in every part."},
    {HR_NUM_SAMPLES_PARAM(distributed_params),
     .doc = "How many of this part's rows to take; by default, all."},
};

const hr_stage_kind hr_stage_distributed_sampler = {
    .descriptor = {"distributed_sampler",
                   "Keeps every num_shards-th row from shard_id on. Unlike \"shard\", it makes the parts "
                   "equally long by repeating the first rows.",
                   HR_PARAMS(distributed_params, params), check},
    .random = true,
    .count = count,
    .trace = trace,
};
