/* Who downloads which chunk. Threads of the process fetch those that are expected, in the order of the hints,
 * and a reader fetches for itself one that nobody has begun. No two on a host fetch the same chunk. */
#ifndef HR_CORE_REMOTE_FETCHER_H
#define HR_CORE_REMOTE_FETCHER_H

#include "core/remote/object.h"

typedef struct hr_fetch {
    hr_object *object;
    size_t first, count;
    struct hr_fetch *next;
} hr_fetch;

/* A hint. If the download fails, the reader will meet the failure in its turn. */
void hr_fetcher_add(hr_object *object, size_t chunk);

/* For a reader, and one chunk: waits until nobody else is fetching it. Unless that fails, end the fetch. */
HR_MUST_USE hr_status hr_fetch_begin(hr_fetch *fetch, hr_error *err);
void hr_fetch_end(hr_fetch *fetch);

/* Forgets the object's hints, and stops its downloads. */
void hr_fetcher_drop(hr_object *object);

#endif
