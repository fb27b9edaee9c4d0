/* Keys and values as the cache on disk holds them; docs/cache.md gives the layout. */
#ifndef HR_DATASET_CACHE_ENCODING_H
#define HR_DATASET_CACHE_ENCODING_H

#include "dataset/cache/cache.h"
#include "dataset/cache/compressor.h"

enum { HR_LONGEST_ENCODED_KEY = sizeof(hr_digest) + HR_CACHE_MOST_WORDS * sizeof(uint64_t) };

/* The result lies in `room`. */
hr_span hr_encode_cache_key(const hr_cache_key *key, uint8_t room[HR_LONGEST_ENCODED_KEY]);

/* HR_ERR_UNSUPPORTED if the value is too large. */
HR_MUST_USE hr_status hr_encode_cache_value(hr_compressor *compressor, hr_span key, const hr_tensor *value,
                                            hr_arena *scratch, hr_span *out, hr_error *err);

/* `encoded` is aligned to 8 bytes, and the value may point into it. HR_ERR_CORRUPT if it is damaged or of
 * another key; HR_ERR_TYPE if it does not fit `column`. */
HR_MUST_USE hr_status hr_decode_cache_value(hr_compressor *compressor, hr_span key, hr_span encoded,
                                            const hr_column *column, hr_arena *scratch, hr_tensor *out,
                                            hr_error *err);

#endif
