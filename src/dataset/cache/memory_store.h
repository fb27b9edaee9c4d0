/* The cache in memory. Nothing is evicted: when each epoch reads every row once, no other choice of rows
 * would be hit more often. So a value never moves, and finding one takes no lock. */
#ifndef HR_DATASET_CACHE_MEMORY_STORE_H
#define HR_DATASET_CACHE_MEMORY_STORE_H

#include "dataset/cache/cache.h"

typedef struct hr_memory_store hr_memory_store;

/* The arguments must outlive the store. */
HR_MUST_USE hr_status hr_memory_store_open(hr_budget *budget, const hr_observer *observer,
                                           hr_memory_store **out, hr_error *err);
void hr_memory_store_close(hr_memory_store *store);

/* The value stays where it is until the store is closed. */
bool hr_memory_store_get(hr_memory_store *store, const hr_cache_key *key, const hr_column *column,
                         hr_tensor *out);

/* The first value of a key stays. */
void hr_memory_store_put(hr_memory_store *store, const hr_cache_key *key, const hr_tensor *value);

#endif
