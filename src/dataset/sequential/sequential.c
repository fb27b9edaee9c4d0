#include "dataset/sequential/sequential.h"

#include "dataset/file_stamp.h"
#include "dataset/sequential/walk.h"
#include "dataset/sequential/windows.h"
#include "headrace/pipeline.h"

#include <string.h>

enum { START_BYTES = 512, BYTES_PER_REPORT = 8 << 20, SCOUTING_STEP = 1 << 20 };

size_t hr_sequential_file_of(const hr_sequential *source, uint64_t row) {
    size_t low = 0, high = source->file_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (source->files[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    const hr_sequential *source = (const hr_sequential *)base;
    const hr_sequential_file *file = &source->files[hr_sequential_file_of(source, row)];
    hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(file->file), row - file->first_row);
}

static hr_status fetch_indexed(hr_sequential *source, uint64_t row, hr_arena *arena,
                               hr_sequential_record *out, hr_error *err) {
    if (row >= source->base.rows) return HR_OK;
    out->file = hr_sequential_file_of(source, row);
    const hr_sequential_file *file = &source->files[out->file];
    const hr_buffer *fault = &file->index.fault;
    if (row - file->first_row == file->index.offsets.count)
        return hr_fail(err, HR_ERR_CORRUPT, "%.*s", (int)fault->size, (const char *)fault->data);
    hr_limit limit = source->format->is_text ? HR_LIMIT_LINE_BYTES : HR_LIMIT_ROW_BYTES;
    return hr_window_read(source->windows, file, row - file->first_row, limit, arena, &out->bytes, err);
}

hr_status hr_sequential_extend_record(const hr_sequential *source, hr_input *input, uint64_t count,
                                      hr_error *err) {
    if (source->walk)
        HR_TRY(hr_check_bytes(HR_LIMIT_ROW_BYTES, "the row", input->offset - input->mark + count, err));
    return hr_input_skip(input, count, err);
}

hr_status hr_sequential_fetch(hr_sequential *source, uint64_t row, hr_arena *arena, hr_sequential_record *out,
                              hr_error *err) {
    *out = (hr_sequential_record){0};
    hr_status status = (source->walk ? hr_record_walk_to : fetch_indexed)(source, row, arena, out, err);
    if (status != HR_OK) name_row(&source->base, row, err);
    return status;
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    hr_sequential *source = (hr_sequential *)base;
    hr_sequential_record record;
    HR_TRY(hr_sequential_fetch(source, request->row, request->arena, &record, err));
    if (request->ended) *request->ended = !record.bytes.data;
    if (request->ended && *request->ended) return HR_OK;
    hr_status status = record.bytes.data ? source->format->parse(source, record, request, values, err)
                                         : hr_fail(err, HR_ERR_INVALID, "the data ends before this row");
    if (status != HR_OK) name_row(base, request->row, err);
    return status;
}

static hr_status fetch_ahead(hr_source *base, const hr_forecast *forecast, hr_error *err) {
    (void)err;
    const hr_sequential *source = (const hr_sequential *)base;
    const hr_sequential_file *file = &source->files[hr_sequential_file_of(source, forecast->row)];
    uint64_t record = forecast->row - file->first_row;
    if (!forecast->is_near || record >= file->index.offsets.count) return HR_OK;
    hr_record_range range = hr_offsets_find(&file->index.offsets, record, &(hr_offset_place){0});
    hr_file_prefetch(file->file, range.offset, range.size);
    return HR_OK;
}

/* The rows of a stream cannot be sampled, so its files stand for them. */
static bool digest_files(hr_source *base, hr_digest *digest) {
    hr_sequential *source = (hr_sequential *)base;
    for (size_t i = 0; i < source->file_count; i++)
        if (hr_digest_file_ends(digest, source->files[i].file, NULL) != HR_OK) return false;
    return true;
}

static hr_status stamp_files(hr_source *base, hr_digest *stamp, hr_error *err) {
    hr_sequential *source = (hr_sequential *)base;
    for (size_t i = 0; i < source->file_count; i++) HR_TRY(hr_stamp_file(stamp, source->files[i].file, err));
    return HR_OK;
}

static void close_source(hr_source *base) {
    hr_sequential *source = (hr_sequential *)base;
    if (source->format->close) source->format->close(source);
    hr_record_walk_free(source->walk);
    hr_window_rack_free(source->windows);
    for (size_t i = 0; i < source->file_count; i++) {
        hr_file_index_free(&source->files[i].index);
        hr_file_close(source->files[i].file);
    }
}

static const hr_source_methods indexed_methods = {.read = read_row,
                                                  .name_row = name_row,
                                                  .fetch_ahead = fetch_ahead,
                                                  .stamp = stamp_files,
                                                  .close = close_source};

static const hr_source_methods stream_methods = {.read = read_row,
                                                 .name_row = name_row,
                                                 .digest = digest_files,
                                                 .digest_of = "compressed files",
                                                 .forbids_sampling = true,
                                                 .stamp = stamp_files,
                                                 .close = close_source};

/* Surveying millions of tiny rows takes many times as long as unpacking them. So a file that begins as if it
 * will pass the limit on expansion is first only unpacked, to where that is decided. */
static hr_status refuse_early_if_bomb(hr_file *file, hr_error *err) {
    hr_input scout;
    hr_status status = hr_input_open(&scout, file, true, err);
    while (status == HR_OK && scout.offset <= HR_FREE_EXPANSION_BYTES) {
        status = hr_input_discard(&scout, SCOUTING_STEP, err);
        if (!hr_is_past_limit(HR_LIMIT_EXPANSION, 2 * hr_stream_expansion(scout.stream))) break;
    }
    hr_input_close(&scout);
    return status == HR_ERR_CORRUPT ? HR_OK : status;
}

static hr_status scan(hr_sequential *source, size_t number, hr_input *input, hr_error *err) {
    const hr_sequential_format *format = source->format;
    hr_sequential_file *file = &source->files[number];
    hr_file_index *index = &file->index;
    uint64_t size = file->is_compressed ? HR_UNKNOWN : hr_file_size(file->file), reported = 0;
    if (file->is_compressed) HR_TRY(refuse_early_if_bomb(file->file, err));
    input->keeps = format->survey != NULL;
    for (;;) {
        bool found;
        hr_error cause;
        hr_status status = hr_find_record(source, number, input, &found, &cause);
        if (status == HR_ERR_CORRUPT)
            hr_buffer_append(&index->fault, cause.message, strlen(cause.message));
        else if (status != HR_OK)
            return hr_fail(err, status, "%s", cause.message);
        if (status != HR_OK || !found) break;
        hr_record_range range = {input->mark, input->offset - input->mark};
        if (!file->is_compressed) HR_TRY(hr_offsets_append(&index->offsets, range, err));
        if (format->survey)
            HR_TRY(format->survey(source, (hr_sequential_record){number, hr_input_marked(input)}, err));
        if (input->offset - reported < BYTES_PER_REPORT) continue;
        reported = input->offset;
        HR_TRY(hr_progress(&source->base.observer, "indexing", reported, size, err));
    }
    if (reported) HR_TRY(hr_progress(&source->base.observer, "indexing", input->offset, input->offset, err));
    if (format->summarise) HR_TRY(format->summarise(source, number, &index->summary, err));
    return index->fault.failed || index->summary.failed ? hr_fail_memory(err) : HR_OK;
}

typedef hr_status (*pass_fn)(hr_sequential *source, size_t file, hr_input *input, hr_error *err);

static hr_status run_pass(hr_sequential *source, size_t number, pass_fn pass, hr_error *err) {
    const hr_sequential_file *file = &source->files[number];
    hr_input input;
    hr_status status = hr_input_open(&input, file->file, file->is_compressed, err);
    if (status == HR_OK) status = pass(source, number, &input, err);
    hr_input_close(&input);
    if (status != HR_OK) hr_error_prefix(err, "%s", hr_file_path(file->file));
    return status;
}

static hr_status index_files(hr_sequential *source, hr_error *err) {
    const hr_sequential_format *format = source->format;
    bool has_told = false;
    for (size_t i = 0; i < source->file_count; i++) {
        hr_sequential_file *file = &source->files[i];
        if (format->prepare) HR_TRY(run_pass(source, i, format->prepare, err));
        if (source->walk && !format->survey) continue;
        hr_digest key = source->options;
        hr_digest_add_text(&key, format->name);
        if (hr_file_index_load(file->file, key, &file->index)) continue;
        HR_TRY(run_pass(source, i, scan, err));
        hr_error cause;
        if (hr_file_index_save(file->file, key, &file->index, &cause) == HR_OK || has_told) continue;
        hr_notice(&source->base.observer,
                  "%s: the index cannot be saved, so each run makes it again; set XDG_CACHE_HOME to a folder "
                  "that can be written (%s)",
                  hr_file_path(file->file), cause.message);
        has_told = true;
    }
    return HR_OK;
}

static hr_status open_file(hr_sequential *source, const char *path, hr_error *err) {
    hr_sequential_file *file = &source->files[source->file_count];
    HR_TRY(hr_file_open(path, &file->file, err));
    file->first_row = source->file_count++ ? HR_UNKNOWN : 0;
    uint8_t bytes[START_BYTES];
    hr_span start = {bytes, HR_MIN(sizeof bytes, hr_file_size(file->file))};
    HR_TRY(hr_file_read(file->file, 0, start.size, bytes, err));
    file->is_compressed =
        hr_is_compressed(start) && !(source->format->is_plain && source->format->is_plain(start));
    return HR_OK;
}

static hr_status open_as_stream(hr_sequential *source, const char *compressed, hr_error *err) {
    source->base.methods = &stream_methods;
    source->base.rows = HR_UNKNOWN;
    source->walk = hr_record_walk_new();
    if (!source->walk) return hr_fail_memory(err);
    HR_TRY(index_files(source, err));
    hr_notice(
        &source->base.observer,
        "%s is compressed, so the rows are read in order by one thread: a shuffle mixes only within its "
        "buffer, and resuming reads up to its place again. Decompress or convert the data to avoid that",
        compressed);
    return HR_OK;
}

static hr_status open_indexed(hr_sequential *source, hr_error *err) {
    source->windows = hr_window_rack_new();
    if (!source->windows) return hr_fail_memory(err);
    HR_TRY(index_files(source, err));
    for (size_t i = 0; i < source->file_count; i++) {
        hr_sequential_file *file = &source->files[i];
        file->first_row = source->base.rows;
        source->base.is_remote |= hr_file_is_remote(file->file);
        source->base.rows += file->index.offsets.count + (file->index.fault.size > 0);
    }
    return HR_OK;
}

hr_status hr_sequential_open(hr_sequential *source, const hr_sequential_format *format, hr_text_list paths,
                             hr_error *err) {
    source->base.methods = &indexed_methods;
    source->format = format;
    source->files = hr_arena_array(&source->base.arena, paths.count, sizeof *source->files);
    if (!source->files) return hr_fail_memory(err);
    HR_TRY(hr_files_expect(paths.values, paths.count, err));
    const char *compressed = NULL;
    for (size_t i = 0; i < paths.count; i++) {
        HR_TRY(open_file(source, paths.values[i], err));
        if (!compressed && source->files[i].is_compressed) compressed = paths.values[i];
    }
    return compressed ? open_as_stream(source, compressed, err) : open_indexed(source, err);
}
