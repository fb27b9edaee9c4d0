#include "core/random.h"
#include "dataset/stages/known.h"

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    *out = context->input_count;
    if (*out == HR_ENDLESS && !((const hr_shuffle_params *)context->params)->buffer_size)
        return hr_fail(err, HR_ERR_INVALID, "the input is endless; put \"shuffle\" before \"repeat\"");
    return HR_OK;
}

static uint64_t key_of(const hr_stage_context *context, uint64_t epoch) {
    return hr_rng_derive(context->seed, epoch, HR_STREAM_SHUFFLE + context->ordinal, 0).state;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    position.index = hr_permute(key_of(context, position.epoch), context->input_count, position.index);
    return position;
}

static void trace_run(const hr_stage_context *context, hr_position first, size_t length, uint64_t *indexes) {
    hr_permute_run(key_of(context, first.epoch), context->input_count, first.index, length, indexes);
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
    .trace_run = trace_run,
};
