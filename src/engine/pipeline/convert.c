#include "headrace/records.h"

#include "core/remote/process.h"
#include "dataset/sink.h"
#include "engine/pipeline/indexing.h"
#include "engine/pipeline/joint_run.h"
#include "transforms/codec/jpeg/rewrite.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_run_options run;
    hr_sink_options sink;
    int format;
    bool repack, all_ranks;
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
    {HR_PARAM(convert_options, all_ranks, BOOL), .fallback = "false",
     .doc = "Every rank of mpirun makes this same call, and they write one set together. Without it, a call "
            "involves no other rank."},
};

const hr_descriptor hr_convert_options_descriptor = {"convert_options", "The options of hr_convert().",
                                                     HR_PARAMS(convert_options, params)};

typedef struct {
    convert_options options;
    const hr_pipeline *pipeline;
    const char *path;
    hr_arena arena;
    hr_team team;
    bool has_team;
    hr_iter *iter;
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
    if (!row) return job->sink->methods->end_rows ? job->sink->methods->end_rows(job->sink, err) : HR_OK;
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

static hr_status open_input(conversion *job, hr_error *err) {
    hr_hooks hooks = {.note = prepare_value, .context = job};
    HR_TRY(hr_iter_open_with(job->pipeline, &job->options.run, HR_PLAN_ALL, hooks, &job->iter, err));
    if (hr_iter_length(job->iter) == HR_ENDLESS)
        return hr_fail(err, HR_ERR_INVALID, "an endless pipeline cannot be converted");
    return stored_schema(job->iter->plan, &job->arena, &job->schema, err);
}

static hr_status open_sink(conversion *job, uint64_t most_rows, hr_error *err) {
    hr_sink_request request = {job->path, &job->schema, most_rows, &job->options.sink};
    return hr_sink_create((hr_sink_format)job->options.format, &request, &job->sink, err);
}

static hr_status commit(conversion *job, hr_error *err) {
    const hr_observer *observer = hr_row_plan_observer(job->iter->plan);
    hr_interruption outer =
        hr_remote_interrupt_by((hr_interruption){.observer = observer}); /* it may upload */
    hr_status status = job->sink->methods->commit(job->sink, err);
    hr_remote_interrupt_by(outer);
    return status;
}

static void give_notices(const conversion *job) {
    const hr_observer *observer = hr_row_plan_observer(job->iter->plan);
    hr_notice_unindexed(observer, job->sink->seek_totals);
    if (job->non_pictures)
        hr_notice(observer, "stored %" PRIu64 " that cannot be decoded; the first is %s", job->non_pictures,
                  job->first_non_picture.message);
}

static hr_status write_alone(conversion *job, hr_error *err) {
    HR_TRY(open_sink(job, hr_iter_length(job->iter), err));
    HR_TRY(hr_iter_visit(job->iter, "convert", write_row, job, err));
    HR_TRY(commit(job, err));
    give_notices(job);
    return HR_OK;
}

/* Of the options that shape the files. */
static hr_digest digest_of_output(const conversion *job) {
    const convert_options *options = &job->options;
    const hr_sink_options *sink = &options->sink;
    const int64_t numbers[] = {options->format,   options->repack, options->max_side, options->quality,
                               options->run.fuse, sink->shards,    sink->page_size,   sink->header_size,
                               sink->force,       sink->append,    sink->seek_index};
    hr_digest digest = {0};
    hr_digest_add(&digest, numbers, sizeof numbers);
    hr_digest_add_text(&digest, job->path);
    for (size_t i = 0; i < sink->index_fields.count; i++)
        hr_digest_add_text(&digest, sink->index_fields.values[i]);
    return digest;
}

/* The workers have stopped, so nothing needs the lock. */
static hr_status add_up_ranks(conversion *job, hr_team *team, hr_error *err) {
    hr_seek_totals *seek = &job->sink->seek_totals;
    uint64_t first_finder = job->non_pictures ? (uint64_t)hr_group_rank() : INT32_MAX;
    uint64_t sums[] = {job->non_pictures, seek->jpegs, seek->entries, seek->unsuitable};
    HR_TRY(hr_team_reduce(team, sums, HR_COUNTOF(sums), HR_GROUP_SUM, err));
    HR_TRY(hr_team_reduce(team, &first_finder, 1, HR_GROUP_MIN, err));
    job->non_pictures = sums[0];
    *seek = (hr_seek_totals){sums[1], sums[2], sums[3]};
    if (job->non_pictures == 0) return HR_OK;
    return hr_group_broadcast(&job->first_non_picture, sizeof(hr_error), (int)first_finder, err);
}

static hr_status write_share(conversion *job, hr_team *team, uint64_t most_rows, hr_error *err) {
    size_t shards = (size_t)job->options.sink.shards;
    job->options.sink.team = team;
    if (!job->iter) HR_TRY(open_input(job, err));
    HR_TRY(hr_team_check_same_job(team, job->iter, digest_of_output(job), err));
    HR_TRY(open_sink(job, most_rows, err));
    HR_TRY(hr_team_check_same_folder(team, job->path, err));

    hr_team_share own = hr_team_share_of(team, shards);
    hr_row_run run = {job->sink->methods->first_row(job->sink, own.first),
                      job->sink->methods->first_row(job->sink, own.end),
                      .is_last = own.first < shards && own.end == shards};
    HR_TRY(hr_team_visit(team, job->iter, run, "convert", write_row, job, err));
    HR_TRY(commit(job, err));
    HR_TRY(add_up_ranks(job, team, err));
    if (hr_team_leads(team)) give_notices(job);
    return HR_OK;
}

static const char *obstacle_to_dividing(const conversion *job) {
    if (job->options.format == HR_SINK_LMDB) return "LMDB numbers its keys through all shards";
    if (job->options.sink.append) return "appending rewrites the old rows in order";
    if (!hr_iter_can_be_divided(job->iter)) return "the input is a stream, which can be read only in order";
    return job->options.sink.shards == 1 ? "there is one shard" : NULL;
}

/* Only the leader opens the input at first, since a second reader would take rows from a pipe. It leaves
 * *most_rows unknown if it has written everything. */
static hr_status lead(conversion *job, uint64_t *most_rows, hr_error *err) {
    HR_TRY(open_input(job, err));
    const hr_observer *observer = hr_row_plan_observer(job->iter->plan);
    const char *obstacle = obstacle_to_dividing(job);
    if (obstacle) {
        hr_notice(observer, "rank 0 converts alone: %s", obstacle);
        return write_alone(job, err);
    }
    if (job->options.sink.shards < hr_group_size())
        hr_notice(observer, "only %" PRId64 " of the %d ranks have a shard to write",
                  job->options.sink.shards, hr_group_size());
    HR_TRY(hr_iter_count(job->iter, err));
    *most_rows = hr_iter_length(job->iter);
    return HR_OK;
}

static hr_status write_together(conversion *job, hr_team *team, hr_error *err) {
    uint64_t most_rows = HR_UNKNOWN;
    if (hr_team_leads(team)) HR_TRY(lead(job, &most_rows, err));
    HR_TRY(hr_team_follow_leader(team, &most_rows, sizeof most_rows, err));
    if (most_rows != HR_UNKNOWN) HR_TRY(write_share(job, team, most_rows, err));
    return hr_team_reduce(team, &job->rows, 1, HR_GROUP_SUM, err);
}

static hr_status convert(conversion *job, const hr_arg *args, hr_error *err) {
    convert_options *options = &job->options;
    HR_TRY(hr_params_bind_args(&hr_convert_options_descriptor, args, &job->arena, options, err));
    if (options->all_ranks) HR_TRY(hr_group_join(NULL, NULL, err));
    job->has_team = options->all_ranks && hr_group_size() > 1;
    if (!job->path) return hr_fail(err, HR_ERR_INVALID, "no output path was given");
    if (options->format == HR_SINK_AUTO) options->format = hr_sink_format_of(job->path);
    options->sink.seek_index = options->run.seek_index && options->format == HR_SINK_MINDRECORD;
    if (job->has_team) return write_together(job, &job->team, err);
    HR_TRY(open_input(job, err));
    return write_alone(job, err);
}

hr_status hr_convert(const hr_pipeline *pipeline, const char *path, const hr_arg *options, uint64_t *rows,
                     hr_error *err) {
    conversion job = {.pipeline = pipeline, .path = path, .lock = PTHREAD_MUTEX_INITIALIZER};
    hr_status status = convert(&job, options, err);
    hr_iter_free(job.iter);
    hr_sink_free(job.sink); /* before the meeting, which never ends if a rank was killed */
    if (job.has_team) status = hr_team_meet(&job.team, status, err);
    if (rows) *rows = status == HR_OK ? job.rows : 0;
    hr_arena_free(&job.arena);
    return status;
}
