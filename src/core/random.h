/* Random numbers that are a function of a key, never of a thread or of what ran before.
 * Saved positions depend on every value that these functions give: tests pin them, and they must not change.
 */
#ifndef HR_CORE_RANDOM_H
#define HR_CORE_RANDOM_H

#include "core/portable.h"

/* SplitMix64. */
typedef struct {
    uint64_t state;
} hr_rng;

/* Keeps the draws of different purposes apart: a stream's number is its base plus an ordinal. */
typedef enum {
    HR_STREAM_SHUFFLE = 1 << 24,
    HR_STREAM_TRANSFORM = 2 << 24,
    HR_STREAM_WEIGHTS = 3 << 24,
    HR_STREAM_SPLIT = 4 << 24,
    HR_STREAM_MIX = 5 << 24,
    HR_STREAM_REPLACE = 6 << 24,
    HR_STREAM_SYNTHETIC = 7 << 24,
    HR_STREAM_DRAW = 8 << 24,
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
} hr_random_stream;

hr_rng hr_rng_derive(uint64_t seed, uint64_t epoch, uint64_t stream, uint64_t position);

uint64_t hr_rng_next(hr_rng *rng);

#define HR_GOLDEN_GAMMA UINT64_C(0x9E3779B97F4A7C15)

HR_PORTABLE uint64_t hr_rng_mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9u;
    value = (value ^ value >> 27) * 0x94D049BB133111EBu;
    return value ^ value >> 31;
}

/* What hr_rng_next() would give after `skipped` other calls. */
HR_PORTABLE uint64_t hr_rng_peek(hr_rng rng, uint64_t skipped) {
    return hr_rng_mix(rng.state + (skipped + 1) * HR_GOLDEN_GAMMA);
}

/* Uniform in [0, bound), without bias. `bound` is at least 1. */
uint64_t hr_rng_below(hr_rng *rng, uint64_t bound);

/* Uniform in [low, high). */
double hr_rng_uniform(hr_rng *rng, double low, double high);

/* Element `position` of the permutation of [0, count) that `key` selects, in constant time and memory. */
uint64_t hr_permute(uint64_t key, uint64_t count, uint64_t position);

enum { HR_LONGEST_PERMUTED_RUN = 32 };

/* The same for `length` consecutive positions, at a third of the cost for each. */
void hr_permute_run(uint64_t key, uint64_t count, uint64_t first, size_t length, uint64_t *out);

#endif
