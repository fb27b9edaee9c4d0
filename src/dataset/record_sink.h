/* Writing rows as a MindRecord set. */
#ifndef HR_DATASET_RECORD_SINK_H
#define HR_DATASET_RECORD_SINK_H

#include "core/params.h"
#include "core/schema.h"

typedef struct {
    int64_t shards, page_size, header_size;
    bool force;
    hr_text_list index_fields;
} hr_sink_options;

typedef struct hr_record_sink hr_record_sink;

HR_MUST_USE hr_status hr_record_sink_create(const char *path, const hr_schema *schema, uint64_t rows,
                                            const hr_sink_options *options, hr_record_sink **out,
                                            hr_error *err);
HR_MUST_USE hr_status hr_record_sink_write(hr_record_sink *sink, const hr_tensor *values, hr_error *err);
HR_MUST_USE hr_status hr_record_sink_commit(hr_record_sink *sink, hr_error *err);

/* Removes whatever was not committed. NULL is allowed. */
void hr_record_sink_free(hr_record_sink *sink);

#endif
