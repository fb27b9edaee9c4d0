/* Writing the seek index of a data set whose rows are spread over several files, in order. */
#ifndef HR_DATASET_SEEK_SINK_H
#define HR_DATASET_SEEK_SINK_H

#include "dataset/seek_file.h"

typedef struct {
    const char *path;
    uint64_t rows;
} hr_data_file;

typedef struct {
    uint64_t jpegs, entries;
    uint64_t unsuitable; /* JPEGs that came without an entry */
} hr_seek_totals;

typedef struct hr_seek_sink hr_seek_sink;

/* `files` and `schema` must outlive the sink. Free it even if this fails. */
HR_MUST_USE hr_status hr_seek_sink_create(const hr_data_file *files, size_t count, const hr_schema *schema,
                                          hr_seek_sink **out, hr_error *err);

/* The next row: its values and their entries, by column. A file without a JPEG gets no index, and an entry is
 * left out if it would take a file's index past 5% of its JPEGs so far. */
HR_MUST_USE hr_status hr_seek_sink_write(hr_seek_sink *sink, const hr_tensor *values, const hr_span *entries,
                                         hr_error *err);

/* The same for one seekable column, which must come in turn, when the value itself is no longer at hand. */
HR_MUST_USE hr_status hr_seek_sink_add(hr_seek_sink *sink, uint64_t jpeg_size, hr_span entry, hr_error *err);

/* 0 unless the value, of a seekable column, is a JPEG. */
uint64_t hr_seek_jpeg_size(const hr_tensor *value);

/* Adds the finished indexes that belong in the publication's folder. */
void hr_seek_sink_offer(hr_seek_sink *sink, hr_publication *publication);

/* Publishes them by themselves, a folder at a time, in place of any that are there. `survey` is an
 * hr_clearing_fn. */
HR_MUST_USE hr_status hr_seek_sink_publish(hr_seek_sink *sink,
                                           hr_status (*survey)(void *, hr_publication *, hr_error *),
                                           void *context, hr_error *err);

hr_seek_totals hr_seek_sink_totals(const hr_seek_sink *sink);
void hr_seek_sink_free(hr_seek_sink *sink); /* NULL is allowed */

#endif
