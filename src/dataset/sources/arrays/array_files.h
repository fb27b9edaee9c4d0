/* What .npy and token files share: one column, whose rows lie at even distances in some files. */
#ifndef HR_DATASET_SOURCES_ARRAYS_ARRAY_FILES_H
#define HR_DATASET_SOURCES_ARRAYS_ARRAY_FILES_H

#include "dataset/source.h"

typedef struct {
    uint64_t first_row, rows;
    hr_file *file;
    uint64_t offset; /* of the elements */
    bool is_big_endian;
    const uint8_t *column_major; /* all of the elements, if that is their order; otherwise NULL */
} hr_array_file;

/* The first member of each kind's own struct. */
typedef struct {
    hr_source base;
    hr_column column;
    hr_array_file *files;
    size_t file_count;
} hr_array_files;

/* Fills in the rest of an opened file, and may set the column. The caller names the file. */
typedef hr_status (*hr_describe_file_fn)(hr_array_files *source, hr_array_file *file, hr_error *err);

HR_MUST_USE hr_status hr_array_files_open(hr_array_files *source, const hr_source_files *paths,
                                          hr_describe_file_fn describe, hr_error *err);

const hr_array_file *hr_array_file_of(const hr_array_files *source, uint64_t row);

void hr_array_files_name_row(const hr_source *source, uint64_t row, hr_error *err);
hr_status hr_array_files_stamp(hr_source *base, hr_digest *stamp, hr_error *err);
void hr_array_files_close(hr_source *base);

#endif
