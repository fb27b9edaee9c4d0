/* NumPy's .npy format, for arrays of numbers. */
#ifndef HR_CORE_NPY_H
#define HR_CORE_NPY_H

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

/* The same in any order of bytes and axes. */
HR_MUST_USE hr_status hr_npy_read_any(hr_span bytes, hr_arena *arena, hr_tensor *out, hr_error *err);

/* Fills `out` with one of the `rows` of a column-major array. */
void hr_gather_column_major(const uint8_t *elements, uint64_t rows, uint64_t row, hr_tensor *out);
void hr_swap_bytes(hr_tensor *value);

/* Any type of number but bfloat16. */
void hr_npy_write_header(hr_dtype dtype, const hr_shape *shape, hr_buffer *out);
void hr_npy_write(const hr_tensor *array, hr_buffer *out);

#endif
