#include "dataset/samplers/counts.h"
#include "dataset/samplers/draws.h"

typedef struct {
    bool replacement;
    int64_t num_samples;
} random_params;

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    const random_params *params = context->params;
    HR_TRY(hr_sampler_need_end(context, err));
    if (params->replacement)
        return hr_sampler_count_repeating(context, params->num_samples, context->input_count, out, err);
    return hr_sampler_count_distinct(params->num_samples, context->input_count,
                                     "rows to draw without replacement", out, err);
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    const random_params *params = context->params;
    if (params->replacement) {
        hr_rng rng = hr_sampler_rng(context, position.epoch, HR_STREAM_RANDOM_SAMPLER, position.index);
        return (hr_position){position.epoch, hr_rng_below(&rng, context->input_count)};
    }
    hr_rng order = hr_sampler_rng(context, position.epoch, HR_STREAM_RANDOM_SAMPLER, 0);
    return (hr_position){position.epoch, hr_sampler_permute(order, context->input_count, position.index)};
}

static const hr_param params[] = {
    {HR_PARAM(random_params, replacement, BOOL), .fallback = "false",
     .doc = "Lets a row be drawn more than once in an epoch."},
    {HR_NUM_SAMPLES_PARAM(random_params),
     .doc = "The draws of an epoch; by default, as many as there are rows."},
};

const hr_stage_kind hr_stage_random_sampler = {
    .descriptor = {"random_sampler", "Draws rows with equal chances, anew each epoch.",
                   HR_PARAMS(random_params, params)},
    .random = true,
    .count = count,
    .trace = trace,
};
