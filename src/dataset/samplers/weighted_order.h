/* Weighted draws without replacement. They have no formula for one position, so an epoch's whole order is
 * worked out when it is first asked for, and the latest few are kept. */
#ifndef HR_DATASET_SAMPLERS_WEIGHTED_ORDER_H
#define HR_DATASET_SAMPLERS_WEIGHTED_ORDER_H

#include "dataset/stage.h"

typedef struct hr_weighted_order hr_weighted_order;

/* The weights are finite and not negative. `length`, the draws of an epoch, is from 1 to the number of them
 * that are above zero. NULL when memory is short. */
hr_weighted_order *hr_weighted_order_new(const double *weights, uint64_t count, uint64_t length,
                                         hr_arena *arena);

/* Safe from any thread. Every call must bring the same seed and ordinal. */
uint64_t hr_weighted_order_row(hr_weighted_order *order, const hr_stage_context *context,
                               hr_position position);

#endif
