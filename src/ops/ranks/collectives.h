/* Operators in which every rank of the group takes part. Their gradients are those of the sum of what the
 * ranks differentiate. */
#ifndef HR_OPS_RANKS_COLLECTIVES_H
#define HR_OPS_RANKS_COLLECTIVES_H

#include "core/group.h"
#include "ops/op.h"

typedef struct {
    int reduction; /* an hr_group_reduction */
    int64_t root;
} hr_collective_params;

/* (x), of one type and shape on all ranks. all_to_all parts it along the first axis, and gives part i to rank
 * i.
 */
extern const hr_op hr_op_all_reduce, hr_op_all_gather, hr_op_reduce_scatter, hr_op_broadcast,
    hr_op_all_to_all;

hr_ref hr_sum_over_ranks(hr_builder *builder, hr_ref x);

/* The annotation of a sharded weight: (piece) gives the pieces of all ranks, joined along the first axis. */
extern const hr_op hr_op_sharded;

/* (values...), in float32, gives them flat and joined, or one as it is, and begins to sum that over the
 * ranks. Only end_sum may read the result, and what it gives means nothing but on the root. */
extern const hr_op hr_op_begin_sum, hr_op_end_sum;

/* (variable, proceed) overwrites the variable with the root's, if `proceed` holds. */
extern const hr_op hr_op_fetch_variable;

/* (mean, variance), each over `count` of this rank's values, gives the mean, the biased variance and the
 * unbiased one over all ranks. None has a gradient. */
typedef struct {
    int64_t count;
} hr_pool_moments_params;

extern const hr_op hr_op_pool_moments;

/* Whether its time is that of communication. */
bool hr_op_is_collective(const hr_op *op);

#endif
