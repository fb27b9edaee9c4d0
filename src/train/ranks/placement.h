/* Which ranks hold the weights, and their optimizer's states. What it does not list, every rank holds whole.
 */
#ifndef HR_TRAIN_RANKS_PLACEMENT_H
#define HR_TRAIN_RANKS_PLACEMENT_H

#include "core/buffer.h"
#include "core/group.h"
#include "engine/graph/formats/safetensors.h"
#include "train/checkpoint.h"

typedef struct {
    const char *name;
    hr_shape shape; /* of the whole weight */
    /* The one rank that has its states and takes its steps. With HR_EVERY_RANK it is sharded: each has an
     * equal piece of the first axis, and the last pieces end with zeros. */
    int owner;
} hr_placed_weight;

/* Starts as {0}, but for the first field. */
typedef struct hr_weight_placement {
    bool shards_optimizer;
    hr_buffer weights; /* of hr_placed_weight */
    hr_arena names;
} hr_weight_placement;

void hr_placement_free(hr_weight_placement *placement);

/* NULL if every rank holds it whole. `placement` may be NULL in both. */
const hr_placed_weight *hr_placement_find(const hr_weight_placement *placement, const char *name);
bool hr_placement_is_empty(const hr_weight_placement *placement);

/* Unless it is listed already. Gives false if memory is short. */
HR_MUST_USE bool hr_placement_add(hr_weight_placement *placement, hr_placed_weight weight);

/* The one that owns the fewest numbers so far. */
int hr_placement_idlest_rank(const hr_weight_placement *placement);

hr_shape hr_piece_shape(const hr_shape *whole);

/* The elements of the whole that this rank's piece has. */
typedef struct {
    size_t first, count;
} hr_piece_span;
hr_piece_span hr_piece_span_of(const hr_shape *whole, int rank);

/* Replaces rank 0's tensors, named as in a checkpoint, by whole ones in `arena`. `roles` are those of a
 * weight's states, each after a space; the other owners' are added. */
HR_MUST_USE hr_status hr_placement_gather(const hr_weight_placement *placement, const char *roles,
                                          hr_safetensors *tensors, hr_arena *arena, hr_error *err);

/* Replaces what is sharded by this rank's pieces, in `arena`. */
HR_MUST_USE hr_status hr_placement_cut(const hr_weight_placement *placement, hr_checkpoint *checkpoint,
                                       hr_arena *arena, hr_error *err);

#endif
