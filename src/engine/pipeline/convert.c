#include "headrace/records.h"

#include "core/remote/process.h"
#include "dataset/sink.h"
#include "engine/pipeline/indexing.h"
#include "engine/pipeline/iter.h"
#include "transforms/codec/jpeg/rewrite.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_run_options run;
    hr_sink_options sink;
    int format;
    bool repack;
    int64_t max_side, quality;
} convert_options;

#define SINK_PARAM(field, kind)                                                                              \
    .name = #field, .type = HR_PARAM_##kind, .offset = offsetof(convert_options, sink.field)

static const hr_param params[] = {
    HR_RUN_PARAMS,
    {HR_PARAM(convert_options, format, CHOICE), .choices = hr_sink_format_names, .fallback = "\"auto\"",
     .doc = "By default the output's extension decides: .tfrecord, .tar or .lmdb, and MindRecord for any "
            "other."},
    {SINK_PARAM(shards, INT), .fallback = "1", .min = 1, .max = 1000,
     .doc = "How many files the rows are divided among."},
    {SINK_PARAM(force, BOOL), .fallback = "false", .doc = "Replaces a set of the same name."},
    {SINK_PARAM(append, BOOL), .fallback = "false",
     .doc = "Adds the rows after those of an existing MindRecord set."},
    {SINK_PARAM(page_size, INT), .fallback = "null", .min = 1 << 15, .max = 1 << 28,
     .doc = "MindRecord's page size in bytes. By default it suits the rows."},
    {SINK_PARAM(header_size, INT), .fallback = "null", .min = 1 << 14, .max = 1 << 27,
     .doc = "The room for MindRecord's header in bytes. By default, what it needs."},
    {SINK_PARAM(index_fields, TEXTS), .fallback = "null",
     .doc = "The scalar columns to copy into the .db files. By default, every one that can be."},
    {HR_PARAM(convert_options, repack, BOOL), .fallback = "false",
     .doc = "Rewrites progressive and arithmetic JPEGs as baseline ones, with the same pixels, so that they "
            "can be indexed."},
    {HR_PARAM(convert_options, max_side, INT), .fallback = "null", .min = 1, .max = 65500,
     .doc = "Shrinks a JPEG whose longer side exceeds this, and encodes it again."},
    {HR_PARAM(convert_options, quality, INT), .fallback = "90", .min = 1, .max = 100,
     .doc = "The quality of a JPEG that was shrunk."},
};

const hr_descriptor hr_convert_options_descriptor = {"convert_options", "The options of hr_convert().",
                                                     HR_PARAMS(convert_options, params)};

typedef struct {
    convert_options options;
    hr_schema schema;
    hr_sink *sink;
    uint64_t rows;

    pthread_mutex_t lock; /* guards what follows */
    uint64_t non_pictures;
    uint64_t first_position; /* of `first_non_picture` */
    hr_error first_non_picture;
} conversion;

/* The bytes are stored all the same: a set must hold what its input holds. */
static void count_non_picture(conversion *job, const hr_finished_value *finished) {
    const hr_place *place = &finished->evaluator->place;
    uint64_t position = place->at[finished->evaluator->plan->sample_node->issuer->id].index;
    pthread_mutex_lock(&job->lock);
    if (job->non_pictures++ == 0 || position < job->first_position) {
        job->first_position = position;
        hr_error_set(&job->first_non_picture, HR_NOT_A_PICTURE);
        hr_name_origin(place, finished->slot->value, &job->first_non_picture);
    }
    pthread_mutex_unlock(&job->lock);
}

static hr_status prepare_value(void *context, const hr_finished_value *finished, hr_span *note,
                               hr_error *err) {
    conversion *job = context;
    const convert_options *options = &job->options;
    hr_workspace *work = &finished->evaluator->work;
    if (!hr_column_is_seekable(&finished->slot->column)) return HR_OK;
    hr_span jpeg = *(const hr_span *)finished->value->data;
    if (finished->slot->value->is_picture && !hr_picture_recognise(jpeg)) count_non_picture(job, finished);
    if (!hr_jpeg_recognise(jpeg)) return HR_OK;
    if (options->max_side)
        HR_TRY(hr_jpeg_shrink(&jpeg, (int)options->max_side, (int)options->quality, work, err));
    if (options->repack) HR_TRY(hr_jpeg_repack(&jpeg, work, err));
    HR_TRY(hr_tensor_of_span(finished->value, HR_BYTES, jpeg.data, jpeg.size, &work->scratch, err));
    return options->sink.seek_index ? hr_note_seek_entry(NULL, finished, note, err) : HR_OK;
}

static hr_status write_row(void *context, const hr_row *row, hr_error *err) {
    conversion *job = context;
    job->rows++;
    return job->sink->methods->write(job->sink, row->values, row->notes, err);
}

/* Batches are stored as they are, each as one row. */
static hr_status stored_schema(const hr_row_plan *plan, hr_arena *arena, hr_schema *out, hr_error *err) {
    *out = plan->schema;
    if (!plan->batch) return HR_OK;
    hr_column *columns = hr_arena_copy(arena, out->columns, out->column_count * sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    for (size_t i = 0; i < out->column_count; i++) columns[i].shape = hr_shape_prepend(&columns[i].shape, -1);
    out->columns = columns;
    out->batched = true;
    return HR_OK;
}

static hr_status convert(conversion *job, hr_iter *iter, const char *path, hr_arena *arena, hr_error *err) {
    const hr_observer *observer = hr_row_plan_observer(iter->plan);
    uint64_t most_rows = hr_iter_length(iter);
    if (most_rows == HR_ENDLESS)
        return hr_fail(err, HR_ERR_INVALID, "an endless pipeline cannot be converted");
    HR_TRY(stored_schema(iter->plan, arena, &job->schema, err));
    hr_sink_request request = {path, &job->schema, most_rows, &job->options.sink};
    HR_TRY(hr_sink_create((hr_sink_format)job->options.format, &request, &job->sink, err));
    HR_TRY(hr_iter_visit(iter, "convert", write_row, job, err));
    hr_interruption outer =
        hr_remote_interrupt_by((hr_interruption){.observer = observer}); /* it may upload */
    hr_status committed = job->sink->methods->commit(job->sink, err);
    hr_remote_interrupt_by(outer);
    HR_TRY(committed);
    hr_notice_unindexed(observer, job->sink->seek_totals);
    if (job->non_pictures)
        hr_notice(observer, "stored %" PRIu64 " that cannot be decoded; the first is %s", job->non_pictures,
                  job->first_non_picture.message);
    return HR_OK;
}

hr_status hr_convert(const hr_pipeline *pipeline, const char *path, const hr_arg *options, uint64_t *rows,
                     hr_error *err) {
    hr_arena arena = {0};
    conversion job = {.lock = PTHREAD_MUTEX_INITIALIZER};
    hr_iter *iter = NULL;
    hr_status status =
        hr_params_bind_args(&hr_convert_options_descriptor, options, &arena, &job.options, err);
    if (status == HR_OK && !path) status = hr_fail(err, HR_ERR_INVALID, "no output path was given");
    if (status == HR_OK && job.options.format == HR_SINK_AUTO) job.options.format = hr_sink_format_of(path);
    job.options.sink.seek_index = job.options.run.seek_index && job.options.format == HR_SINK_MINDRECORD;
    hr_hooks hooks = {.note = prepare_value, .context = &job};
    if (status == HR_OK)
        status = hr_iter_open_with(pipeline, &job.options.run, HR_PLAN_ALL, hooks, &iter, err);
    if (status == HR_OK) status = convert(&job, iter, path, &arena, err);
    if (rows) *rows = status == HR_OK ? job.rows : 0;
    hr_iter_free(iter);
    hr_sink_free(job.sink);
    hr_arena_free(&arena);
    return status;
}
