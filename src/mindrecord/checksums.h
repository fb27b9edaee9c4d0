/* The checksum of each row, in a table after a shard's last record. Ordinary reading never touches it. */
#ifndef HR_MINDRECORD_CHECKSUMS_H
#define HR_MINDRECORD_CHECKSUMS_H

#include "core/spool.h"
#include "mindrecord/header.h"

enum { HR_CHECKSUM_SIZE = 4 };

/* `row` counts within the shard. A shard without checksums passes. */
HR_MUST_USE hr_status hr_checksum_compare(hr_file *file, const hr_record_header *header, uint64_t row,
                                          const hr_span records[HR_RECORD_KINDS], hr_error *err);

/* Holds a table until it is known where the shard's records end. */
typedef struct {
    hr_buffer latest;
    hr_spool earlier;
} hr_checksum_writer;

/* `path` is the shard's, and must outlive the writer. */
hr_checksum_writer hr_checksums_start(const char *path);
HR_MUST_USE hr_status hr_checksums_add(hr_checksum_writer *writer, const hr_span records[HR_RECORD_KINDS],
                                       hr_error *err);
HR_MUST_USE hr_status hr_checksums_checkpoint(hr_checksum_writer *writer, hr_journal *journal, hr_error *err);
HR_MUST_USE hr_status hr_checksums_write(hr_checksum_writer *writer, hr_staged_file *file, uint64_t offset,
                                         hr_error *err);
void hr_checksums_free(hr_checksum_writer *writer);

#endif
