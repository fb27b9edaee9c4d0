#include "core/random.h"
#include "dataset/stages/known.h"

/* An endless repeat gives each of its epochs this many of the input's. */
static const uint64_t passes_of_endless = (uint64_t)1 << 40;

uint64_t hr_repeat_epoch(const hr_count_params *params, uint64_t epoch, uint64_t pass) {
    uint64_t passes = params->count < 0 ? passes_of_endless : (uint64_t)params->count;
    /* Each factor 2 of `passes` pushes a top bit of the epoch out of the product, and an endless repeat above
     * keeps its own epoch in just those. They are mixed back in; the mix of 0 is 0. */
    uint64_t lost = passes > 0 && passes % 2 == 0 ? epoch >> (64 - __builtin_ctzll(passes)) : 0;
    return epoch * passes + pass + hr_rng_mix(lost);
}

static hr_status count(const hr_stage_context *context, uint64_t *out, hr_error *err) {
    int64_t passes = ((const hr_count_params *)context->params)->count;
    if (context->input_count == HR_ENDLESS)
        return hr_fail(err, HR_ERR_INVALID, "the input is already endless");
    if (passes < 0) {
        *out = context->input_count ? HR_ENDLESS : 0;
        return HR_OK;
    }
    *out = HR_UNKNOWN;
    if (context->input_count == HR_UNKNOWN) return HR_OK;
    if (__builtin_mul_overflow(context->input_count, (uint64_t)passes, out) || *out > INT64_MAX)
        return hr_fail(err, HR_ERR_INVALID, "that would be more than 2^63 rows");
    return HR_OK;
}

static hr_position trace(const hr_stage_context *context, hr_position position) {
    uint64_t pass = position.index / context->input_count;
    return (hr_position){hr_repeat_epoch(context->params, position.epoch, pass),
                         position.index % context->input_count};
}

static const hr_param params[] = {
    {HR_PARAM(hr_count_params, count, INT), .fallback = "-1", .min = -1, .max = 1e12,
     .doc = "The number of passes; -1 is endless."},
};

const hr_stage_kind hr_stage_repeat = {
    .descriptor = {"repeat",
                   "Makes one epoch of several passes. The stages before it draw anew for each pass.",
                   HR_PARAMS(hr_count_params, params)},
    .count = count,
    .trace = trace,
};
