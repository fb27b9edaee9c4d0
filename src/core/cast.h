/* Converting numbers between types. Integers wrap as in C. A float loses its fraction and then wraps
 * likewise, after being limited to 64 bits; NaN becomes 0. */
#ifndef HR_CORE_CAST_H
#define HR_CORE_CAST_H

#include "core/tensor.h"

void hr_store_number(hr_tensor *tensor, size_t index, double value);

/* Exactly, for an integer or bool; without overflow, for a float. */
bool hr_dtype_can_hold(hr_dtype dtype, double value);

/* Fills `out`, which has as many elements as `in`. */
void hr_cast(hr_tensor *out, const hr_tensor *in);

#endif
