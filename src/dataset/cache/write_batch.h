/* Pairs that wait to be written in one transaction, and can be found meanwhile. One thread at a time. */
#ifndef HR_DATASET_CACHE_WRITE_BATCH_H
#define HR_DATASET_CACHE_WRITE_BATCH_H

#include "dataset/cache/environment.h"

typedef struct hr_write_batch hr_write_batch;

/* It takes exactly `size` bytes, at least 4096, in one block: release it with free(). NULL when memory is
 * short. */
hr_write_batch *hr_write_batch_new(size_t size);

/* Whether the pair would fit if the batch were empty. */
bool hr_write_batch_could_hold(const hr_write_batch *batch, hr_stored_pair pair);

/* Copies the pair, which hides any earlier one of its key. Returns false if there is no room. */
bool hr_write_batch_add(hr_write_batch *batch, hr_stored_pair pair);

/* NULL if there is none. */
const hr_span *hr_write_batch_find(const hr_write_batch *batch, hr_span key);

/* In the order in which they were added. */
const hr_stored_pair *hr_write_batch_pairs(const hr_write_batch *batch, size_t *count);

void hr_write_batch_clear(hr_write_batch *batch);

#endif
