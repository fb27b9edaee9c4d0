/* Weighted draws with replacement in constant time, by Walker's alias method. */
#ifndef HR_DATASET_SAMPLERS_ALIAS_TABLE_H
#define HR_DATASET_SAMPLERS_ALIAS_TABLE_H

#include "core/arena.h"
#include "core/random.h"

typedef struct hr_alias_table hr_alias_table;

/* The weights are finite and not negative, and one is above zero. NULL when memory is short. */
hr_alias_table *hr_alias_table_new(const double *weights, uint64_t count, hr_arena *arena);

/* Never a row of weight zero. */
uint64_t hr_alias_table_draw(const hr_alias_table *table, hr_rng *rng);

#endif
