/* Writing a set of MindRecord shards, in bounded memory. Nothing is visible until the set is committed. */
#ifndef HR_MINDRECORD_WRITER_H
#define HR_MINDRECORD_WRITER_H

#include "core/params.h"
#include "core/schema.h"

enum { HR_RECORD_MAX_SHARDS = 1000 };

typedef struct {
    uint64_t rows;        /* how many will be written */
    size_t shards;        /* shard k of n takes rows from floor(k * rows / n) on, so the order is kept */
    bool force;           /* replace a set of the same name */
    uint64_t page_size;   /* 0: as small as suits the rows */
    uint64_t header_size; /* 0: as small as holds the header */
    hr_text_list
        index_fields; /* the columns to copy into the .db; if `values` is NULL, every one that can be */
} hr_record_options;

/* One thread at a time. */
typedef struct hr_record_writer hr_record_writer;

/* Takes any schema: what MindRecord cannot say goes into header keys that MindSpore ignores.
 * Unless `force` is set, an existing set of that name is HR_ERR_EXISTS, here or at the commit. */
HR_MUST_USE hr_status hr_record_create(const char *path, const hr_schema *schema,
                                       const hr_record_options *options, hr_record_writer **out,
                                       hr_error *err);

/* The final path and the number of rows of one shard. */
const char *hr_record_planned_path(const hr_record_writer *writer, size_t shard);
uint64_t hr_record_planned_rows(const hr_record_writer *writer, size_t shard);

/* Appends a row: one value for each column of the schema. */
HR_MUST_USE hr_status hr_record_write(hr_record_writer *writer, const hr_tensor *values, hr_error *err);

/* Syncs and publishes every file. With `force`, also removes the old set's shards that are not replaced. */
HR_MUST_USE hr_status hr_record_commit(hr_record_writer *writer, hr_error *err);

/* Removes whatever was not committed. NULL is allowed. */
void hr_record_writer_free(hr_record_writer *writer);

#endif
