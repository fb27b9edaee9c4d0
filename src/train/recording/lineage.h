/* What run.json says of a run's data and recipe. Each gives NULL when memory is short. */
#ifndef HR_TRAIN_RECORDING_LINEAGE_H
#define HR_TRAIN_RECORDING_LINEAGE_H

#include "headrace/iter.h"

#include <jansson.h>

json_t *hr_lineage_of_data(hr_iter *iter, const char *role);

typedef struct {
    size_t batch_size; /* of the first bucket; 0 without a batch stage */
    int64_t world;
    size_t memory_bytes;
} hr_iter_figures;

hr_iter_figures hr_figures_of(const hr_iter *iter);

/* The recipe's keys but for its layers and pipelines, with those within objects as "outer.inner". */
json_t *hr_flat_hyperparameters(json_t *recipe);

#endif
