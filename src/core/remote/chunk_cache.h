/* The disk cache of objects' bytes, which the processes of one user on a host share. It is one file: a ring
 * of slots and a directory of them. Every page carries a checksum of its bytes and of what it is a page of,
 * so a read needs no lock and a write no sync: a slot that was reused, torn or damaged is only a miss. */
#ifndef HR_CORE_REMOTE_CHUNK_CACHE_H
#define HR_CORE_REMOTE_CHUNK_CACHE_H

#include "core/digest.h"
#include "core/file.h"

enum { HR_CHUNK_SIZE = 512 << 10 };

typedef struct hr_chunk_cache hr_chunk_cache;

/* The serial number of a write, which says where the chunk lies; 0 is nowhere. */
typedef uint64_t hr_chunk_place;

/* The folder that the variables name, which is made if need be. */
HR_MUST_USE hr_status hr_chunk_cache_folder(hr_arena *arena, const char **out, hr_error *err);

/* The cache in that folder. It stays open as long as the process. */
HR_MUST_USE hr_status hr_chunk_cache_open(hr_chunk_cache **out, hr_error *err);

/* A `name` is a digest of an object's version and a chunk's number. */
hr_chunk_place hr_chunk_cache_find(hr_chunk_cache *cache, hr_digest name);

/* False if the ring is known to have come round to it. Costs no system call. */
bool hr_chunk_cache_may_hold(const hr_chunk_cache *cache, hr_chunk_place place);

/* The range counts from the chunk's start. After a miss, which is false, it may hold anything. */
bool hr_chunk_cache_read(hr_chunk_cache *cache, hr_chunk_place place, hr_digest name, hr_range range);

/* Asks the disk for a range, if recent reads had to wait for it. */
void hr_chunk_cache_prefetch(hr_chunk_cache *cache, hr_chunk_place place, hr_range range);

HR_MUST_USE hr_status hr_chunk_cache_write(hr_chunk_cache *cache, hr_digest name, hr_span chunk,
                                           hr_chunk_place *out, hr_error *err);

/* Tells other processes that this one downloads a chunk; false if one of them does. It ends with the process.
 */
bool hr_chunk_cache_claim(hr_chunk_cache *cache, hr_digest name);
void hr_chunk_cache_release(hr_chunk_cache *cache, hr_digest name);

#endif
