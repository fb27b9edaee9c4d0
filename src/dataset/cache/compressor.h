/* zstd for many threads that come and go. Its contexts are costly to make, so one is kept for each processor.
 */
#ifndef HR_DATASET_CACHE_COMPRESSOR_H
#define HR_DATASET_CACHE_COMPRESSOR_H

#include "core/tensor.h"

typedef struct hr_compressor hr_compressor;

hr_compressor *hr_compressor_new(void);             /* NULL when memory is short */
void hr_compressor_free(hr_compressor *compressor); /* NULL is allowed */

/* Returns the size of the frame, or 0 if it does not fit. */
size_t hr_compress(hr_compressor *compressor, hr_span plain, void *into, size_t capacity);

/* HR_ERR_CORRUPT if `frame` is not one, or holds more than `limit` bytes. */
HR_MUST_USE hr_status hr_decompress(hr_compressor *compressor, hr_span frame, size_t limit, hr_arena *scratch,
                                    hr_span *out, hr_error *err);

#endif
