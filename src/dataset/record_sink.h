/* Writing rows as a MindRecord set, with its seek index. */
#ifndef HR_DATASET_RECORD_SINK_H
#define HR_DATASET_RECORD_SINK_H

#include "core/journal.h"
#include "core/output_lock.h"
#include "core/params.h"
#include "core/team.h"
#include "dataset/seek_sink.h"

typedef struct {
    int64_t shards, page_size, header_size;
    bool force, append, seek_index;
    hr_text_list index_fields;
    bool continues;            /* the first call after creating the sink loads a checkpoint */
    const hr_journal *journal; /* NULL, or the output's by the time of the commit */
    hr_output_lock *lock;      /* NULL, or the output's, which is held */
    hr_team *team;             /* NULL, or the ranks that each write their share of the shards */
} hr_sink_options;

typedef struct hr_record_sink hr_record_sink;

/* `rows` is the most that will be written, or HR_UNKNOWN. The other arguments must outlive the sink. Free it
 * even if this fails. */
HR_MUST_USE hr_status hr_record_sink_create(const char *path, const hr_schema *schema, uint64_t rows,
                                            const hr_sink_options *options, hr_record_sink **out,
                                            hr_error *err);

/* The first row that is planned for a shard, which may be the number of shards. */
uint64_t hr_record_sink_first_row(const hr_record_sink *sink, size_t shard);

/* Both arrays are by column. */
HR_MUST_USE hr_status hr_record_sink_write(hr_record_sink *sink, const hr_tensor *values,
                                           const hr_span *seek_entries, hr_error *err);

/* As hr_sink_methods' `checkpoint` and `end_rows`. */
HR_MUST_USE hr_status hr_record_sink_checkpoint(hr_record_sink *sink, hr_journal *journal, hr_error *err);
HR_MUST_USE hr_status hr_record_sink_end_rows(hr_record_sink *sink, hr_error *err);

/* Call it once. */
HR_MUST_USE hr_status hr_record_sink_commit(hr_record_sink *sink, hr_error *err);

/* After the commit. */
hr_seek_totals hr_record_sink_seek_totals(const hr_record_sink *sink);

/* Removes whatever was not committed. NULL is allowed. */
void hr_record_sink_free(hr_record_sink *sink);

#endif
