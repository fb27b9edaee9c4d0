#include "dataset/seek_file.h"

#include "core/buffer.h"
#include "core/bytes.h"
#include "core/publication.h"

#include <stdlib.h>

enum { VERSION = 1, MAGIC_BYTES = 8, HEAD_BYTES = 24, OFFSET_BYTES = 8, FLUSH_BYTES = 1 << 18 };

static const char magic[MAGIC_BYTES] = "HRSEEK\r\n";

static uint64_t offset_position(uint64_t entry) {
    return HEAD_BYTES + entry * OFFSET_BYTES;
}

const char *hr_seek_path(hr_arena *arena, const char *data_path) {
    return hr_arena_printf(arena, "%s.seek", data_path);
}

hr_status hr_seek_file_recognise(const char *path, bool *is_index, hr_error *err) {
    hr_path_kind kind;
    *is_index = false;
    HR_TRY(hr_look_at_output(path, &kind, err));
    if (kind != HR_PATH_FILE) return HR_OK;
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    char start[MAGIC_BYTES] = {0};
    hr_status status = hr_file_read(file, 0, HR_MIN(sizeof start, hr_file_size(file)), start, err);
    hr_file_close(file);
    *is_index = memcmp(start, magic, sizeof start) == 0;
    return status;
}

bool hr_column_is_seekable(const hr_column *column) {
    return column->dtype == HR_BYTES && column->shape.rank == 0;
}

size_t hr_seekable_columns(const hr_column *columns, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) found += hr_column_is_seekable(&columns[i]);
    return found;
}

static hr_status check_head(hr_file *file, uint64_t rows, size_t columns, hr_error *err) {
    const char *path = hr_file_path(file);
    uint8_t head[HEAD_BYTES];
    HR_TRY(hr_file_read(file, 0, sizeof head, head, err));
    if (memcmp(head, magic, MAGIC_BYTES) != 0)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: not a seek index", path);
    hr_cursor cursor = {.data = head, .size = sizeof head, .position = MAGIC_BYTES};
    uint32_t version = hr_read_u32le(&cursor), stored_columns = hr_read_u32le(&cursor);
    uint64_t stored_rows = hr_read_u64le(&cursor);
    if (version != VERSION)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: the seek index has version %" PRIu32 ", not %d", path,
                       version, VERSION);
    if (stored_rows != rows || stored_columns != columns)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: the seek index is stale: it was made for other rows or columns", path);
    uint8_t end[OFFSET_BYTES];
    HR_TRY(hr_file_read(file, offset_position(rows * columns), sizeof end, end, err));
    if (hr_load_u64le(end) == hr_file_size(file)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%s: the seek index is cut off or damaged", path);
}

hr_status hr_seek_reader_open(hr_seek_reader *out, const char *path, uint64_t rows, size_t columns,
                              hr_error *err) {
    out->entries = rows * columns;
    HR_TRY(hr_file_open(path, &out->file, err));
    hr_status status = check_head(out->file, rows, columns, err);
    if (status == HR_OK) return HR_OK;
    hr_file_close(out->file);
    out->file = NULL;
    return status;
}

bool hr_seek_reader_locate(const hr_seek_reader *reader, uint64_t entry, hr_extent *out) {
    assert(entry < reader->entries);
    uint8_t offsets[2 * OFFSET_BYTES];
    if (hr_file_read(reader->file, offset_position(entry), sizeof offsets, offsets, NULL) != HR_OK)
        return false;
    uint64_t start = hr_load_u64le(offsets), end = hr_load_u64le(offsets + OFFSET_BYTES);
    *out = (hr_extent){reader->file, start, end - start};
    return offset_position(reader->entries + 1) <= start && start <= end && end <= hr_file_size(reader->file);
}

void hr_seek_reader_prefetch(const hr_seek_reader *reader, uint64_t entry) {
    hr_file_prefetch(reader->file, offset_position(entry), (uint64_t)2 * OFFSET_BYTES);
}

/* The offsets and the entries both grow at their ends. */
typedef struct {
    hr_buffer pending;
    uint64_t flushed_to;
} section;

struct hr_seek_writer {
    const char *path;
    hr_staged_file *file;
    section offsets, entries;
    uint64_t first_entry; /* where it lies */
};

static uint64_t end_of(const section *part) {
    return part->flushed_to + part->pending.size;
}

static hr_status flush(hr_seek_writer *writer, section *part, size_t at_least, hr_error *err) {
    if (part->pending.failed) return hr_fail_memory(err);
    if (part->pending.size < at_least) return HR_OK;
    HR_TRY(hr_staged_write(writer->file, part->flushed_to, part->pending.data, part->pending.size, err));
    part->flushed_to += part->pending.size;
    part->pending.size = 0;
    return HR_OK;
}

hr_status hr_seek_writer_create(const char *path, uint64_t rows, size_t columns, hr_seek_writer **out,
                                hr_error *err) {
    hr_seek_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer) return hr_fail_memory(err);
    writer->path = path;
    uint8_t head[HEAD_BYTES];
    memcpy(head, magic, MAGIC_BYTES);
    hr_store_u32le(head + 8, VERSION);
    hr_store_u32le(head + 12, (uint32_t)columns);
    hr_store_u64le(head + 16, rows);
    hr_buffer_append(&writer->offsets.pending, head, sizeof head);
    writer->entries.flushed_to = writer->first_entry = offset_position(rows * columns + 1);
    return hr_staged_create(path, &writer->file, err);
}

hr_status hr_seek_writer_append(hr_seek_writer *writer, hr_span entry, hr_error *err) {
    uint8_t offset[OFFSET_BYTES];
    hr_store_u64le(offset, end_of(&writer->entries));
    hr_buffer_append(&writer->offsets.pending, offset, sizeof offset);
    hr_buffer_append(&writer->entries.pending, entry.data, entry.size);
    HR_TRY(flush(writer, &writer->offsets, FLUSH_BYTES, err));
    return flush(writer, &writer->entries, FLUSH_BYTES, err);
}

uint64_t hr_seek_writer_size_with(const hr_seek_writer *writer, size_t size) {
    return end_of(&writer->offsets) + 2 * (uint64_t)OFFSET_BYTES +
           (end_of(&writer->entries) - writer->first_entry) + size;
}

hr_status hr_seek_writer_finish(hr_seek_writer *writer, hr_error *err) {
    HR_TRY(hr_seek_writer_append(writer, (hr_span){0}, err)); /* its offset is the end of the file */
    HR_TRY(flush(writer, &writer->offsets, 0, err));
    HR_TRY(flush(writer, &writer->entries, 0, err));
    hr_buffer_free(&writer->offsets.pending);
    hr_buffer_free(&writer->entries.pending);

    return hr_staged_finish(writer->file, err);
}

void hr_seek_writer_offer(hr_seek_writer *writer, hr_publication *publication) {
    hr_publication_add(publication, writer->file, writer->path);
}

void hr_seek_writer_free(hr_seek_writer *writer) {
    if (!writer) return;
    hr_staged_free(writer->file);
    hr_buffer_free(&writer->offsets.pending);
    hr_buffer_free(&writer->entries.pending);
    free(writer);
}
