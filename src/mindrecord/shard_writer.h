/* Placing encoded rows in the pages of one shard, and in its index. Both files stay under hidden names. */
#ifndef HR_MINDRECORD_SHARD_WRITER_H
#define HR_MINDRECORD_SHARD_WRITER_H

#include "core/staged_file.h"
#include "mindrecord/checksums.h"
#include "mindrecord/geometry.h"
#include "mindrecord/index.h"

/* Bytes on their way to one place in the file. */
typedef struct {
    hr_buffer bytes;
    uint64_t offset;
} hr_pending_write;

/* Starts as {0}, and must not move once it is planned. */
typedef struct {
    const char *path, *index_path;
    hr_staged_file *data_file, *index_file;
    hr_record_header header;
    hr_record_kind first_page;
    hr_buffer groups; /* what header.groups points at */
    uint64_t rows, pages;
    hr_pending_write pending[HR_RECORD_KINDS];
    hr_index_writer index;
    bool has_checksums;
    hr_checksum_writer checksums;
    hr_arena arena;
} hr_shard_writer;

/* `header` has no groups yet. What it points at, and `path`, must outlive the writer. */
HR_MUST_USE hr_status hr_shard_plan(hr_shard_writer *shard, const char *path, const hr_record_header *header,
                                    hr_record_kind first_page, bool has_checksums, hr_error *err);

/* Creates the files of a planned shard. */
HR_MUST_USE hr_status hr_shard_start(hr_shard_writer *shard, hr_error *err);

/* Saves a shard, or loads a planned one. `is_open` says that it is not finished. */
HR_MUST_USE hr_status hr_shard_checkpoint(hr_shard_writer *shard, bool is_open, hr_journal *journal,
                                          hr_error *err);

/* Each record must fit in a page. */
HR_MUST_USE hr_status hr_shard_add(hr_shard_writer *shard, const hr_span records[HR_RECORD_KINDS],
                                   hr_error *err);

/* Syncs the pages and the index, and gives back the descriptors and buffers. */
HR_MUST_USE hr_status hr_shard_finish(hr_shard_writer *shard, hr_error *err);

/* Completes a finished shard. Its header comes last because it identifies the whole set. */
HR_MUST_USE hr_status hr_shard_seal(hr_shard_writer *shard, hr_span header, hr_error *err);

/* Removes the files unless they were published, and leaves the writer as {0}. */
void hr_shard_release(hr_shard_writer *shard);

#endif
