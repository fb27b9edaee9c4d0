/* The base of sources whose files are a run of records. A format says how to find the next record and how to
 * parse one. Plain files are indexed, and read in any order. If any file is compressed, the source is a
 * stream.
 *
 * A kind's own struct begins with an hr_sequential. Its `open` calls hr_sequential_open() and then fills in
 * `base.schema`, from hr_sequential_fetch() or from the files' summaries. */
#ifndef HR_DATASET_SEQUENTIAL_SEQUENTIAL_H
#define HR_DATASET_SEQUENTIAL_SEQUENTIAL_H

#include "core/limits.h"
#include "dataset/sequential/index_file.h"
#include "dataset/sequential/input.h"
#include "dataset/source.h"

typedef struct hr_sequential hr_sequential;

typedef struct {
    size_t file;   /* its position among the source's files */
    hr_span bytes; /* from the mark to where `find` stopped */
} hr_sequential_record;

/* Messages give only the cause: the file and the row are put before it. */
typedef struct {
    /* With a version, as in "tar 1". Change it whenever `find` or `survey` would give other results. */
    const char *name;

    bool is_text; /* its records are under HR_LIMIT_LINE_BYTES, not HR_LIMIT_ROW_BYTES */

    /* Steps over one record, or leaves *found false at the end of the file. The record starts where `input`
     * stands, unless hr_input_mark() is called after stepping over what belongs to no record. It may keep no
     * state between calls; `input->offset` is 0 at the start of a file. HR_ERR_CORRUPT means that no more
     * records can be found: the rest of the file then counts as one bad row. */
    hr_status (*find)(hr_sequential *source, size_t file, hr_input *input, bool *found, hr_error *err);

    /* Called from several threads at once. Values may point into the record, which lies in the request's
     * arena. */
    hr_status (*parse)(hr_sequential *source, hr_sequential_record record, const hr_row_request *request,
                       hr_tensor *values, hr_error *err);

    /* Optional. Called for each file, in order, before anything else is done with it, with an input of its
     * own. */
    hr_status (*prepare)(hr_sequential *source, size_t file, hr_input *input, hr_error *err);

    /* Optional, both or neither, for what takes a whole file to know; even a compressed one then gets a pass
     * of its own. `survey` sees each record in order, and `summarise` follows the last. Neither is called for
     * a file whose summary comes from a saved index. */
    hr_status (*survey)(hr_sequential *source, hr_sequential_record record, hr_error *err);
    hr_status (*summarise)(hr_sequential *source, size_t file, hr_buffer *summary, hr_error *err);

    /* Optional. Whether a file's first bytes are surely a plain record, though they look like gzip or zstd.
     */
    bool (*is_plain)(hr_span start);

    void (*close)(hr_sequential *source); /* optional; also called after a failure to open */
} hr_sequential_format;

typedef struct {
    hr_file *file;
    bool is_compressed;
    uint64_t first_row; /* in a stream, HR_UNKNOWN until it has been reached */
    hr_file_index index;
} hr_sequential_file;

struct hr_sequential {
    hr_source base;
    const hr_sequential_format *format;
    hr_digest options; /* what `find` or `survey` depend on; a kind adds it before opening, or in `prepare` */
    hr_sequential_file *files;
    size_t file_count;
    struct hr_window_rack *windows; /* if it is indexed */
    struct hr_record_walk *walk;    /* if it is a stream */
};

/* Sets `base.methods` and `base.rows`, first of all the former. A kind may then replace the methods by a copy
 * that it has added to. */
HR_MUST_USE hr_status hr_sequential_open(hr_sequential *source, const hr_sequential_format *format,
                                         hr_text_list paths, hr_error *err);

/* Copies a row's record into `arena`. Past the last row, `out->bytes.data` is NULL. A message names the file
 * and the row. */
HR_MUST_USE hr_status hr_sequential_fetch(hr_sequential *source, uint64_t row, hr_arena *arena,
                                          hr_sequential_record *out, hr_error *err);

/* For a `find`: steps over `count` more bytes of the record. A stream refuses one that passes the limit,
 * before it unpacks it. In an indexed file that is left to the reading of the row. */
HR_MUST_USE hr_status hr_sequential_extend_record(const hr_sequential *source, hr_input *input,
                                                  uint64_t count, hr_error *err);

/* The position of the file that holds a row; in a stream, a row that has been reached. */
size_t hr_sequential_file_of(const hr_sequential *source, uint64_t row);

#endif
