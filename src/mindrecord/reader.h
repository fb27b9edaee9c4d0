/* Reading a set of MindRecord shards by row number. */
#ifndef HR_MINDRECORD_READER_H
#define HR_MINDRECORD_READER_H

#include "core/file.h"
#include "core/schema.h"

/* Safe to read from several threads. Messages name the shard's file and the row within it. */
typedef struct hr_record_reader hr_record_reader;

/* Whether `path` is a file that begins as a shard does. Reads a few bytes. */
bool hr_record_recognise(const char *path);

/* Whether `path` names a set: a shard, or the name that a set of numbered shards was written under. */
bool hr_record_set_exists(const char *path);

/* Opens the whole set that `path` names. */
HR_MUST_USE hr_status hr_record_open_set(const char *path, const hr_observer *observer,
                                         hr_record_reader **out, hr_error *err);

/* Opens exactly these shards, in this order. Their columns and classes must agree. */
HR_MUST_USE hr_status hr_record_open_shards(const char *const *paths, size_t count,
                                            const hr_observer *observer, hr_record_reader **out,
                                            hr_error *err);

void hr_record_close(hr_record_reader *reader); /* NULL is allowed */

const hr_schema *hr_record_schema(const hr_record_reader *reader);
uint64_t hr_record_rows(const hr_record_reader *reader);

typedef struct {
    const char *path;
    uint64_t first_row, rows;
} hr_record_shard;

const hr_record_shard *hr_record_shards(const hr_record_reader *reader, size_t *count);

const hr_file *hr_record_shard_file(const hr_record_reader *reader, size_t shard);

/* A digest of every record, whatever the number of shards. Empty unless the shards are one whole set, in
 * order, that Headrace wrote. */
const char *hr_record_set_id(const hr_record_reader *reader);

/* The position in hr_record_shards() of the shard that holds `row`. */
size_t hr_record_shard_of(const hr_record_reader *reader, uint64_t row);

/* Fills values[i], in `arena` and aligned for its type, for each column i with wanted[i] (all, if `wanted` is
 * NULL). A lone blob field that is not wanted is not read. */
HR_MUST_USE hr_status hr_record_read(hr_record_reader *reader, uint64_t row, const bool *wanted,
                                     hr_arena *arena, hr_tensor *values, hr_error *err);

/* Finds the value of a scalar bytes column without reading it. */
HR_MUST_USE hr_status hr_record_locate(hr_record_reader *reader, uint64_t row, size_t column, hr_extent *out,
                                       hr_error *err);

/* Says that a value in an object store will be read: first from afar, for what locates it, and then from
 * near. */
HR_MUST_USE hr_status hr_record_expect(hr_record_reader *reader, uint64_t row, size_t column, bool is_near,
                                       hr_error *err);

/* Reads all of a row and compares its checksum, if the shard has them. */
HR_MUST_USE hr_status hr_record_check_row(hr_record_reader *reader, uint64_t row, hr_arena *arena,
                                          hr_error *err);

/* Compares one shard's .db with its pages. A .db that is missing or names another file is a notice, since
 * only MindSpore needs it; one that disagrees with the pages is HR_ERR_CORRUPT. */
HR_MUST_USE hr_status hr_record_check_index(hr_record_reader *reader, size_t shard,
                                            const hr_observer *observer, hr_error *err);

#endif
