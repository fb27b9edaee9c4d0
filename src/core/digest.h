/* A 128-bit hash (XXH3) that tells descriptions and data apart. It is no defence against forgery. Stored
 * states and caches hold its values, so it must not change. */
#ifndef HR_CORE_DIGEST_H
#define HR_CORE_DIGEST_H

#include "core/common.h"

/* Starts as {0}. */
typedef struct {
    uint64_t low, high;
} hr_digest;

/* Each call is one field: adding "ab" differs from adding "a" and "b". */
void hr_digest_add(hr_digest *digest, const void *data, size_t size);
void hr_digest_add_text(hr_digest *digest, const char *text);
void hr_digest_add_number(hr_digest *digest, uint64_t number);

typedef struct {
    char text[33];
} hr_digest_text;
hr_digest_text hr_digest_format(hr_digest digest);

#endif
