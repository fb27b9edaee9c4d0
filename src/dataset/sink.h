/* A sink: where `convert` puts rows, in one format or another. */
#ifndef HR_DATASET_SINK_H
#define HR_DATASET_SINK_H

#include "dataset/record_sink.h"

typedef enum { HR_SINK_AUTO, HR_SINK_MINDRECORD, HR_SINK_TFRECORD, HR_SINK_TAR, HR_SINK_LMDB } hr_sink_format;

/* By hr_sink_format, and ending with NULL. */
extern const char *const hr_sink_format_names[];

/* What the ending of a name says; MindRecord if it says nothing. That of a format which we do not write is
 * refused. */
HR_MUST_USE hr_status hr_sink_format_of(const char *path, hr_sink_format *out, hr_error *err);

/* All that it points at must outlive the sink. */
typedef struct {
    const char *path;
    const hr_schema *schema;
    uint64_t rows; /* the most that will be written, or HR_UNKNOWN */
    const hr_sink_options *options;
} hr_sink_request;

typedef struct hr_sink hr_sink;

typedef struct {
    /* The first row that is planned for a shard, which may be the number of shards. */
    uint64_t (*first_row)(const hr_sink *sink, size_t shard);

    /* Both arrays are by column. */
    hr_status (*write)(hr_sink *sink, const hr_tensor *values, const hr_span *seek_entries, hr_error *err);

    /* Makes the files appear. Call it once. */
    hr_status (*commit)(hr_sink *sink, hr_error *err);

    void (*free)(hr_sink *sink);

    /* Optional. In a team, `write` may meet the other ranks, so each must call this before its next meeting.
     */
    hr_status (*end_rows)(hr_sink *sink, hr_error *err);

    /* Saves the rows so far, or loads them into a new sink. Not for a team. After a failure, the sink can
     * only be freed. */
    hr_status (*checkpoint)(hr_sink *sink, hr_journal *journal, hr_error *err);

    /* Optional: whether it can be saved after this row. */
    bool (*can_checkpoint)(const hr_sink *sink);
} hr_sink_methods;

/* The first member of each format's own struct. */
struct hr_sink {
    const hr_sink_methods *methods;
    hr_seek_totals seek_totals; /* after the commit */
};

/* `format` is not HR_SINK_AUTO. Free the sink even if this fails. */
HR_MUST_USE hr_status hr_sink_create(hr_sink_format format, const hr_sink_request *request, hr_sink **out,
                                     hr_error *err);

/* Removes whatever was not committed. NULL is allowed. */
void hr_sink_free(hr_sink *sink);

#endif
