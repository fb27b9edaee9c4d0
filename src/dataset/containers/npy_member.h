/* An array of numbers as the bytes of a NumPy file, in memory. */
#ifndef HR_DATASET_CONTAINERS_NPY_MEMBER_H
#define HR_DATASET_CONTAINERS_NPY_MEMBER_H

#include "core/buffer.h"
#include "core/tensor.h"

/* Any type of number but bfloat16. */
void hr_npy_member_write(const hr_tensor *array, hr_buffer *out);

HR_MUST_USE hr_status hr_npy_member_read(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err);

#endif
