/* Converting runs of numbers between types, as hr_op_cast does. */
#ifndef HR_OPS_CPU_CONVERT_H
#define HR_OPS_CPU_CONVERT_H

#include "core/tensor.h"

void hr_convert_numbers(void *to, hr_dtype to_type, const void *from, hr_dtype from_type, size_t count);

/* `count` copies of the element of `size` bytes that `elements` begins with. */
void hr_repeat_first(void *elements, size_t size, size_t count);

#endif
