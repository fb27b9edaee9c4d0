#include "dataset/stage.h"

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    (void)err;
    const hr_batch_params *params = context->params;
    uint64_t rows = context->input_count, size = (uint64_t)params->size;
    *out = rows == HR_ENDLESS ? HR_ENDLESS : rows / size + (rows % size != 0 && !params->drop_remainder);
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    return (hr_position){position.epoch,
                         position.index * (uint64_t)((const hr_batch_params *)context->params)->size};
}

static const hr_param params[] = {
    {HR_PARAM(hr_batch_params, size, INT), .min = 1, .max = INT32_MAX,
     .doc = "The rows of a batch, over all ranks."},
    {HR_PARAM(hr_batch_params, drop_remainder, BOOL), .fallback = "false",
     .doc = "Leaves out a last batch that is short."},
};

const hr_stage_kind hr_stage_batch = {
    .descriptor = {"batch", "Stacks consecutive rows along a new first axis. Their shapes must agree.",
                   HR_PARAMS(hr_batch_params, params)},
    .count = count,
    .trace = trace,
};
