/* Appending to a staged file in large pieces, compressed if its name asks for that. */
#ifndef HR_DATASET_CONTAINERS_FILE_WRITER_H
#define HR_DATASET_CONTAINERS_FILE_WRITER_H

#include "core/journal.h"

typedef struct hr_file_writer hr_file_writer;

/* A `path` that ends in ".gz" or ".tgz" gets gzip, and one in ".zst" or ".zstd" zstd. Free the writer
 * even if this fails. */
HR_MUST_USE hr_status hr_file_writer_create(hr_staged_file *file, const char *path, hr_file_writer **out,
                                            hr_error *err);
HR_MUST_USE hr_status hr_file_writer_add(hr_file_writer *writer, const void *data, size_t size,
                                         hr_error *err);

/* Only a writer that does not compress can be saved: a flush would change the compressor's bytes. Its file
 * goes into the journal after a flush, and before this. */
bool hr_file_writer_compresses(const hr_file_writer *writer);
HR_MUST_USE hr_status hr_file_writer_flush(hr_file_writer *writer, hr_error *err);
HR_MUST_USE hr_status hr_file_writer_checkpoint(hr_file_writer *writer, hr_journal *journal, hr_error *err);

HR_MUST_USE hr_status hr_file_writer_end(hr_file_writer *writer, hr_error *err);
void hr_file_writer_free(hr_file_writer *writer); /* NULL is allowed */

#endif
