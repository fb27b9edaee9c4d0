#include "mindrecord/writer.h"

#include "core/failure_watch.h"
#include "core/path.h"
#include "core/url.h"
#include "mindrecord/append.h"
#include "mindrecord/placer.h"
#include "mindrecord/publish.h"
#include "mindrecord/row_encoder.h"
#include "mindrecord/set_totals.h"

#include <stdio.h>
#include <stdlib.h>

struct hr_record_writer {
    hr_arena arena;
    hr_set_plan plan;
    hr_row_encoder encoder;
    hr_placer placer;
    hr_set_totals totals;
    bool rows_ended;
    bool closed; /* by the commit, or by a failure that leaves the files in doubt */
};

static hr_status prepare(hr_record_writer *writer, const char *path, const hr_schema *schema,
                         const hr_record_options *options, hr_error *err) {
    HR_TRY(hr_plan_set(&writer->plan, path, schema, options, &writer->arena, err));
    writer->placer = hr_placer_start(&writer->plan);
    const char *folder = hr_path_folder(&writer->arena, path);
    if (!hr_is_url(path)) HR_TRY(folder ? hr_make_folders(folder, err) : hr_fail_memory(err));
    return hr_check_way_is_clear(&writer->plan, err);
}

const char *hr_record_planned_path(const hr_record_writer *writer, size_t shard) {
    return writer->plan.shard_paths[shard];
}

uint64_t hr_record_planned_row(const hr_record_writer *writer, size_t shard) {
    return hr_plan_first_row(&writer->plan, shard);
}

static hr_status add_records(hr_record_writer *writer, const hr_span records[HR_RECORD_KINDS],
                             hr_error *err) {
    hr_set_totals_add(&writer->totals, records);
    return hr_placer_add(&writer->placer, records, err);
}

static hr_status add_old_records(void *context, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    hr_record_writer *writer = context;
    uint64_t needed = HR_RECORD_PREFIX + HR_MAX(records[HR_RECORD_RAW].size, records[HR_RECORD_BLOB].size);
    if (needed <= hr_plan_record_limit(&writer->plan)) return add_records(writer, records, err);
    return hr_fail(err, HR_ERR_INVALID, "%s: a row of the set needs pages of %" PRIu64 " bytes",
                   writer->plan.path, needed);
}

static hr_status prepare_to_append(hr_record_writer *writer, const char *path, const hr_schema *schema,
                                   hr_record_options options, hr_error *err) {
    HR_TRY(hr_append_prepare(path, schema, &options, &writer->arena, err));
    HR_TRY(prepare(writer, path, hr_record_schema(options.append_to), &options, err));
    if (options.continues) return HR_OK;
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

static hr_status check_open(const hr_record_writer *writer, hr_error *err) {
    if (!writer->closed) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: the writer has already committed or failed", writer->plan.path);
}

hr_status hr_record_write(hr_record_writer *writer, const hr_tensor *values, hr_error *err) {
    const hr_set_plan *plan = &writer->plan;
    uint64_t row = hr_placer_next_row(&writer->placer);
    HR_TRY(check_open(writer, err));
    if (writer->rows_ended)
        return hr_fail(err, HR_ERR_INVALID, "%s: the rows have already ended", plan->path);
    if (row == hr_plan_first_row(plan, plan->own.end))
        return hr_fail(err, HR_ERR_INVALID, "%s: more rows are written than the %" PRIu64 " planned",
                       plan->path, row);

    hr_span records[HR_RECORD_KINDS];
    hr_status status =
        hr_encode_row(&writer->encoder, plan, values, records, &writer->totals.bytes_saved, err);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s: row %" PRIu64, plan->path, row);
        return status;
    }
    status = add_records(writer, records, err);
    writer->closed = status != HR_OK;
    return status;
}

hr_status hr_record_checkpoint(hr_record_writer *writer, hr_journal *journal, hr_error *err) {
    const hr_record_options *options = &writer->plan.options;
    assert(!options->team && !writer->rows_ended);
    HR_TRY(check_open(writer, err));
    hr_digest planned = {0};
    if (options->append_to) hr_digest_add_text(&planned, hr_record_set_id(options->append_to));
    hr_digest_add_number(&planned, options->rows);
    hr_digest_add_number(&planned, options->shards);
    hr_digest_add(&planned, writer->plan.header.index_fields,
                  writer->plan.header.index_field_count * sizeof(size_t));
    hr_status status = hr_journal_match(journal, planned, "the set has changed", err);
    if (status == HR_OK) status = HR_JOURNAL_VALUE(journal, writer->totals, err);
    if (status == HR_OK) status = hr_placer_checkpoint(&writer->placer, journal, err);
    writer->closed = status != HR_OK;
    return status;
}

uint64_t hr_record_rows_in_shard(const hr_record_writer *writer, size_t shard) {
    return hr_placer_rows_in_shard(&writer->placer, shard);
}

hr_status hr_record_end_rows(hr_record_writer *writer, hr_error *err) {
    HR_TRY(check_open(writer, err));
    writer->rows_ended = true;
    hr_status status = hr_placer_end_rows(&writer->placer, err);
    writer->closed = status != HR_OK;
    return status;
}

hr_status hr_record_commit_with(hr_record_writer *writer, hr_record_companions companions, hr_error *err) {
    hr_set_plan *plan = &writer->plan;
    HR_TRY(hr_record_end_rows(writer, err));
    writer->closed = true;
    HR_TRY(hr_set_totals_join(&writer->totals, &plan->options, err));
    snprintf(plan->set_id, sizeof plan->set_id, "%016" PRIx64, writer->totals.digest);
    plan->header.bytes_saved = (uint64_t)HR_MAX(writer->totals.bytes_saved, 0);
    hr_failure_watch watch; /* a header must not lose a key for lack of memory */
    hr_begin_watch(&watch);
    HR_TRY(hr_end_watch(&watch, hr_placer_seal(&writer->placer, err), err));
    return hr_publish(writer->placer.draft, companions, err);
}

void hr_record_writer_free(hr_record_writer *writer) {
    if (!writer) return;
    hr_placer_free(&writer->placer);
    hr_row_encoder_free(&writer->encoder);
    hr_arena_free(&writer->arena);
    free(writer);
}
