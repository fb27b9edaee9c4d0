#include "dataset/cache/cache.h"

#include "dataset/cache/disk_store.h"
#include "dataset/cache/memory_store.h"

#include <stdlib.h>

/* Has one of the two. */
struct hr_cache {
    hr_memory_store *memory;
    hr_disk_store *disk;
    hr_observer observer;
};

hr_status hr_cache_open(const char *folder, hr_budget *budget, const hr_observer *observer, hr_cache **out,
                        hr_error *err) {
    *out = NULL;
    hr_cache *cache = calloc(1, sizeof *cache);
    if (!cache) return hr_fail_memory(err);
    if (observer) cache->observer = *observer;
    hr_status status = folder ? hr_disk_store_open(folder, budget, &cache->observer, &cache->disk, err)
                              : hr_memory_store_open(budget, &cache->observer, &cache->memory, err);
    if (status == HR_OK)
        *out = cache;
    else
        free(cache);
    return status;
}

void hr_cache_close(hr_cache *cache) {
    if (!cache) return;
    if (cache->memory) hr_memory_store_close(cache->memory);
    if (cache->disk) hr_disk_store_close(cache->disk);
    free(cache);
}

hr_status hr_cache_get(hr_cache *cache, const hr_cache_key *key, const hr_column *column, hr_arena *scratch,
                       hr_tensor *out, bool *found, hr_error *err) {
    assert(key->word_count <= HR_CACHE_MOST_WORDS);
    if (cache->disk) return hr_disk_store_get(cache->disk, key, column, scratch, out, found, err);
    *found = hr_memory_store_get(cache->memory, key, column, out);
    return HR_OK;
}

hr_status hr_cache_put(hr_cache *cache, const hr_cache_key *key, const hr_tensor *value, hr_arena *scratch,
                       hr_error *err) {
    assert(key->word_count <= HR_CACHE_MOST_WORDS);
    if (cache->disk) return hr_disk_store_put(cache->disk, key, value, scratch, err);
    hr_memory_store_put(cache->memory, key, value);
    return HR_OK;
}
