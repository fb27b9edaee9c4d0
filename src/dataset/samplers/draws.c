#include "dataset/samplers/draws.h"

/* hr_permute() retries 64 / count times, which is slow for two classes or a class of two rows. */
enum { MOST_SWAPPED = 16 };

hr_rng hr_sampler_rng(const hr_stage_context *context, uint64_t epoch, hr_random_stream stream,
                      uint64_t item) {
    return hr_rng_derive(context->seed, epoch, (uint64_t)stream + context->ordinal, item);
}

uint64_t hr_sampler_permute(hr_rng rng, uint64_t count, uint64_t position) {
    if (count > MOST_SWAPPED) return hr_permute(rng.state, count, position);
    /* Follows one element through the swaps of a Fisher-Yates shuffle. */
    for (uint64_t last = 1; last < count; last++) {
        uint64_t other = hr_rng_below(&rng, last + 1);
        if (position == last)
            position = other;
        else if (position == other)
            position = last;
    }
    return position;
}
