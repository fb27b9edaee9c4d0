/* Appending to a staged file in large pieces, compressed if its name asks for that. */
#ifndef HR_DATASET_CONTAINERS_FILE_WRITER_H
#define HR_DATASET_CONTAINERS_FILE_WRITER_H

#include "core/buffer.h"
#include "core/staged_file.h"

typedef struct hr_file_writer hr_file_writer;

/* A `path` that ends in ".gz" or ".tgz" gets gzip, and one in ".zst" or ".zstd" zstd. Free the writer
 * even if this fails. */
HR_MUST_USE hr_status hr_file_writer_create(hr_staged_file *file, const char *path, hr_file_writer **out,
                                            hr_error *err);
HR_MUST_USE hr_status hr_file_writer_add(hr_file_writer *writer, const void *data, size_t size,
                                         hr_error *err);
HR_MUST_USE hr_status hr_file_writer_end(hr_file_writer *writer, hr_error *err);
void hr_file_writer_free(hr_file_writer *writer); /* NULL is allowed */

#endif
