/* The header of a NumPy .npy file. */
#ifndef HR_DATASET_SOURCES_ARRAYS_NPY_HEADER_H
#define HR_DATASET_SOURCES_ARRAYS_NPY_HEADER_H

#include "core/file.h"

#define HR_NPY_MARK "\x93NUMPY"

typedef struct {
    hr_dtype dtype;
    hr_shape shape;
    bool is_big_endian, is_column_major;
    uint64_t data_offset;
} hr_npy_header;

/* Also checks that the file holds exactly the elements. The caller names the file. */
HR_MUST_USE hr_status hr_npy_read_header(hr_file *file, hr_npy_header *out, hr_error *err);

#endif
