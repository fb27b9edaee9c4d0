#include "core/digest.h"

#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void hr_digest_add(hr_digest *digest, const void *data, size_t size) {
    XXH128_hash_t field = XXH3_128bits(data, size);
    const uint64_t joined[] = {digest->low, digest->high, field.low64, field.high64};
    XXH128_hash_t whole = XXH3_128bits(joined, sizeof joined);
    *digest = (hr_digest){whole.low64, whole.high64};
}

void hr_digest_add_text(hr_digest *digest, const char *text) {
    hr_digest_add(digest, text, strlen(text));
}

void hr_digest_add_number(hr_digest *digest, uint64_t number) {
    hr_digest_add(digest, &number, sizeof number);
}

hr_digest_text hr_digest_format(hr_digest digest) {
    hr_digest_text out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return out;
}
