#include "core/random.h"
#include "dataset/stages/known.h"

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    *out = context->input_count;
    if (*out == HR_ENDLESS && !((const hr_shuffle_params *)context->params)->buffer_size)
        return hr_fail(err, HR_ERR_INVALID, "the input is endless; put \"shuffle\" before \"repeat\"");
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    hr_rng key = hr_rng_derive(context->seed, position.epoch, HR_STREAM_SHUFFLE + context->ordinal, 0);
    return (hr_position){position.epoch, hr_permute(key.state, context->input_count, position.index)};
}

static const hr_param params[] = {
    {HR_PARAM(hr_shuffle_params, buffer_size, INT), .fallback = "null", .min = 1, .max = 1e9,
     .doc = "Used only where the input is endless or can only be read in order: each row is then drawn from "
            "a buffer of this many, by default 10000."},
};

const hr_stage_kind hr_stage_shuffle = {
    .descriptor = {"shuffle", "Puts all the rows in a new random order each epoch.",
                   HR_PARAMS(hr_shuffle_params, params)},
    .random = true,
    .count = count,
    .trace = trace,
};
