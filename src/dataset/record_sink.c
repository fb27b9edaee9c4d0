#include "dataset/record_sink.h"

#include "mindrecord/writer.h"

#include <stdlib.h>

struct hr_record_sink {
    hr_record_writer *writer;
};

hr_status hr_record_sink_create(const char *path, const hr_schema *schema, uint64_t rows,
                                const hr_sink_options *options, hr_record_sink **out, hr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    hr_record_options layout = {
        .rows = rows,
        .shards = (size_t)options->shards,
        .force = options->force,
        .page_size = (uint64_t)options->page_size,
        .header_size = (uint64_t)options->header_size,
        .index_fields = options->index_fields,
    };
    return hr_record_create(path, schema, &layout, &(*out)->writer, err);
}

hr_status hr_record_sink_write(hr_record_sink *sink, const hr_tensor *values, hr_error *err) {
    return hr_record_write(sink->writer, values, err);
}

hr_status hr_record_sink_commit(hr_record_sink *sink, hr_error *err) {
    return hr_record_commit(sink->writer, err);
}

void hr_record_sink_free(hr_record_sink *sink) {
    if (!sink) return;
    hr_record_writer_free(sink->writer);
    free(sink);
}
