/* Version 3.0's integer arrays: a count, a 2-bit width for each element, then the elements at those widths.
 */
#ifndef HR_MINDRECORD_PACKED_INTEGERS_H
#define HR_MINDRECORD_PACKED_INTEGERS_H

#include "core/buffer.h"
#include "core/tensor.h"

/* Appends an int32 or int64 tensor of fewer than 2^32 elements. */
void hr_pack_integers(const hr_tensor *tensor, hr_buffer *out);

/* Gives a vector of `type`, which is int32 or int64. */
HR_MUST_USE hr_status hr_unpack_integers(hr_span packed, hr_dtype type, hr_arena *arena, hr_tensor *out,
                                         hr_error *err);

#endif
