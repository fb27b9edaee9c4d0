#include "dataset/seek_sink.h"

#include "core/publication.h"
#include "transforms/codec/jpeg/header.h"

#include <stdlib.h>

enum { LEAST_JPEG_BYTES_A_BYTE = 20 };

struct hr_seek_sink {
    hr_arena arena;
    const hr_data_file *files;
    size_t file_count, seekable_columns;
    const hr_schema *schema;
    hr_seek_writer **writers; /* by file; NULL until its first JPEG */
    size_t current;
    uint64_t entries_written, jpeg_bytes; /* of the current file */
    hr_seek_totals totals;
};

hr_status hr_seek_sink_create(const hr_data_file *files, size_t count, const hr_schema *schema,
                              hr_seek_sink **out, hr_error *err) {
    hr_seek_sink *sink = *out = calloc(1, sizeof *sink);
    if (!sink) return hr_fail_memory(err);
    sink->writers = hr_arena_array(&sink->arena, count, sizeof *sink->writers);
    if (!sink->writers) return hr_fail_memory(err);
    sink->files = files;
    sink->file_count = count;
    sink->schema = schema;
    sink->seekable_columns = hr_seekable_columns(schema->columns, schema->column_count);
    return HR_OK;
}

static hr_status start_writer(hr_seek_sink *sink, hr_error *err) {
    const hr_data_file *file = &sink->files[sink->current];
    hr_seek_writer **writer = &sink->writers[sink->current];
    const char *path = hr_seek_path(&sink->arena, file->path);
    if (!path) return hr_fail_memory(err);
    HR_TRY(hr_seek_writer_create(path, file->rows, sink->seekable_columns, writer, err));
    for (uint64_t i = 0; i < sink->entries_written; i++)
        HR_TRY(hr_seek_writer_append(*writer, (hr_span){0}, err));
    return HR_OK;
}

static hr_status write_entry(hr_seek_sink *sink, uint64_t jpeg_size, hr_span entry, hr_error *err) {
    if (jpeg_size > 0) {
        if (!sink->writers[sink->current]) HR_TRY(start_writer(sink, err));
        sink->totals.jpegs++;
        sink->totals.unsuitable += entry.size == 0;
        sink->jpeg_bytes += jpeg_size;
        if (hr_seek_writer_size_with(sink->writers[sink->current], entry.size) >
            sink->jpeg_bytes / LEAST_JPEG_BYTES_A_BYTE)
            entry.size = 0;
        sink->totals.entries += entry.size > 0;
    }
    sink->entries_written++;
    return sink->writers[sink->current] ? hr_seek_writer_append(sink->writers[sink->current], entry, err)
                                        : HR_OK;
}

static bool current_file_is_full(const hr_seek_sink *sink) {
    return sink->entries_written == sink->files[sink->current].rows * sink->seekable_columns;
}

hr_status hr_seek_sink_add(hr_seek_sink *sink, uint64_t jpeg_size, hr_span entry, hr_error *err) {
    while (current_file_is_full(sink)) {
        if (sink->current + 1 == sink->file_count)
            return hr_fail(err, HR_ERR_CORRUPT, "%s: there are more seek entries than rows",
                           sink->files[sink->current].path);
        sink->current++;
        sink->entries_written = sink->jpeg_bytes = 0;
    }
    HR_TRY(write_entry(sink, jpeg_size, entry, err));
    hr_seek_writer *writer = sink->writers[sink->current];
    return writer && current_file_is_full(sink) ? hr_seek_writer_finish(writer, err) : HR_OK;
}

uint64_t hr_seek_jpeg_size(const hr_tensor *value) {
    hr_span bytes = *(const hr_span *)value->data;
    return hr_jpeg_recognise(bytes) ? bytes.size : 0;
}

hr_status hr_seek_sink_write(hr_seek_sink *sink, const hr_tensor *values, const hr_span *entries,
                             hr_error *err) {
    for (size_t i = 0; i < sink->schema->column_count; i++)
        if (hr_column_is_seekable(&sink->schema->columns[i]))
            HR_TRY(hr_seek_sink_add(sink, hr_seek_jpeg_size(&values[i]), entries[i], err));
    return HR_OK;
}

static bool share_folder(const char *a, const char *b) {
    size_t length = (size_t)(hr_path_name(a) - a);
    return strncmp(a, b, length) == 0 && hr_path_name(b) == b + length;
}

void hr_seek_sink_offer(hr_seek_sink *sink, hr_publication *publication) {
    for (size_t i = 0; i < sink->file_count; i++)
        if (sink->writers[i] && share_folder(sink->files[i].path, publication->path))
            hr_seek_writer_offer(sink->writers[i], publication);
}

static bool is_first_in_folder(const hr_seek_sink *sink, size_t file) {
    for (size_t i = 0; i < file; i++)
        if (sink->writers[i] && share_folder(sink->files[i].path, sink->files[file].path)) return false;
    return true;
}

hr_status hr_seek_sink_publish(hr_seek_sink *sink, hr_clearing_fn *survey, void *context, hr_error *err) {
    for (size_t i = 0; i < sink->file_count; i++) {
        if (!sink->writers[i] || !is_first_in_folder(sink, i)) continue;
        hr_publication publication = {hr_seek_path(&sink->arena, sink->files[i].path), .replaces = true};
        if (!publication.path) return hr_fail_memory(err);
        hr_seek_sink_offer(sink, &publication);
        hr_status status = hr_publication_commit(&publication, survey, context, err);
        hr_publication_free(&publication);
        HR_TRY(status);
    }
    return HR_OK;
}

hr_seek_totals hr_seek_sink_totals(const hr_seek_sink *sink) {
    return sink->totals;
}

void hr_seek_sink_free(hr_seek_sink *sink) {
    if (!sink) return;
    for (size_t i = 0; i < sink->file_count; i++) hr_seek_writer_free(sink->writers[i]);
    hr_arena_free(&sink->arena);
    free(sink);
}
