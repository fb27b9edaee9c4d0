/* Writing a set of MindRecord shards, in bounded memory. Nothing is visible until the set is committed. */
#ifndef HR_MINDRECORD_WRITER_H
#define HR_MINDRECORD_WRITER_H

#include "core/journal.h"
#include "core/params.h"
#include "core/publication.h"
#include "core/schema.h"
#include "core/team.h"
#include "headrace/iter.h"
#include "mindrecord/reader.h"

enum { HR_RECORD_MAX_SHARDS = 1000 };

typedef struct {
    uint64_t rows;        /* the most that will be written, or HR_UNKNOWN */
    size_t shards;        /* each takes a run of rows, so the order is kept */
    bool force;           /* replace a set of the same name */
    uint64_t page_size;   /* 0: as small as suits the rows */
    uint64_t header_size; /* 0: as small as holds the header */
    hr_text_list
        index_fields; /* the columns to copy into the .db; if `values` is NULL, every one that can be */
    bool checksums;
    bool continues; /* the next call loads a checkpoint, which has any old rows */

    /* NULL, or the set of this name, open until the commit. Its rows come first; `rows` leaves them out. */
    hr_record_reader *append_to;

    /* NULL, or the ranks that each write their share of the shards, and all make every call but the writes.
     * `rows` must then be known. A rank that writes fewer than planned leaves its last shards short. */
    hr_team *team;
} hr_record_options;

/* One thread at a time. */
typedef struct hr_record_writer hr_record_writer;

/* Takes any schema: what MindRecord cannot say goes into header keys that MindSpore ignores.
 * Unless `force` is set, an existing set of that name is HR_ERR_EXISTS, here or at the commit. */
HR_MUST_USE hr_status hr_record_create(const char *path, const hr_schema *schema,
                                       const hr_record_options *options, hr_record_writer **out,
                                       hr_error *err);

/* The final path of one shard. */
const char *hr_record_planned_path(const hr_record_writer *writer, size_t shard);

/* The first row that is planned for a shard, which may be the number of shards. */
uint64_t hr_record_planned_row(const hr_record_writer *writer, size_t shard);

/* Appends a row: one value for each column of the schema. */
HR_MUST_USE hr_status hr_record_write(hr_record_writer *writer, const hr_tensor *values, hr_error *err);

/* Saves the rows so far, or loads them into a new writer. Not for a team. */
HR_MUST_USE hr_status hr_record_checkpoint(hr_record_writer *writer, hr_journal *journal, hr_error *err);

/* Ends the rows and settles which shard holds each, for a caller that must know before the commit. This may
 * copy all of them. */
HR_MUST_USE hr_status hr_record_end_rows(hr_record_writer *writer, hr_error *err);

/* Once the rows have ended. */
uint64_t hr_record_rows_in_shard(const hr_record_writer *writer, size_t shard);

/* The caller's own files, which come and go with the set's. Both are called after the set's own part. */
typedef struct {
    void (*add)(void *context, hr_publication *publication);
    hr_clearing_fn *survey;
    void *context;
} hr_record_companions;

/* Ends the rows if need be, then syncs every file and publishes all at once. With `force`, also removes the
 * old set's shards that are not replaced. */
HR_MUST_USE hr_status hr_record_commit_with(hr_record_writer *writer, hr_record_companions companions,
                                            hr_error *err);

static inline HR_MUST_USE hr_status hr_record_commit(hr_record_writer *writer, hr_error *err) {
    return hr_record_commit_with(writer, (hr_record_companions){0}, err);
}

/* Removes whatever was not committed. NULL is allowed. */
void hr_record_writer_free(hr_record_writer *writer);

#endif
