/* The cache on disk. Once it is open, whatever goes wrong with its files is a notice and a miss. */
#ifndef HR_DATASET_CACHE_DISK_STORE_H
#define HR_DATASET_CACHE_DISK_STORE_H

#include "dataset/cache/cache.h"

typedef struct hr_disk_store hr_disk_store;

/* `budget` and `observer` must outlive the store. */
HR_MUST_USE hr_status hr_disk_store_open(const char *folder, hr_budget *budget, const hr_observer *observer,
                                         hr_disk_store **out, hr_error *err);
void hr_disk_store_close(hr_disk_store *store);

/* Both fail only for lack of memory. */
HR_MUST_USE hr_status hr_disk_store_get(hr_disk_store *store, const hr_cache_key *key,
                                        const hr_column *column, hr_arena *scratch, hr_tensor *out,
                                        bool *found, hr_error *err);
HR_MUST_USE hr_status hr_disk_store_put(hr_disk_store *store, const hr_cache_key *key, const hr_tensor *value,
                                        hr_arena *scratch, hr_error *err);

#endif
