#include "dataset/record_sink.h"

#include "core/bytes.h"
#include "core/path.h"
#include "core/spool.h"
#include "core/url.h"
#include "dataset/old_seek_entries.h"
#include "mindrecord/writer.h"

#include <stdlib.h>
#include <string.h>

enum { SEEK_MEMORY = 1 << 20 };

/* The parts of a spooled seek entry. */
enum { JPEG_SIZE, ENTRY };

struct hr_record_sink {
    hr_arena arena;
    const char *path;
    const hr_schema *schema;
    size_t shards;
    const hr_sink_options *options;
    hr_record_reader *old; /* the set that is appended to, or NULL */
    hr_record_writer *writer;

    /* An index is laid out by its shard's number of rows, so the entries wait for the commit. */
    bool wants_seek_index;
    hr_spool seek_entries;
    hr_seek_sink *seek;
};

/* An index that outlived its shard may be replaced unasked, but no other file. */
static hr_status check_index_name(hr_record_sink *sink, const char *shard, hr_error *err) {
    const char *path = hr_seek_path(&sink->arena, shard);
    if (!path) return hr_fail_memory(err);
    hr_path_kind kind;
    bool is_index;
    HR_TRY(hr_look_at_output(path, &kind, err));
    HR_TRY(hr_seek_file_recognise(path, &is_index, err));
    return kind == HR_PATH_MISSING || is_index ? HR_OK
                                               : hr_fail(err, HR_ERR_EXISTS, "%s: already exists", path);
}

/* An append that is killed at its very end has added its rows, and repeating it would add them again. So each
 * leaves in the lock which set it began with. */
static hr_status open_old_set(hr_record_sink *sink, hr_output_lock *lock, hr_error *err) {
    HR_TRY(hr_record_open_set(sink->path, NULL, &sink->old, err));
    if (!lock) return HR_OK;
    const char *now = hr_record_set_id(sink->old), *before = lock->predecessor.remark;
    if (!before[0] || strcmp(before, now) == 0) return hr_output_lock_remark(lock, now, err);
    return hr_fail(err, HR_ERR_IO,
                   "%s: the last append was interrupted after it had added its rows, so the set has %" PRIu64
                   ". Nothing was appended now; if these are other rows, append them again",
                   sink->path, hr_record_rows(sink->old));
}

hr_status hr_record_sink_create(const char *path, const hr_schema *schema, uint64_t rows,
                                const hr_sink_options *options, hr_record_sink **out, hr_error *err) {
    hr_record_sink *sink = *out = calloc(1, sizeof *sink);
    if (!sink) return hr_fail_memory(err);
    sink->path = path;
    sink->schema = schema;
    sink->options = options;
    sink->shards = (size_t)options->shards;
    sink->wants_seek_index = options->seek_index;
    sink->seek_entries = (hr_spool){.path = path, .memory_limit = SEEK_MEMORY};
    if (options->append && options->force)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"append\" keeps the old rows and \"force\" drops them; give one");
    if (options->append) HR_TRY(open_old_set(sink, options->lock, err));
    hr_record_options layout = {
        .rows = rows,
        .shards = sink->shards,
        .force = options->force,
        .page_size = (uint64_t)options->page_size,
        .header_size = (uint64_t)options->header_size,
        .index_fields = options->index_fields,
        .checksums = true,
        .continues = options->continues,
        .append_to = sink->old,
        .team = options->team,
    };
    HR_TRY(hr_record_create(path, schema, &layout, &sink->writer, err));
    if (sink->old) hr_record_shards(sink->old, &sink->shards);
    if (!options->seek_index || options->force || sink->old) return HR_OK;
    for (size_t i = 0; i < sink->shards; i++)
        HR_TRY(check_index_name(sink, hr_record_planned_path(sink->writer, i), err));
    return HR_OK;
}

uint64_t hr_record_sink_first_row(const hr_record_sink *sink, size_t shard) {
    return hr_record_planned_row(sink->writer, shard);
}

static hr_status spool_seek_entry(hr_record_sink *sink, const hr_tensor *value, hr_span entry,
                                  hr_error *err) {
    uint8_t jpeg_size[sizeof(uint64_t)];
    hr_store_u64le(jpeg_size, hr_seek_jpeg_size(value));
    const hr_span item[] = {[JPEG_SIZE] = {jpeg_size, sizeof jpeg_size}, [ENTRY] = entry};
    return hr_spool_add(&sink->seek_entries, item, err);
}

hr_status hr_record_sink_write(hr_record_sink *sink, const hr_tensor *values, const hr_span *seek_entries,
                               hr_error *err) {
    HR_TRY(hr_record_write(sink->writer, values, err));
    if (!sink->wants_seek_index) return HR_OK;
    for (size_t i = 0; i < sink->schema->column_count; i++)
        if (hr_column_is_seekable(&sink->schema->columns[i]))
            HR_TRY(spool_seek_entry(sink, &values[i], seek_entries[i], err));
    return HR_OK;
}

hr_status hr_record_sink_checkpoint(hr_record_sink *sink, hr_journal *journal, hr_error *err) {
    HR_TRY(hr_record_checkpoint(sink->writer, journal, err));
    return hr_spool_checkpoint(&sink->seek_entries, journal, err);
}

hr_status hr_record_sink_end_rows(hr_record_sink *sink, hr_error *err) {
    return hr_record_end_rows(sink->writer, err);
}

static hr_status add_seek_entry(void *seek, const hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    return hr_seek_sink_add(seek, hr_load_u64le(item[JPEG_SIZE].data), item[ENTRY], err);
}

static hr_status write_seek_indexes(hr_record_sink *sink, hr_error *err) {
    hr_team_share own = hr_team_share_of(sink->options->team, sink->shards);
    if (own.first == own.end) return HR_OK;
    hr_data_file *files = hr_arena_array(&sink->arena, sink->shards, sizeof *files);
    if (!files) return hr_fail_memory(err);
    for (size_t i = own.first; i < own.end; i++) {
        files[i].path = hr_record_planned_path(sink->writer, i);
        files[i].rows = hr_record_rows_in_shard(sink->writer, i);
    }
    HR_TRY(hr_seek_sink_create(files + own.first, own.end - own.first, sink->schema, &sink->seek, err));
    if (sink->old) HR_TRY(hr_add_old_seek_entries(sink->old, sink->seek, err));
    return hr_spool_drain(&sink->seek_entries, add_seek_entry, sink->seek, err);
}

/* An index of an older set of this name: one whose shard is being replaced or removed, or is gone. */
static hr_status remove_if_outdated(hr_record_sink *sink, hr_publication *publication, const char *name,
                                    hr_error *err) {
    const char *set_name = hr_path_name(sink->path);
    if (strncmp(name, set_name, strlen(set_name)) != 0) return HR_OK;
    const char *number = name + strlen(set_name);
    size_t digits = strspn(number, "0123456789");
    if (strcmp(number + digits, ".seek") != 0) return HR_OK;
    const char *shard = hr_arena_printf(&sink->arena, "%s%.*s", sink->path, (int)digits, number);
    const char *index = shard ? hr_seek_path(&sink->arena, shard) : NULL;
    if (!index) return hr_fail_memory(err);
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(shard, &kind, err));
    bool is_outdated = kind == HR_PATH_MISSING || hr_publication_removes(publication, shard),
         is_index = false;
    for (size_t i = 0; i < sink->shards; i++)
        is_outdated |= strcmp(hr_record_planned_path(sink->writer, i), shard) == 0;
    if (is_outdated) HR_TRY(hr_seek_file_recognise(index, &is_index, err));
    if (is_index) hr_publication_remove_first(publication, index);
    return HR_OK;
}

static hr_status remove_outdated_indexes(hr_record_sink *sink, hr_publication *publication, hr_error *err) {
    const char *folder = hr_path_folder(&sink->arena, sink->path);
    if (!folder) return hr_fail_memory(err);
    if (hr_is_url(folder) && hr_path_kind_of(folder) != HR_PATH_FOLDER) return HR_OK;
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, &sink->arena, &listing, err));
    for (size_t i = 0; i < listing.count; i++)
        HR_TRY(remove_if_outdated(sink, publication, listing.entries[i].name, err));
    return HR_OK;
}

static hr_status remove_outdated(void *context, hr_publication *publication, hr_error *err) {
    hr_record_sink *sink = context;
    HR_TRY(remove_outdated_indexes(sink, publication, err));
    return hr_journal_retire(sink->options->journal, publication, err);
}

static void offer_indexes(void *context, hr_publication *publication) {
    hr_record_sink *sink = context;
    if (sink->seek) hr_seek_sink_offer(sink->seek, publication);
}

hr_status hr_record_sink_commit(hr_record_sink *sink, hr_error *err) {
    HR_TRY(hr_record_end_rows(sink->writer, err));
    if (sink->wants_seek_index) HR_TRY(write_seek_indexes(sink, err));
    hr_record_companions indexes = {offer_indexes, remove_outdated, sink};
    return hr_record_commit_with(sink->writer, indexes, err);
}

hr_seek_totals hr_record_sink_seek_totals(const hr_record_sink *sink) {
    return sink->seek ? hr_seek_sink_totals(sink->seek) : (hr_seek_totals){0};
}

void hr_record_sink_free(hr_record_sink *sink) {
    if (!sink) return;
    hr_seek_sink_free(sink->seek);
    hr_spool_free(&sink->seek_entries);
    hr_record_writer_free(sink->writer);
    hr_record_close(sink->old);
    hr_arena_free(&sink->arena);
    free(sink);
}
