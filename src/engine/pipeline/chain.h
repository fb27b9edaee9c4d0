/* The transforms that follow each other on one column, cut into runs that each take one pass over the pixels.
 */
#ifndef HR_ENGINE_PIPELINE_CHAIN_H
#define HR_ENGINE_PIPELINE_CHAIN_H

#include "dataset/builder.h"
#include "transforms/gpu/gather.h"
#include "transforms/vision/moves.h"

/* What a sample's random draws are keyed by. */
typedef struct {
    size_t node; /* its position there */
    uint64_t stride,
        offset; /* which these turn into the position before any shard, or every shard would draw alike */
    uint64_t stream;
} hr_draw_key;

static inline hr_rng hr_draws(const hr_draw_key *key, uint64_t seed, hr_position position) {
    return hr_rng_derive(seed, position.epoch, key->stream, position.index * key->stride + key->offset);
}

typedef struct {
    hr_bound_transform bound;
    hr_draw_key key;
    hr_column input, output;
} hr_step;

bool hr_step_moves_channels_first(const hr_step *step);

/* One step alone; or fused: an optional decode, then crops, resizes and flips, then steps folded into
 * `format`. */
typedef struct {
    const hr_step *steps;
    size_t count;
    bool decodes;
    size_t placements;
    hr_pixel_format *format; /* NULL unless it is fused */
} hr_run;

typedef struct {
    hr_step *steps;
    size_t step_count;
    hr_run *runs;
    size_t run_count;
    size_t first_followed; /* if other columns follow it: the step from which they do */
} hr_chain;

typedef struct {
    hr_gpu_staging staging;
    hr_gpu_picture *picture;
} hr_gpu_request;

/* What a chain needs to know of the sample that it is working on. */
typedef struct {
    uint64_t seed;
    const hr_position *at; /* by node */
    hr_workspace *work;
    hr_encoded *located;       /* if set, the picture that the first run decodes, instead of the value */
    hr_move_log *moves;        /* if set, it gets the moves of the followed steps */
    const hr_gpu_request *gpu; /* if set, the chain ends where the GPU takes the first run's picture */
} hr_chain_context;

hr_call hr_step_call(const hr_step *step, const hr_chain_context *context, void *into);

/* Fills `runs`. Without `fuse` each step is a run, which is the reference that fused runs are tested against.
 */
HR_MUST_USE hr_status hr_chain_cut(hr_chain *chain, bool fuse, hr_arena *arena, hr_error *err);

/* Tells the last run that its output is too large to stay in the cache. */
void hr_chain_bypass_cache(hr_chain *chain);

/* The part of a stored picture of this size that the first run, which must decode, will need. */
hr_box hr_chain_reach(const hr_chain *chain, const hr_chain_context *context, hr_size stored,
                      int orientation);

/* Transforms `value` in place. The last step writes to `into`, unless that is NULL or it has nothing to
 * write. */
HR_MUST_USE hr_status hr_chain_apply(const hr_chain *chain, const hr_chain_context *context, hr_tensor *value,
                                     void *into, hr_error *err);

#endif
