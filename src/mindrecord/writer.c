#include "mindrecord/writer.h"

#include "core/path.h"
#include "core/url.h"
#include "mindrecord/append.h"
#include "mindrecord/blob_record.h"
#include "mindrecord/names.h"
#include "mindrecord/publish.h"
#include "mindrecord/raw_record.h"
#include "mindrecord/set_totals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLE_BYTES = 8 << 20, /* rows wait in memory up to this much, and their sizes decide the layout */
    LEAST_HEADER_BYTES_A_PAGE = 140, /* no entry of the page table is shorter */
};

_Static_assert((int)HR_SPOOL_PARTS == (int)HR_RECORD_KINDS, "a spooled item is the records of a row");

struct hr_record_writer {
    hr_arena arena;
    hr_set_plan plan;
    hr_record_mapping mapping;
    uint64_t bare_header; /* the size of a header without pages */
    char set_id[17];
    bool rows_ended;
    bool closed; /* by the commit, or by a failure that leaves the files in doubt */

    hr_row_sizes sizes;
    size_t shard; /* that of the latest row */
    hr_set_totals totals;
    hr_spool waiting; /* the rows that came while there was no draft */
    hr_draft *draft;  /* NULL until a layout can be chosen */

    hr_arena scratch; /* these three hold the row being written */
    hr_buffer raw, blob;
};

static hr_status check_size(const char *name, uint64_t size, int least, int most, hr_error *err) {
    if (size == 0 || (size >= (uint64_t)least && size <= (uint64_t)most && size % 4 == 0)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the %s size must be a multiple of 4 from %d to %d, not %" PRIu64,
                   name, least, most, size);
}

static hr_status check_options(const char *path, const hr_record_options *options, hr_error *err) {
    if (!hr_path_name(path)[0])
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" does not end in a file name", path);
    if (options->shards < 1 || options->shards > HR_RECORD_MAX_SHARDS)
        return hr_fail(err, HR_ERR_INVALID, "the number of shards must be from 1 to %d, not %zu",
                       HR_RECORD_MAX_SHARDS, options->shards);
    HR_TRY(check_size("page", options->page_size, HR_RECORD_MIN_PAGE, HR_RECORD_MAX_PAGE, err));
    return check_size("header", options->header_size, HR_RECORD_MIN_HEADER, HR_RECORD_MAX_HEADER, err);
}

static hr_status plan_names(hr_set_plan *plan, const char *path, hr_arena *arena, hr_error *err) {
    size_t count = plan->options.shards;
    const char **paths = hr_arena_array(arena, count, sizeof *paths);
    const char **names = hr_arena_array(arena, count, sizeof *names);
    plan->path = hr_arena_text(arena, path);
    if (!paths || !names || !plan->path) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        paths[i] = hr_shard_path(arena, path, i, count);
        if (!paths[i]) return hr_fail_memory(err);
        HR_TRY(hr_check_shard_name(paths[i], err));
        names[i] = hr_path_name(paths[i]);
    }
    plan->shard_paths = paths;
    plan->header.shard_names = names;
    plan->header.shard_count = count;
    return HR_OK;
}

static hr_status fail_header_size(const hr_record_writer *writer, uint64_t size, uint64_t needed,
                                  hr_error *err) {
    return hr_fail(err, HR_ERR_INVALID,
                   "%s: the header needs at least %" PRIu64 " bytes, but its size is %" PRIu64
                   "; choose a larger header, larger pages or more shards",
                   writer->plan.path, needed, size);
}

static hr_status prepare(hr_record_writer *writer, const char *path, const hr_schema *schema,
                         const hr_record_options *options, hr_error *err) {
    hr_set_plan *plan = &writer->plan;
    HR_TRY(check_options(path, options, err));
    plan->options = *options;
    plan->options.index_fields = (hr_text_list){0}; /* the caller's, which may not last */
    plan->header = (hr_record_header){.packed = true, .mapping = &writer->mapping, .set_id = writer->set_id};
    HR_TRY(plan_names(plan, path, &writer->arena, err));
    plan->own = hr_team_share_of(options->team, options->shards);
    writer->shard = plan->own.first;
    writer->waiting = (hr_spool){.path = plan->path, .memory_limit = SAMPLE_BYTES};
    HR_TRY(hr_record_map_schema(schema, &writer->arena, &writer->mapping, err));
    HR_TRY(hr_index_choose_fields(&options->index_fields, &writer->arena, &plan->header, err));

    HR_TRY(hr_header_encode(&plan->header, &writer->raw, err));
    writer->bare_header = writer->raw.size;
    if (options->header_size && writer->bare_header > options->header_size)
        return fail_header_size(writer, options->header_size, writer->bare_header, err);

    const char *folder = hr_path_folder(&writer->arena, path);
    if (!hr_is_url(path)) HR_TRY(folder ? hr_make_folders(folder, err) : hr_fail_memory(err));
    return hr_check_way_is_clear(plan, err);
}

const char *hr_record_planned_path(const hr_record_writer *writer, size_t shard) {
    return writer->plan.shard_paths[shard];
}

uint64_t hr_record_planned_row(const hr_record_writer *writer, size_t shard) {
    return hr_plan_first_row(&writer->plan, shard);
}

static uint64_t next_row(const hr_record_writer *writer) {
    return hr_plan_first_row(&writer->plan, writer->plan.own.first) + writer->sizes.rows;
}

static hr_status add_to_draft(void *draft, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    return hr_draft_add(draft, records, err);
}

static hr_status move_rows_into(hr_record_writer *writer, hr_record_layout layout, hr_error *err) {
    hr_draft *old = writer->draft;
    writer->draft = hr_draft_new(&writer->plan, layout);
    hr_status status = writer->draft ? HR_OK : hr_fail_memory(err);
    if (status == HR_OK)
        status = old ? hr_draft_drain(old, add_to_draft, writer->draft, err)
                     : hr_spool_drain(&writer->waiting, add_to_draft, writer->draft, err);
    hr_draft_free(old);
    return status;
}

/* Chooses a layout for the sizes seen so far, and moves the earlier rows into it. */
static hr_status lay_out(hr_record_writer *writer, hr_record_geometry least, hr_error *err) {
    const hr_record_options *options = &writer->plan.options;
    hr_record_layout layout;
    if (options->team && !writer->draft)
        HR_TRY(
            hr_choose_joint_layout(options, &writer->sizes, SAMPLE_BYTES, writer->bare_header, &layout, err));
    else
        layout = hr_choose_layout(options, &writer->sizes, writer->bare_header, least);
    return move_rows_into(writer, layout, err);
}

/* Sizes at least double each time, here and for pages, so that a set is laid out again only a few times. */
static hr_status enlarge_header(hr_record_writer *writer, uint64_t needed, hr_error *err) {
    hr_record_geometry now = writer->draft->layout.geometry;
    if (writer->plan.options.header_size || now.header_size == HR_RECORD_MAX_HEADER) {
        bool pages_can_grow = !writer->plan.options.page_size && now.page_size < HR_RECORD_MAX_PAGE;
        if (!pages_can_grow) return fail_header_size(writer, now.header_size, needed, err);
        return lay_out(writer, (hr_record_geometry){now.header_size, 4 * now.page_size}, err);
    }
    return lay_out(writer, (hr_record_geometry){4 * needed, now.page_size}, err);
}

static hr_status make_room(hr_record_writer *writer, hr_error *err) {
    if (!writer->draft) return lay_out(writer, (hr_record_geometry){0}, err);
    hr_record_geometry now = writer->draft->layout.geometry;
    if (writer->sizes.largest_record > now.page_size)
        return lay_out(writer, (hr_record_geometry){now.header_size, 2 * now.page_size}, err);
    uint64_t pages = writer->draft->shards[writer->shard].pages;
    uint64_t needed = writer->bare_header + pages * LEAST_HEADER_BYTES_A_PAGE;
    return needed > now.header_size ? enlarge_header(writer, needed, err) : HR_OK;
}

static bool rows_must_wait(const hr_record_writer *writer) {
    const hr_record_options *options = &writer->plan.options;
    if (options->rows == HR_UNKNOWN && options->shards > 1) return true; /* no telling where a shard ends */
    return writer->sizes.total[HR_RECORD_RAW] + writer->sizes.total[HR_RECORD_BLOB] <= SAMPLE_BYTES;
}

static hr_status add_row(void *context, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    hr_record_writer *writer = context;
    uint64_t row = next_row(writer);
    while (row == hr_plan_first_row(&writer->plan, writer->shard + 1)) writer->shard++;
    hr_row_sizes_add(&writer->sizes, records, row == hr_plan_first_row(&writer->plan, writer->shard));

    if (rows_must_wait(writer)) return hr_spool_add(&writer->waiting, records, err);
    HR_TRY(make_room(writer, err));
    return hr_draft_add(writer->draft, records, err);
}

static hr_status add_records(void *context, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    hr_record_writer *writer = context;
    hr_set_totals_add(&writer->totals, records);
    return add_row(writer, records, err);
}

static hr_status add_old_records(void *context, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    hr_record_writer *writer = context;
    uint64_t needed = HR_RECORD_PREFIX + HR_MAX(records[HR_RECORD_RAW].size, records[HR_RECORD_BLOB].size);
    uint64_t chosen = writer->plan.options.page_size;
    if (needed <= (chosen ? chosen : HR_RECORD_MAX_PAGE)) return add_records(writer, records, err);
    return hr_fail(err, HR_ERR_INVALID, "%s: a row of the set needs pages of %" PRIu64 " bytes",
                   writer->plan.path, needed);
}

static hr_status prepare_to_append(hr_record_writer *writer, const char *path, const hr_schema *schema,
                                   hr_record_options options, hr_error *err) {
    HR_TRY(hr_append_prepare(path, schema, &options, &writer->arena, err));
    HR_TRY(prepare(writer, path, hr_record_schema(options.append_to), &options, err));
    return hr_append_old_rows(options.append_to, add_old_records, writer, &writer->totals.bytes_saved, err);
}

hr_status hr_record_create(const char *path, const hr_schema *schema, const hr_record_options *options,
                           hr_record_writer **out, hr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    hr_status status = options->append_to ? prepare_to_append(*out, path, schema, *options, err)
                                          : prepare(*out, path, schema, options, err);
    if (status == HR_OK) return HR_OK;
    hr_record_writer_free(*out);
    *out = NULL;
    return status;
}

static hr_status check_values(const hr_record_header *header, const hr_tensor *values, hr_error *err) {
    const hr_schema *schema = &header->mapping->schema;
    for (size_t i = 0; i < schema->column_count; i++)
        HR_TRY(hr_column_check_value(&schema->columns[i], &values[i], err));
    for (size_t i = 0; i < header->index_field_count; i++) {
        size_t column = header->mapping->fields[header->index_fields[i]].column;
        if (hr_dtype_is_float(values[column].dtype) && !isfinite(hr_tensor_number(&values[column], 0)))
            return hr_fail(err, HR_ERR_TYPE,
                           "column \"%s\" is an index field, so it cannot hold NaN or infinity",
                           schema->columns[column].name);
    }
    return HR_OK;
}

static hr_status encode_row(hr_record_writer *writer, const hr_tensor *values,
                            hr_span records[HR_RECORD_KINDS], hr_error *err) {
    HR_TRY(check_values(&writer->plan.header, values, err));
    hr_blob_record blob;
    hr_arena_reset(&writer->scratch);
    writer->raw.size = 0;
    HR_TRY(hr_raw_encode(&writer->mapping, values, &writer->scratch, &writer->raw, err));
    HR_TRY(hr_blob_encode(&writer->mapping, values, &writer->scratch, &writer->blob, &blob, err));
    records[HR_RECORD_RAW] = (hr_span){writer->raw.data, writer->raw.size};
    records[HR_RECORD_BLOB] = blob.payload;

    uint64_t needed = HR_RECORD_PREFIX + HR_MAX(writer->raw.size, blob.payload.size);
    uint64_t chosen = writer->plan.options.page_size, limit = chosen ? chosen : HR_RECORD_MAX_PAGE;
    if (needed > limit)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the row needs %" PRIu64 " bytes, but %s is %" PRIu64, needed,
                       chosen ? "the page size" : "MindRecord's limit", limit);
    writer->totals.bytes_saved += blob.bytes_saved;
    return HR_OK;
}

static hr_status check_open(const hr_record_writer *writer, hr_error *err) {
    if (!writer->closed) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: the writer has already committed or failed", writer->plan.path);
}

hr_status hr_record_write(hr_record_writer *writer, const hr_tensor *values, hr_error *err) {
    const hr_set_plan *plan = &writer->plan;
    uint64_t row = next_row(writer);
    HR_TRY(check_open(writer, err));
    if (writer->rows_ended)
        return hr_fail(err, HR_ERR_INVALID, "%s: the rows have already ended", plan->path);
    if (row == hr_plan_first_row(plan, plan->own.end))
        return hr_fail(err, HR_ERR_INVALID, "%s: more rows are written than the %" PRIu64 " planned",
                       plan->path, row);

    hr_span records[HR_RECORD_KINDS];
    hr_status status = encode_row(writer, values, records, err);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s: row %" PRIu64, plan->path, row);
        return status;
    }
    status = add_records(writer, records, err);
    writer->closed = status != HR_OK;
    return status;
}

uint64_t hr_record_rows_in_shard(const hr_record_writer *writer, size_t shard) {
    uint64_t end = HR_MIN(hr_plan_first_row(&writer->plan, shard + 1), next_row(writer));
    return end - HR_MIN(hr_plan_first_row(&writer->plan, shard), end);
}

/* Rows that already lie in shards stay there, unless the last shard has less than half of its share. */
static bool must_divide_anew(const hr_record_writer *writer) {
    const hr_record_options *options = &writer->plan.options;
    if (writer->sizes.rows == options->rows || options->team) return false;
    if (!writer->draft) return true;
    size_t last = options->shards - 1;
    uint64_t share = options->rows - hr_plan_first_row(&writer->plan, last);
    return last > 0 && 2 * hr_record_rows_in_shard(writer, last) < share;
}

/* Starts again with the true count, which gives the files that knowing it all along would have. */
static hr_status divide_anew(hr_record_writer *writer, hr_error *err) {
    hr_draft *draft = writer->draft;
    hr_spool waiting = writer->waiting;
    writer->plan.options.rows = writer->sizes.rows;
    writer->sizes = (hr_row_sizes){0};
    writer->shard = 0;
    writer->draft = NULL;
    writer->waiting = (hr_spool){.path = waiting.path, .memory_limit = waiting.memory_limit};

    if (!draft) return hr_spool_drain(&waiting, add_row, writer, err);
    hr_status status = hr_draft_drain(draft, add_row, writer, err);
    hr_draft_free(draft);
    return status;
}

hr_status hr_record_end_rows(hr_record_writer *writer, hr_error *err) {
    HR_TRY(check_open(writer, err));
    writer->rows_ended = true;
    hr_status status = must_divide_anew(writer) ? divide_anew(writer, err) : HR_OK;
    /* The other ranks may be waiting for this since the middle of their rows. */
    if (writer->plan.options.team && !writer->draft) status = lay_out(writer, (hr_record_geometry){0}, err);
    writer->closed = status != HR_OK;
    return status;
}

/* The shards of a set have one geometry, so all ranks take the largest that any has come to need. */
static hr_status match_geometry(hr_record_writer *writer, hr_error *err) {
    hr_record_layout layout = writer->draft->layout;
    uint64_t largest[] = {layout.geometry.header_size, layout.geometry.page_size};
    HR_TRY(hr_team_reduce(writer->plan.options.team, largest, HR_COUNTOF(largest), HR_GROUP_MAX, err));
    if (largest[0] == layout.geometry.header_size && largest[1] == layout.geometry.page_size) return HR_OK;
    layout.geometry = (hr_record_geometry){largest[0], largest[1]};
    return move_rows_into(writer, layout, err);
}

static hr_status seal(hr_record_writer *writer, hr_error *err) {
    for (;;) {
        uint64_t needed;
        HR_TRY(match_geometry(writer, err));
        HR_TRY(hr_draft_finish(writer->draft, err));
        HR_TRY(hr_draft_seal(writer->draft, &needed, err));
        uint64_t most_needed = needed;
        HR_TRY(hr_team_reduce(writer->plan.options.team, &most_needed, 1, HR_GROUP_MAX, err));
        if (most_needed == 0) return HR_OK;
        if (needed > 0) HR_TRY(enlarge_header(writer, needed, err));
    }
}

hr_status hr_record_commit(hr_record_writer *writer, hr_error *err) {
    hr_set_plan *plan = &writer->plan;
    HR_TRY(hr_record_end_rows(writer, err));
    writer->closed = true;
    if (!writer->draft) HR_TRY(lay_out(writer, (hr_record_geometry){0}, err));
    HR_TRY(hr_set_totals_join(&writer->totals, &plan->options, err));
    snprintf(writer->set_id, sizeof writer->set_id, "%016" PRIx64, writer->totals.digest);
    plan->header.bytes_saved = (uint64_t)HR_MAX(writer->totals.bytes_saved, 0);
    HR_TRY(seal(writer, err));
    return plan->options.append_to ? hr_append_publish(writer->draft, err) : hr_publish(writer->draft, err);
}

void hr_record_writer_free(hr_record_writer *writer) {
    if (!writer) return;
    hr_draft_free(writer->draft);
    hr_spool_free(&writer->waiting);
    hr_buffer_free(&writer->raw);
    hr_buffer_free(&writer->blob);
    hr_arena_free(&writer->scratch);
    hr_arena_free(&writer->arena);
    free(writer);
}
