#include "dataset/samplers/draws.h"
#include "dataset/samplers/subset.h"

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const hr_subset_params *params = context->params;
    hr_rng order = hr_sampler_rng(context, position.epoch, HR_STREAM_SUBSET_SAMPLER, 0);
    uint64_t place = hr_sampler_permute(order, params->indices.count, position.index);
    return (hr_position){position.epoch, (uint64_t)params->indices.values[place]};
}

const hr_stage_kind hr_stage_subset_random_sampler = {
    .descriptor = {"subset_random_sampler", "Takes the listed rows, in a new random order each epoch.",
                   HR_PARAMS(hr_subset_params, hr_subset_param_list)},
    .random = true,
    .names_rows = true,
    .count = hr_subset_count,
    .trace = trace,
};
