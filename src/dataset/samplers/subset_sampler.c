#include "dataset/samplers/subset.h"

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const hr_subset_params *params = context->params;
    return (hr_position){position.epoch, (uint64_t)params->indices.values[position.index]};
}

const hr_stage_kind hr_stage_subset_sampler = {
    .descriptor = {"subset_sampler", "Takes the listed rows, in the order of the list.",
                   HR_PARAMS(hr_subset_params, hr_subset_param_list)},
    .names_rows = true,
    .count = hr_subset_count,
    .trace = trace,
};
