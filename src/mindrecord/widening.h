/* Carrying every type of number in the four that MindRecord has, and back without loss. */
#ifndef HR_MINDRECORD_WIDENING_H
#define HR_MINDRECORD_WIDENING_H

#include "core/tensor.h"

/* A type that MindRecord has is its own widened type. */
hr_dtype hr_widened_type(hr_dtype dtype);

/* Both convert in place of `*tensor`, with new elements in `arena` if they differ from the old. */
HR_MUST_USE hr_status hr_widen(hr_tensor *tensor, hr_arena *arena, hr_error *err);

/* Floats are rounded to the nearest. A number beyond the range of `dtype` is HR_ERR_CORRUPT. */
HR_MUST_USE hr_status hr_narrow(hr_tensor *tensor, hr_dtype dtype, hr_arena *arena, hr_error *err);

#endif
