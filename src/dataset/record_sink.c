#include "dataset/record_sink.h"

#include "core/path.h"
#include "mindrecord/writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct hr_record_sink {
    hr_arena arena;
    const char *path;
    size_t shards;
    hr_record_writer *writer;
    hr_seek_sink *seek; /* NULL if no index is wanted */
};

/* An index that outlived its shard may be replaced unasked, but no other file. */
static hr_status check_index_name(hr_record_sink *sink, const char *shard, hr_error *err) {
    const char *path = hr_seek_path(&sink->arena, shard);
    if (!path) return hr_fail_memory(err);
    if (hr_path_kind_of(path) == HR_PATH_MISSING || hr_seek_file_recognise(path)) return HR_OK;
    return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", path);
}

static hr_status create_seek_sink(hr_record_sink *sink, const hr_schema *schema, bool force, hr_error *err) {
    size_t shards = sink->shards;
    hr_data_file *files = hr_arena_array(&sink->arena, shards, sizeof *files);
    if (!files) return hr_fail_memory(err);
    for (size_t i = 0; i < shards; i++)
        files[i] =
            (hr_data_file){hr_record_planned_path(sink->writer, i), hr_record_planned_rows(sink->writer, i)};
    for (size_t i = 0; i < shards && !force; i++) HR_TRY(check_index_name(sink, files[i].path, err));
    return hr_seek_sink_create(files, shards, schema, &sink->seek, err);
}

hr_status hr_record_sink_create(const char *path, const hr_schema *schema, uint64_t rows,
                                const hr_sink_options *options, hr_record_sink **out, hr_error *err) {
    hr_record_sink *sink = *out = calloc(1, sizeof *sink);
    if (!sink) return hr_fail_memory(err);
    sink->path = path;
    sink->shards = (size_t)options->shards;
    hr_record_options layout = {
        .rows = rows,
        .shards = sink->shards,
        .force = options->force,
        .page_size = (uint64_t)options->page_size,
        .header_size = (uint64_t)options->header_size,
        .index_fields = options->index_fields,
    };
    HR_TRY(hr_record_create(path, schema, &layout, &sink->writer, err));
    return options->seek_index ? create_seek_sink(sink, schema, options->force, err) : HR_OK;
}

hr_status hr_record_sink_write(hr_record_sink *sink, const hr_tensor *values, const hr_span *seek_entries,
                               hr_error *err) {
    HR_TRY(hr_record_write(sink->writer, values, err));
    return sink->seek ? hr_seek_sink_write(sink->seek, values, seek_entries, err) : HR_OK;
}

/* An index of an older set of this name: one whose shard was just written, or is gone. */
static hr_status remove_if_outdated(hr_record_sink *sink, const char *folder, const char *name,
                                    hr_error *err) {
    const char *set_name = hr_path_name(sink->path);
    if (strncmp(name, set_name, strlen(set_name)) != 0) return HR_OK;
    const char *number = name + strlen(set_name);
    size_t digits = strspn(number, "0123456789");
    if (strcmp(number + digits, ".seek") != 0) return HR_OK;
    const char *shard = hr_arena_printf(&sink->arena, "%s%.*s", sink->path, (int)digits, number);
    const char *index = hr_path_join(&sink->arena, folder, name);
    if (!shard || !index) return hr_fail_memory(err);
    bool is_outdated = hr_path_kind_of(shard) == HR_PATH_MISSING;
    for (size_t i = 0; i < sink->shards; i++)
        is_outdated |= strcmp(hr_record_planned_path(sink->writer, i), shard) == 0;
    if (is_outdated && hr_seek_file_recognise(index) && unlink(index) != 0)
        return hr_fail_errno(err, "%s: cannot remove", index);
    return HR_OK;
}

/* The index follows the records. A crash in between costs speed only, since an old index is never believed.
 */
hr_status hr_record_sink_commit(hr_record_sink *sink, hr_error *err) {
    HR_TRY(hr_record_commit(sink->writer, err));
    const char *folder = hr_path_folder(&sink->arena, sink->path);
    if (!folder) return hr_fail_memory(err);
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, &sink->arena, &listing, err));
    for (size_t i = 0; i < listing.count; i++)
        HR_TRY(remove_if_outdated(sink, folder, listing.entries[i].name, err));
    return sink->seek ? hr_seek_sink_publish(sink->seek, err) : HR_OK;
}

hr_seek_totals hr_record_sink_seek_totals(const hr_record_sink *sink) {
    return sink->seek ? hr_seek_sink_totals(sink->seek) : (hr_seek_totals){0};
}

void hr_record_sink_free(hr_record_sink *sink) {
    if (!sink) return;
    hr_seek_sink_free(sink->seek);
    hr_record_writer_free(sink->writer);
    hr_arena_free(&sink->arena);
    free(sink);
}
