/* The samplers' random numbers. Saved positions depend on every value here: tests pin them. */
#ifndef HR_DATASET_SAMPLERS_DRAWS_H
#define HR_DATASET_SAMPLERS_DRAWS_H

#include "core/random.h"
#include "dataset/stage.h"

/* `item` numbers whatever the stream draws for: a position, a row, a pass. */
hr_rng hr_sampler_rng(const hr_stage_context *context, uint64_t epoch, hr_random_stream stream,
                      uint64_t item);

/* Element `position` of the permutation of [0, count) that `rng` selects. */
uint64_t hr_sampler_permute(hr_rng rng, uint64_t count, uint64_t position);

#endif
