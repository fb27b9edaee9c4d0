/* The samplers' random numbers. Saved positions depend on every value here: tests pin them. */
#ifndef HR_DATASET_SAMPLERS_DRAWS_H
#define HR_DATASET_SAMPLERS_DRAWS_H

#include "core/random.h"
#include "dataset/stage.h"

/* These continue the streams of core/random.h. */
typedef enum {
    HR_STREAM_RANDOM_SAMPLER = 16 << 24,
    HR_STREAM_SUBSET_SAMPLER = 17 << 24,
    HR_STREAM_WEIGHTED_SAMPLER = 18 << 24,
    HR_STREAM_BALANCED_CLASSES = 19 << 24,
    HR_STREAM_BALANCED_ROWS = 20 << 24,
    HR_STREAM_PK_CLASSES = 21 << 24,
    HR_STREAM_PK_ROWS = 22 << 24,
    HR_STREAM_PK_FILLER_ROWS = 23 << 24,
    HR_STREAM_DISTRIBUTED_SAMPLER = 24 << 24,
    HR_STREAM_BLOCK_ORDER = 25 << 24,
    HR_STREAM_BLOCK_WINDOWS = 26 << 24,
} hr_sampler_stream;

/* `item` numbers whatever the stream draws for: a position, a row, a pass. */
hr_rng hr_sampler_rng(const hr_stage_context *context, uint64_t epoch, hr_sampler_stream stream,
                      uint64_t item);

/* Element `position` of the permutation of [0, count) that `rng` selects. */
uint64_t hr_sampler_permute(hr_rng rng, uint64_t count, uint64_t position);

#endif
