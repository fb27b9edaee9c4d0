/* One version of an object, read through the disk cache. core/file.h is its only user. */
#ifndef HR_CORE_REMOTE_OBJECT_H
#define HR_CORE_REMOTE_OBJECT_H

#include "core/remote/chunk_cache.h"
#include "core/remote/lookup.h"

#include <stdatomic.h>

typedef struct {
    _Atomic hr_chunk_place place; /* as far as this process knows */
    atomic_bool is_queued;        /* for the fetcher, under whose lock it changes */
} hr_chunk;

typedef struct {
    hr_address address;
    hr_remote_info info;
    hr_digest identity; /* of the address, the version and the size */
    hr_chunk_cache *cache;
    hr_chunk *chunks;
    size_t chunk_count;
    atomic_bool is_closing;
} hr_object;

/* Only this one's messages start with the URL. */
HR_MUST_USE hr_status hr_object_open(const char *url, hr_object **out, hr_error *err);
void hr_object_close(hr_object *object); /* NULL is allowed */

/* Both ranges lie within the object. */
HR_MUST_USE hr_status hr_object_read(hr_object *object, hr_range range, hr_error *err);
void hr_object_prefetch(hr_object *object, uint64_t offset, uint64_t size);

static inline hr_digest hr_chunk_name(const hr_object *object, size_t chunk) {
    hr_digest name = object->identity;
    hr_digest_add_number(&name, chunk);
    return name;
}

/* Looks in the cache's directory, and notes what it finds. */
hr_chunk_place hr_object_find_chunk(hr_object *object, size_t chunk);

/* Gets consecutive chunks in one request, checks that the object is the same, and puts them in the cache. */
HR_MUST_USE hr_status hr_object_download(hr_object *object, size_t first, size_t count,
                                         hr_http_response *response, hr_error *err);

#endif
