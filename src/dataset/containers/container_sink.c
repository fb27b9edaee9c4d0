#include "dataset/containers/container_sink.h"

#include "core/path.h"
#include "core/protobuf_wire.h"
#include "core/publication.h"
#include "core/spool.h"
#include "dataset/containers/shard_names.h"
#include "dataset/containers/stored_schema.h"
#include "headrace/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { SPOOL_MEMORY = 8 << 20 };

typedef struct {
    const char *path, *file_path; /* they differ if the shard is a folder */
    hr_staged_file *file;
} planned_shard;

typedef struct {
    hr_sink base;
    hr_arena arena, scratch;
    const hr_container_format *format;
    hr_sink_request request;
    const void *plan;
    hr_span stored_schema;
    hr_buffer encoded;
    uint64_t rows_encoded;

    bool is_spooling; /* rows wait until their number says where the shards begin */
    hr_spool spool;

    planned_shard *shards;
    size_t shard_count;
    hr_team_share own;   /* the shards that this process writes */
    size_t shards_begun; /* this and the counts of rows begin at the first of those */
    hr_container_shard current;
    uint64_t rows_added;
} container_sink;

static const char *file_of_shard(container_sink *sink, const char *path) {
    const char *name = sink->format->file_in_folder;
    return path && name ? hr_arena_printf(&sink->arena, "%s/%s", path, name) : path;
}

static void release_current(container_sink *sink) {
    if (sink->current.state) sink->format->release(sink->current.state);
    hr_file_writer_free(sink->current.writer);
    sink->current = (hr_container_shard){0};
}

static hr_status end_shard(container_sink *sink, hr_error *err) {
    hr_container_shard *shard = &sink->current;
    if (!shard->file) return HR_OK;
    if (sink->format->end) HR_TRY(sink->format->end(shard, err));
    if (shard->writer) HR_TRY(hr_file_writer_end(shard->writer, err));
    HR_TRY(hr_staged_finish(shard->file, err));
    release_current(sink);
    return HR_OK;
}

static hr_status begin_next_shard(container_sink *sink, hr_error *err) {
    HR_TRY(end_shard(sink, err));
    planned_shard *planned = &sink->shards[sink->shards_begun++];
    bool is_folder = sink->format->file_in_folder != NULL;
    /* A folder that is new is made only by the commit: it would pass for a shard. */
    bool has_folder = is_folder && hr_path_kind_of(planned->path) == HR_PATH_FOLDER;
    HR_TRY(hr_staged_create(has_folder ? planned->file_path : planned->path, &planned->file, err));
    hr_container_shard *shard = &sink->current;
    *shard = (hr_container_shard){.path = planned->path,
                                  .file = planned->file,
                                  .stored_schema = sink->stored_schema,
                                  .first_row = sink->rows_added};
    if (!is_folder) HR_TRY(hr_file_writer_create(planned->file, planned->path, &shard->writer, err));
    return sink->format->begin ? sink->format->begin(shard, err) : HR_OK;
}

/* The first shards take the rows that do not divide evenly, so any empty ones come last. */
static uint64_t first_row_of(const hr_sink *base, size_t shard) {
    const container_sink *sink = (const container_sink *)base;
    uint64_t rows = sink->request.rows;
    return rows / sink->shard_count * shard + HR_MIN(shard, rows % sink->shard_count);
}

static bool current_is_full(const container_sink *sink) {
    return sink->shards_begun < sink->own.end &&
           first_row_of(&sink->base, sink->shards_begun) <= sink->rows_added;
}

static hr_status add_with_schema(container_sink *sink, hr_span message, hr_error *err) {
    hr_buffer both = {0};
    hr_buffer_append(&both, message.data, message.size);
    hr_proto_put_bytes(&both, HR_PROTO_STORED_SCHEMA, sink->stored_schema);
    hr_status status = both.failed ? hr_fail_memory(err)
                                   : sink->format->add(&sink->current, (hr_span){both.data, both.size}, err);
    hr_buffer_free(&both);
    return status;
}

static hr_status add_encoded(void *context, const hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    container_sink *sink = context;
    while (current_is_full(sink)) HR_TRY(begin_next_shard(sink, err));
    bool needs_schema = sink->format->first_row_has_schema && sink->current.rows == 0;
    HR_TRY(needs_schema ? add_with_schema(sink, item[0], err)
                        : sink->format->add(&sink->current, item[0], err));
    sink->current.rows++;
    sink->rows_added++;
    return HR_OK;
}

static hr_status encode(container_sink *sink, const hr_tensor *values, hr_error *err) {
    const hr_schema *schema = sink->request.schema;
    for (size_t i = 0; i < schema->column_count; i++)
        HR_TRY(hr_column_check_value(&schema->columns[i], &values[i], err));
    hr_arena_reset(&sink->scratch);
    sink->encoded.size = 0;
    hr_row_to_encode row = {schema, sink->plan, sink->rows_encoded, values, &sink->scratch};
    HR_TRY(sink->format->encode(&row, &sink->encoded, err));
    return sink->encoded.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status write_row(hr_sink *base, const hr_tensor *values, const hr_span *seek_entries,
                           hr_error *err) {
    (void)seek_entries;
    container_sink *sink = (container_sink *)base;
    hr_status status = encode(sink, values, err);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s: row %" PRIu64, sink->request.path, sink->rows_encoded);
        return status;
    }
    sink->rows_encoded++;
    const hr_span item[HR_SPOOL_PARTS] = {{sink->encoded.data, sink->encoded.size}};
    return sink->is_spooling ? hr_spool_add(&sink->spool, item, err) : add_encoded(sink, item, err);
}

static bool can_checkpoint(const hr_sink *base) {
    const container_sink *sink = (const container_sink *)base;
    if (sink->format->file_in_folder) return false;
    return sink->is_spooling || current_is_full(sink) || !hr_file_writer_compresses(sink->current.writer);
}

/* Creating the sink began it, and the checkpoint has its own. */
static void forget_first_shard(container_sink *sink) {
    release_current(sink);
    hr_staged_free(sink->shards->file);
    sink->shards->file = NULL;
}

static hr_status checkpoint_current(container_sink *sink, hr_journal *journal, hr_error *err) {
    hr_container_shard *shard = &sink->current;
    if (hr_journal_is_loading(journal)) {
        const planned_shard *planned = &sink->shards[sink->shards_begun - 1];
        *shard = (hr_container_shard){planned->path, planned->file, .stored_schema = sink->stored_schema};
        HR_TRY(hr_file_writer_create(planned->file, planned->path, &shard->writer, err));
    }
    HR_TRY(HR_JOURNAL_VALUE(journal, shard->first_row, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, shard->rows, err));
    return hr_file_writer_checkpoint(shard->writer, journal, err);
}

static hr_status checkpoint(hr_sink *base, hr_journal *journal, hr_error *err) {
    container_sink *sink = (container_sink *)base;
    HR_TRY(HR_JOURNAL_VALUE(journal, sink->rows_encoded, err));
    if (sink->is_spooling) return hr_spool_checkpoint(&sink->spool, journal, err);
    if (hr_journal_is_loading(journal))
        forget_first_shard(sink);
    else
        HR_TRY(current_is_full(sink) ? end_shard(sink, err)
                                     : hr_file_writer_flush(sink->current.writer, err));

    size_t begun = sink->shards_begun;
    HR_TRY(HR_JOURNAL_VALUE(journal, begun, err));
    if (begun == 0 || begun > sink->shard_count) return hr_fail_journal(err);
    sink->shards_begun = begun;
    sink->rows_added = sink->rows_encoded;
    for (planned_shard *shard = sink->shards; shard < sink->shards + begun; shard++) {
        HR_TRY(hr_journal_file(journal, &shard->file, shard->file_path, err));
        if (!shard->file) return hr_fail_journal(err);
    }
    return current_is_full(sink) ? HR_OK : checkpoint_current(sink, journal, err);
}

/* Refuses a shard of an older set of this name, or has `publication` remove it unless that is NULL. */
static hr_status clear_shard(container_sink *sink, const char *path, hr_publication *publication,
                             hr_error *err) {
    const char *file_path = file_of_shard(sink, path);
    if (!file_path) return hr_fail_memory(err);
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(path, &kind, err));
    if (sink->format->file_in_folder && kind != HR_PATH_MISSING && kind != HR_PATH_FOLDER)
        return hr_fail(err, HR_ERR_IO, "%s: exists, and is not a folder", path);
    HR_TRY(hr_look_at_output(file_path, &kind, err));
    if (kind == HR_PATH_MISSING) return HR_OK;
    if (kind != HR_PATH_FILE) return hr_fail(err, HR_ERR_EXISTS, "%s: exists, and is not a file", file_path);
    if (!sink->request.options->force) return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", file_path);
    if (publication) hr_publication_remove_first(publication, file_path);
    return HR_OK;
}

/* In an object store, an interruption leaves a set with gaps, never a mix. */
static hr_status clear_old_set(void *context, hr_publication *publication, hr_error *err) {
    container_sink *sink = context;
    hr_text_list numbered;
    HR_TRY(hr_find_container_shards(sink->request.path, &sink->arena, &numbered, err));
    for (size_t i = 0; i < numbered.count; i++)
        HR_TRY(clear_shard(sink, numbered.values[i], publication, err));
    const char *lone = hr_container_shard_path(&sink->arena, sink->request.path, 0, 1);
    HR_TRY(
        clear_shard(sink, lone, sink->shard_count > 1 ? publication : NULL, err)); /* else it is replaced */
    return publication ? hr_journal_retire(sink->request.options->journal, publication, err) : HR_OK;
}

static hr_status commit(hr_sink *base, hr_error *err) {
    container_sink *sink = (container_sink *)base;
    if (sink->is_spooling) {
        sink->request.rows = sink->rows_encoded;
        HR_TRY(hr_spool_drain(&sink->spool, add_encoded, sink, err));
    }
    while (sink->shards_begun < sink->own.end) HR_TRY(begin_next_shard(sink, err));
    HR_TRY(end_shard(sink, err));
    const hr_sink_options *options = sink->request.options;
    hr_publication publication = {sink->shards->path, options->force, .withdraws_on_failure = true,
                                  .team = options->team};
    for (size_t i = sink->own.first; i < sink->own.end; i++)
        hr_publication_add(&publication, sink->shards[i].file, sink->shards[i].file_path);
    hr_status status = hr_publication_commit(&publication, clear_old_set, sink, err);
    hr_publication_free(&publication);
    return status;
}

static void free_sink(hr_sink *base) {
    container_sink *sink = (container_sink *)base;
    release_current(sink);
    for (size_t i = sink->own.first; i < sink->shards_begun; i++) hr_staged_free(sink->shards[i].file);
    hr_spool_free(&sink->spool);
    hr_buffer_free(&sink->encoded);
    hr_arena_free(&sink->scratch);
    hr_arena_free(&sink->arena);
    free(sink);
}

static hr_status plan_shards(container_sink *sink, hr_error *err) {
    sink->shards = hr_arena_array(&sink->arena, sink->shard_count, sizeof *sink->shards);
    if (!sink->shards) return hr_fail_memory(err);
    for (size_t i = 0; i < sink->shard_count; i++) {
        planned_shard *shard = &sink->shards[i];
        shard->path = hr_container_shard_path(&sink->arena, sink->request.path, i, sink->shard_count);
        shard->file_path = file_of_shard(sink, shard->path);
        if (!shard->file_path) return hr_fail_memory(err);
    }
    return HR_OK;
}

hr_status hr_container_sink_create(const hr_container_format *format, const hr_sink_request *request,
                                   hr_sink **out, hr_error *err) {
    static const hr_sink_methods methods = {first_row_of, write_row,  commit,        free_sink,
                                            NULL,         checkpoint, can_checkpoint};
    container_sink *sink = calloc(1, sizeof *sink);
    if (!sink) return hr_fail_memory(err);
    *out = &sink->base;
    sink->base.methods = &methods;
    sink->format = format;
    sink->request = *request;
    sink->shard_count = (size_t)request->options->shards;
    sink->own = hr_team_share_of(request->options->team, sink->shard_count);
    sink->shards_begun = sink->own.first;
    sink->rows_encoded = sink->rows_added = first_row_of(&sink->base, sink->own.first);
    sink->is_spooling = request->rows == HR_UNKNOWN && sink->shard_count > 1;
    HR_TRY(hr_stored_schema_format(request->schema, &sink->arena, &sink->stored_schema, err));
    HR_TRY(format->prepare(request->schema, &sink->arena, &sink->plan, err));
    HR_TRY(plan_shards(sink, err));
    sink->spool = (hr_spool){.path = sink->shards->path, .memory_limit = SPOOL_MEMORY};
    HR_TRY(clear_old_set(sink, NULL, err));
    if (sink->own.first == sink->own.end) return HR_OK;
    return begin_next_shard(sink, err); /* at once, so that a wrong folder shows before any row is made */
}
