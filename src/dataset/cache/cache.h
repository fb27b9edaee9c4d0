/* Where a "cache" stage keeps values. A cache may lack any value, but never gives a wrong one. */
#ifndef HR_DATASET_CACHE_CACHE_H
#define HR_DATASET_CACHE_CACHE_H

#include "core/budget.h"
#include "core/digest.h"
#include "core/tensor.h"

/* Safe to use from several threads at once, except for closing. */
typedef struct hr_cache hr_cache;

enum { HR_CACHE_MOST_WORDS = 48 };

typedef struct {
    hr_digest recipe;      /* of everything that makes the column: the data and every stage before it */
    const uint64_t *words; /* which sample: usually just its row in the source */
    size_t word_count;
} hr_cache_key;

/* In memory if `folder` is NULL; otherwise on disk, shared with other processes. `budget` must outlive it. */
HR_MUST_USE hr_status hr_cache_open(const char *folder, hr_budget *budget, const hr_observer *observer,
                                    hr_cache **out, hr_error *err);

/* Writes what is still waiting. A failure to do so is a notice. NULL is allowed. */
void hr_cache_close(hr_cache *cache);

/* The value fits `column`, is read-only, and lies in `scratch` or in the cache's own memory. */
HR_MUST_USE hr_status hr_cache_get(hr_cache *cache, const hr_cache_key *key, const hr_column *column,
                                   hr_arena *scratch, hr_tensor *out, bool *found, hr_error *err);

/* A cache that is full says so in one notice, and keeps what it has. */
HR_MUST_USE hr_status hr_cache_put(hr_cache *cache, const hr_cache_key *key, const hr_tensor *value,
                                   hr_arena *scratch, hr_error *err);

#endif
