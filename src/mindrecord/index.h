/* The SQLite file beside each shard. MindSpore finds rows through it; we write it, check it, and take
 * hints from it. */
#ifndef HR_MINDRECORD_INDEX_H
#define HR_MINDRECORD_INDEX_H

#include "core/params.h"
#include "mindrecord/header.h"

#include <sqlite3.h>

/* Fills in the header's index fields from column names, or with the default if `names->values` is NULL. */
HR_MUST_USE hr_status hr_index_choose_fields(const hr_text_list *names, hr_arena *arena,
                                             hr_record_header *header, hr_error *err);

enum { HR_INDEX_PLACE_COLUMNS = 8 };

/* The first columns of the table, which say where a row is. */
extern const char *const hr_index_place_names[HR_INDEX_PLACE_COLUMNS];

typedef struct {
    int64_t values[HR_INDEX_PLACE_COLUMNS];
} hr_index_place;

/* `records` are the row's own two, with their lengths. */
hr_index_place hr_index_place_of(uint64_t row, size_t group, const hr_record_run records[HR_RECORD_KINDS]);

/* Gives a value for each index field, from a row's raw record. */
HR_MUST_USE hr_status hr_index_values(const hr_record_header *header, hr_span raw, hr_arena *arena,
                                      hr_tensor **out, hr_error *err);

/* Opens a file by its path, which SQLite is kept from taking for a URI. Close `*out` even after a failure. */
int hr_index_open(const char *path, int flags, sqlite3 **out);

/* The same, to read. It reads from `remote` instead, which must outlive the database, unless that is NULL. */
int hr_index_open_to_read(const char *path, hr_file *remote, sqlite3 **out);

/* Fills a row table's `starts` for a group's blob records. False unless they fill their run exactly. */
bool hr_index_blob_starts(hr_file *remote, const hr_record_group *group, uint32_t *starts);

/* Asks the disk for the lengths of all of a group's blob records at once. Following them would otherwise wait
 * for each in turn. Since it is only a hint, an index that is missing or wrong does no harm. */
void hr_index_hint_blob_lengths(hr_file *file, const hr_record_geometry *geometry,
                                const hr_record_group *group);

typedef struct {
    hr_index_place place;
    hr_tensor *values;
} hr_index_row;

/* Starts as {0}. */
typedef struct {
    const hr_record_header *header;
    const char *path; /* for messages */
    sqlite3 *database;
    sqlite3_stmt *insert_row, *insert_batch;
    size_t batch_rows;
    hr_buffer pending; /* of hr_index_row: fewer than a batch */
    hr_arena scratch;  /* their values */
} hr_index_writer;

/* Writes into the empty file at `hidden_path`. Syncing it is left to the caller. */
HR_MUST_USE hr_status hr_index_start(hr_index_writer *index, const hr_record_header *header, const char *path,
                                     const char *hidden_path, hr_error *err);
HR_MUST_USE hr_status hr_index_add(hr_index_writer *index, const hr_index_place *place, hr_span raw,
                                   hr_error *err);
HR_MUST_USE hr_status hr_index_finish(hr_index_writer *index, hr_error *err);
void hr_index_release(hr_index_writer *index);

#endif
