/* A tensor's elements as one run of bytes without pointers. Numbers lie as they do in memory. Spans are their
 * sizes, as 64 bits each, and then their contents. */
#ifndef HR_DATASET_CACHE_FLAT_VALUE_H
#define HR_DATASET_CACHE_FLAT_VALUE_H

#include "core/tensor.h"

/* The size of all that a tensor's spans point at; 0 for numbers. */
size_t hr_spanned_bytes(const hr_tensor *value);

/* The result lies in `scratch`, or in the value itself. */
HR_MUST_USE hr_status hr_flatten_value(const hr_tensor *value, hr_arena *scratch, hr_span *out,
                                       hr_error *err);

/* Sets the data of a value whose type and shape are set, pointing into `flat`. HR_ERR_CORRUPT if they
 * disagree. */
HR_MUST_USE hr_status hr_unflatten_value(hr_span flat, hr_arena *scratch, hr_tensor *value, hr_error *err);

#endif
