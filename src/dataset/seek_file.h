/* The file that holds a seek index: one entry for each row and bytes column of the data file that it lies
 * beside. It knows nothing of that file's format, nor of what an entry says. docs/seek-index.md gives the
 * layout. */
#ifndef HR_DATASET_SEEK_FILE_H
#define HR_DATASET_SEEK_FILE_H

#include "core/file.h"
#include "core/schema.h"

typedef struct hr_publication hr_publication;

/* NULL when memory is short. */
const char *hr_seek_path(hr_arena *arena, const char *data_path);

/* False for a file that is missing. One that cannot be read is a failure. */
HR_MUST_USE hr_status hr_seek_file_recognise(const char *path, bool *is_index, hr_error *err);

/* Whether a column has entries, and how many of the first `count` do. */
bool hr_column_is_seekable(const hr_column *column);
size_t hr_seekable_columns(const hr_column *columns, size_t count);

typedef struct {
    hr_file *file; /* close it with hr_file_close() */
    uint64_t entries;
} hr_seek_reader;

/* Fails, saying why, unless the file is of this version and has this many rows and columns. */
HR_MUST_USE hr_status hr_seek_reader_open(hr_seek_reader *out, const char *path, uint64_t rows,
                                          size_t columns, hr_error *err);

/* Entries are numbered by row, then by column. False if the file cannot say where this one is. */
bool hr_seek_reader_locate(const hr_seek_reader *reader, uint64_t entry, hr_extent *out);

/* Says that an entry will be located soon. */
void hr_seek_reader_prefetch(const hr_seek_reader *reader, uint64_t entry);

/* Streams in bounded memory, under a hidden name until it is published. */
typedef struct hr_seek_writer hr_seek_writer;

/* `path` must outlive the writer. */
HR_MUST_USE hr_status hr_seek_writer_create(const char *path, uint64_t rows, size_t columns,
                                            hr_seek_writer **out, hr_error *err);
HR_MUST_USE hr_status hr_seek_writer_append(hr_seek_writer *writer, hr_span entry, hr_error *err);

/* The size of a file of the entries so far and one more of `size` bytes. */
uint64_t hr_seek_writer_size_with(const hr_seek_writer *writer, size_t size);

/* After the last entry. */
HR_MUST_USE hr_status hr_seek_writer_finish(hr_seek_writer *writer, hr_error *err);

void hr_seek_writer_offer(hr_seek_writer *writer, hr_publication *publication);

void hr_seek_writer_free(hr_seek_writer *writer); /* NULL is allowed */

#endif
