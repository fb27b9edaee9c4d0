#include "headrace/records.h"

#include "core/publishing_lock.h"
#include "core/remote/process.h"
#include "core/url.h"
#include "dataset/containers/shard_names.h"
#include "engine/pipeline/checkpoints.h"
#include "engine/pipeline/convert_options.h"
#include "engine/pipeline/finish.h"
#include "engine/pipeline/indexing.h"
#include "engine/pipeline/joint_run.h"
#include "transforms/codec/jpeg/rewrite.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_convert_options options;
    const hr_pipeline *pipeline;
    const char *path;
    hr_arena arena;
    hr_team team;
    bool has_team;
    hr_iter *iter;
    hr_schema schema;
    hr_sink *sink;
    hr_output_lock output_lock;
    hr_checkpoints checkpoints;
    bool has_tried_commit;
    uint64_t rows;
    uint64_t non_pictures; /* in those rows */

    pthread_mutex_t lock;    /* guards what follows */
    uint64_t first_position; /* of `first_non_picture`, which the workers may have met ahead of the rows */
    hr_error first_non_picture;
} conversion;

/* The bytes are stored all the same: a set must hold what its input holds. */
static void name_non_picture(conversion *job, const hr_finished_value *finished) {
    const hr_place *place = &finished->evaluator->place;
    uint64_t position = place->at[finished->evaluator->plan->sample_node->issuer->id].index;
    pthread_mutex_lock(&job->lock);
    if (!job->first_non_picture.message[0] || position < job->first_position) {
        job->first_position = position;
        hr_error_set(&job->first_non_picture, HR_NOT_A_PICTURE);
        hr_name_origin(place, finished->slot->value, &job->first_non_picture);
    }
    pthread_mutex_unlock(&job->lock);
}

static hr_status prepare_value(void *context, const hr_finished_value *finished, hr_span *note,
                               hr_error *err) {
    conversion *job = context;
    const hr_convert_options *options = &job->options;
    hr_workspace *work = &finished->evaluator->work;
    if (!hr_column_is_seekable(&finished->slot->column)) return HR_OK;
    hr_span jpeg = *(const hr_span *)finished->value->data;
    if (finished->slot->value->is_picture && !hr_picture_recognise(jpeg)) name_non_picture(job, finished);
    if (!hr_jpeg_recognise(jpeg)) return HR_OK;
    if (options->max_side)
        HR_TRY(hr_jpeg_shrink(&jpeg, (int)options->max_side, (int)options->quality, work, err));
    if (options->repack) HR_TRY(hr_jpeg_repack(&jpeg, work, err));
    HR_TRY(hr_tensor_of_span(finished->value, HR_BYTES, jpeg.data, jpeg.size, &work->scratch, err));
    return options->sink.seek_index ? hr_note_seek_entry(NULL, finished, note, err) : HR_OK;
}

static void count_non_pictures(conversion *job, const hr_row *row) {
    const hr_row_plan *plan = job->iter->plan;
    for (size_t i = 0; i < plan->schema.column_count; i++) {
        if (!plan->slots[i].value->is_picture || !hr_column_is_seekable(&plan->slots[i].column)) continue;
        const hr_span *values = row->values[i].data;
        size_t count = plan->batch ? HR_MIN(row->samples, row->item.rows) : 1;
        for (size_t k = 0; k < count; k++)
            job->non_pictures += !(hr_keeps_gaps(plan) && row->is_gap[k]) && !hr_picture_recognise(values[k]);
    }
}

static hr_status write_row(void *context, const hr_row *row, hr_error *err) {
    conversion *job = context;
    const hr_sink_methods *methods = job->sink->methods;
    if (!row) return methods->end_rows ? methods->end_rows(job->sink, err) : HR_OK;
    job->rows++;
    count_non_pictures(job, row);
    HR_TRY(methods->write(job->sink, row->values, row->notes, err));
    if (!hr_checkpoint_is_due(&job->checkpoints)) return HR_OK;
    if (methods->can_checkpoint && !methods->can_checkpoint(job->sink)) return HR_OK;
    return hr_checkpoint_save(&job->checkpoints, err);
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
    job->has_tried_commit = true;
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

/* It comes before the input is opened, which may be the very set that another writer is changing. A folder
 * that is missing has nothing to guard until the sink has made it. */
static hr_status lock_output(conversion *job, hr_error *err) {
    if (hr_is_url(job->path) || job->options.sink.lock) return HR_OK;
    job->checkpoints.path =
        hr_container_shard_path(&job->arena, job->path, 0, 1); /* without a closing slash */
    const char *folder = job->checkpoints.path ? hr_path_folder(&job->arena, job->checkpoints.path) : NULL;
    hr_path_kind kind;
    HR_TRY(folder ? hr_look_at_output(folder, &kind, err) : hr_fail_memory(err));
    if (kind != HR_PATH_FOLDER) return HR_OK;
    HR_TRY(hr_pipeline_status(job->pipeline, err));
    job->options.sink.lock = &job->output_lock;
    return hr_output_lock_take(&job->output_lock, job->checkpoints.path, &job->pipeline->observer, err);
}

static hr_status checkpoint_counts(conversion *job, hr_journal *journal, hr_error *err) {
    HR_TRY(HR_JOURNAL_VALUE(journal, job->rows, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, job->non_pictures, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, job->first_position, err));
    return hr_journal_bytes(journal, job->first_non_picture.message,
                            sizeof job->first_non_picture.message - 1, err);
}

static hr_status checkpoint(void *context, hr_journal *journal, hr_error *err) {
    conversion *job = context;
    pthread_mutex_lock(&job->lock);
    hr_status status = checkpoint_counts(job, journal, err);
    pthread_mutex_unlock(&job->lock);
    HR_TRY(status);
    if (hr_journal_is_loading(journal)) {
        hr_sink_free(job->sink);
        job->options.sink.continues = true;
        HR_TRY(open_sink(job, hr_iter_length(job->iter), err));
    }
    return job->sink->methods->checkpoint(job->sink, journal, err);
}

static void forget_checkpoint(conversion *job) {
    hr_sink_free(job->sink);
    job->sink = NULL;
    job->options.sink.continues = false;
    job->rows = job->non_pictures = 0;
}

/* Leaves a sink if the conversion continues. */
static hr_status start_checkpoints(conversion *job, const char *obstacle, hr_error *err) {
    job->checkpoints = (hr_checkpoints){
        job->checkpoints.path,           job->iter,  hr_convert_options_digest(&job->options),
        job->options.checkpoint_seconds, checkpoint, .context = job};
    bool continues;
    HR_TRY(hr_checkpoints_start(&job->checkpoints, obstacle, &continues, err));
    job->options.sink.journal = job->checkpoints.journal;
    if (continues)
        hr_notice(hr_row_plan_observer(job->iter->plan),
                  "%s: continuing from a checkpoint, after %" PRIu64 " rows", job->path, job->rows);
    else if (job->options.sink.continues || job->rows)
        forget_checkpoint(job);
    return HR_OK;
}

static hr_status open_or_continue(conversion *job, hr_error *err) {
    if (!job->options.sink.lock) {
        HR_TRY(open_sink(job, hr_iter_length(job->iter), err));
        HR_TRY(lock_output(job, err));
    }
    if (job->options.sink.lock)
        HR_TRY(start_checkpoints(job, hr_checkpoint_obstacle(job->iter, (hr_resume_mode)job->options.resume),
                                 err));
    return job->sink ? HR_OK : open_sink(job, hr_iter_length(job->iter), err);
}

static hr_status write_alone(conversion *job, hr_error *err) {
    hr_iter_set_epochs(job->iter, 0, 1);
    HR_TRY(open_or_continue(job, err));
    HR_TRY(hr_iter_visit_rest(job->iter, "convert", write_row, job, err));
    HR_TRY(commit(job, err));
    give_notices(job);
    return HR_OK;
}

static hr_digest digest_of_output(const conversion *job) {
    hr_digest digest = hr_convert_options_digest(&job->options);
    hr_digest_add_number(&digest, job->options.sink.force);
    hr_digest_add_text(&digest, job->path);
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
    if (hr_team_leads(team)) HR_TRY(lock_output(job, err));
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
    HR_TRY(lock_output(job, err));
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
    if (job->options.sink.lock) HR_TRY(start_checkpoints(job, "several ranks convert", err));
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
    hr_convert_options *options = &job->options;
    HR_TRY(hr_params_bind_args(&hr_convert_options_descriptor, args, &job->arena, options, err));
    if (options->all_ranks) HR_TRY(hr_group_join(NULL, NULL, err));
    job->has_team = options->all_ranks && hr_group_size() > 1;
    if (!job->path) return hr_fail(err, HR_ERR_INVALID, "no output path was given");
    hr_sink_format format = (hr_sink_format)options->format;
    if (format == HR_SINK_AUTO) HR_TRY(hr_sink_format_of(job->path, &format, err));
    options->format = (int)format;
    options->sink.seek_index = options->run.seek_index && options->format == HR_SINK_MINDRECORD;
    if (job->has_team) return write_together(job, &job->team, err);
    HR_TRY(lock_output(job, err));
    HR_TRY(open_input(job, err));
    return write_alone(job, err);
}

/* A commit may fail after the output is sure to appear. */
static bool output_is_pending(const conversion *job) {
    return job->has_tried_commit && job->options.sink.lock &&
           hr_publication_is_pending(job->checkpoints.path);
}

hr_status hr_convert(const hr_pipeline *pipeline, const char *path, const hr_arg *options, uint64_t *rows,
                     hr_error *err) {
    conversion job = {.pipeline = pipeline, .path = path, .lock = PTHREAD_MUTEX_INITIALIZER};
    hr_status status = convert(&job, options, err);
    hr_sink_free(job.sink); /* before the meeting, which never ends if a rank was killed */
    bool is_pending = status != HR_OK && output_is_pending(&job);
    hr_checkpoints_end(&job.checkpoints, status != HR_OK && !is_pending);
    hr_iter_free(job.iter);
    hr_output_lock_release(&job.output_lock, is_pending);
    if (job.has_team) status = hr_team_meet(&job.team, status, err);
    if (rows) *rows = status == HR_OK ? job.rows : 0;
    hr_arena_free(&job.arena);
    return status;
}
