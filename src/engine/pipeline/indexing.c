#include "engine/pipeline/indexing.h"

#include "core/publication.h"
#include "dataset/fingerprint.h"
#include "engine/pipeline/iter.h"
#include "headrace/records.h"
#include "transforms/codec/jpeg/walk.h"

hr_status hr_note_seek_entry(void *context, const hr_finished_value *finished, hr_span *note, hr_error *err) {
    (void)context;
    if (finished->evaluator->plan->batch || !hr_column_is_seekable(&finished->slot->column)) return HR_OK;
    return hr_jpeg_make_entry(*(const hr_span *)finished->value->data, &finished->evaluator->work, note, err);
}

void hr_notice_unindexed(const hr_observer *observer, hr_seek_totals totals) {
    if (totals.unsuitable == 0) return;
    hr_notice(observer,
              "%" PRIu64 " of %" PRIu64
              " JPEGs cannot have a seek entry: they are damaged (see `headrace verify`), "
              "progressive (see `headrace convert --repack`) or of an unusual kind",
              totals.unsuitable, totals.jpegs);
}

static hr_status write_entries(void *sink, const hr_row *row, hr_error *err) {
    return hr_seek_sink_write(sink, row->values, row->notes, err);
}

typedef struct {
    const hr_pipeline *pipeline;
    hr_digest stamp; /* of the files that were read */
} indexed_set;

static hr_status check_unchanged(void *context, hr_publication *publication, hr_error *err) {
    const indexed_set *set = context;
    hr_source *source;
    hr_digest now = {0};
    HR_TRY(hr_source_open(set->pipeline->source, set->pipeline->source_params, NULL, &source, err));
    hr_status status = hr_source_stamp(source, &now, err);
    hr_source_close(source);
    if (status != HR_OK || (now.low == set->stamp.low && now.high == set->stamp.high)) return status;
    return hr_fail(err, HR_ERR_IO, "%s: not written, because another writer changed the set meanwhile",
                   publication->path);
}

static hr_status index_source(hr_iter *iter, hr_seek_sink **sink, hr_error *err) {
    hr_source *source = hr_row_plan_output(iter->plan)->source;
    if (source && source->methods->locate && !source->indexed_files)
        return hr_fail(err, HR_ERR_INVALID,
                       "a seek index is made for a whole set, not for a selection of it");
    if (!source || !source->indexed_files)
        return hr_fail(err, HR_ERR_INVALID,
                       "only record files can have a seek index; `headrace convert` makes both");
    HR_TRY(
        hr_seek_sink_create(source->indexed_files, source->indexed_file_count, &source->schema, sink, err));
    indexed_set set = {.pipeline = iter->plan->pipeline};
    HR_TRY(hr_source_stamp(source, &set.stamp, err));
    HR_TRY(hr_iter_visit(iter, "index", write_entries, *sink, err));
    HR_TRY(hr_seek_sink_publish(*sink, check_unchanged, &set, err));
    hr_notice_unindexed(&source->observer, hr_seek_sink_totals(*sink));
    return HR_OK;
}

hr_status hr_index(const hr_pipeline *pipeline, const hr_arg *options, uint64_t *entries, hr_error *err) {
    hr_arena arena = {0};
    hr_run_options bound;
    hr_iter *iter = NULL;
    hr_seek_sink *sink = NULL;
    hr_status status = hr_run_options_bind(options, &arena, &bound, err);
    if (status == HR_OK && bound.world > 1)
        status = hr_fail(err, HR_ERR_INVALID, "one process indexes the whole set, so \"world\" must be 1");
    if (status == HR_OK)
        status = hr_iter_open_with(pipeline, &bound, HR_PLAN_SOURCE_ONLY,
                                   (hr_hooks){.note = hr_note_seek_entry}, &iter, err);
    if (status == HR_OK) status = index_source(iter, &sink, err);
    if (entries) *entries = status == HR_OK ? hr_seek_sink_totals(sink).entries : 0;
    hr_seek_sink_free(sink);
    hr_iter_free(iter);
    hr_arena_free(&arena);
    return status;
}
