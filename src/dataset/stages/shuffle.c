#include "core/random.h"
#include "dataset/stage.h"

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    *out = context->input_count;
    if (*out == HR_ENDLESS)
        return hr_fail(err, HR_ERR_INVALID, "the input is endless; put \"shuffle\" before \"repeat\"");
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    hr_rng key = hr_rng_derive(context->seed, position.epoch, HR_STREAM_SHUFFLE + context->ordinal, 0);
    return (hr_position){position.epoch, hr_permute(key.state, context->input_count, position.index)};
}

const hr_stage_kind hr_stage_shuffle = {
    .descriptor = {.name = "shuffle",
                   .doc = "Puts all the rows in a new random order each epoch. It needs no buffer."},
    .random = true,
    .count = count,
    .trace = trace,
};
