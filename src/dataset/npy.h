/* NumPy's .npy format, for arrays of numbers. */
#ifndef HR_DATASET_NPY_H
#define HR_DATASET_NPY_H

#include "core/buffer.h"
#include "core/tensor.h"

#define HR_NPY_MARK "\x93NUMPY"

enum { HR_NPY_LONGEST_HEADER = 4096 };

typedef struct {
    hr_dtype dtype;
    hr_shape shape;
    bool is_big_endian, is_column_major;
    uint64_t data_offset;
} hr_npy_header;

/* From the start of a file of `size` bytes, which must hold exactly the elements. */
HR_MUST_USE hr_status hr_npy_parse_header(hr_span start, uint64_t size, hr_npy_header *out, hr_error *err);

/* A whole file, of little-endian numbers in row-major order. */
HR_MUST_USE hr_status hr_npy_read(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err);

/* Any type of number but bfloat16. */
void hr_npy_write(const hr_tensor *array, hr_buffer *out);

#endif
