#include "core/group.h"
#include "core/json_building.h"
#include "core/path.h"
#include "engine/pipeline/replay/report.h"
#include "train/recording/recorder_state.h"

#include <stdlib.h>

/* The gap between two thinned steps grows by one with each so many steps. */
enum { STEPS_OF_ONE_GAP = 500 };

void hr_recorder_note(hr_recorder *recorder, hr_status status) {
    if (status == HR_OK) return;
    recorder->status = status;
    hr_notice(recorder->loop->model.observer, "the run goes on without recording: %s",
              recorder->failure.message);
}

/* If the last run here ended before it saved, the checkpoint is that of a run before it. */
static bool is_of_the_checkpoint(const char *folder) {
    json_t *run = hr_recording_read_json(folder, HR_RUN_FILE);
    bool has_saved = json_is_string(json_object_get(run, "checkpoint"));
    json_decref(run);
    return has_saved;
}

static hr_status begin_summary(hr_recorder *recorder, const char *out, hr_arena *arena, hr_error *err) {
    const hr_loop *loop = recorder->loop;
    hr_summary_start start = {loop->training.iter ? "training" : "evaluation", .step = loop->progress.step,
                              .observer = loop->model.observer};
    const char *folder;
    if (loop->training.iter) {
        HR_TRY(hr_recording_choose_folder(out, arena, &folder, err));
        start.resumes = recorder->has_saved && is_of_the_checkpoint(folder);
    } else {
        HR_TRY(hr_make_folders(out, err));
        HR_TRY(hr_make_numbered_folder(out, "evaluation", arena, &folder, err));
    }
    return hr_summary_begin(folder, &start, &recorder->summary, err);
}

static hr_status set_up(hr_recorder *recorder, const hr_train_options *options, hr_error *err) {
    hr_loop *loop = recorder->loop;
    HR_TRY(begin_summary(recorder, options->out, &loop->arena, err));
    hr_summary *summary = recorder->summary;
    summary->watch.planned_steps = loop->progress.steps;
    uint64_t recorded = (uint64_t)json_integer_value(json_object_get(summary->run, "epoch"));
    recorder->recorded_epoch =
        loop->progress.epoch - (loop->progress.awaits_report && recorded < loop->progress.epoch);
    HR_TRY(hr_describe_plans(recorder, options, err));
    return loop->training.iter ? HR_OK : hr_describe_run(recorder, err);
}

hr_status hr_recorder_open(hr_loop *loop, const hr_train_options *options, hr_error *err) {
    if (!options->record || !options->out || hr_group_rank() != 0) return HR_OK;
    hr_recorder *recorder = loop->recorder = malloc(sizeof *recorder);
    if (!recorder) return hr_fail_memory(err);
    const hr_progress_record *progress = &loop->progress;
    *recorder = (hr_recorder){.loop = loop,
                              .has_saved = progress->step > 0 || progress->batch > 0,
                              .results = {.share = 0.002},
                              .timing = {.share = 0.001},
                              .profile_writing = {.share = 0.001, .least_seconds = 2},
                              .histograms = {.share = 0.005}};
    hr_status status = set_up(recorder, options, err);
    if (status == HR_OK) return HR_OK;
    recorder->status = status;
    loop->recorder = NULL;
    return hr_recorder_close(recorder, status, err);
}

static void record_thinned(hr_recorder *recorder, const hr_step_report *report) {
    hr_events *events = &recorder->summary->events;
    hr_events_scalar(events, "train/learning_rate", report->step, report->learning_rate);
    hr_events_scalar(events, "train/gradient_norm", report->step, recorder->largest_norm);
    if (recorder->loop->model.parts.optimizer->scaling != HR_SCALING_NONE)
        hr_events_scalar(events, "train/loss_scale", report->step, report->loss_scale);
    recorder->largest_norm = 0;
    recorder->next_thinned_step = report->step + 1 + report->step / STEPS_OF_ONE_GAP;
}

void hr_record_step(hr_recorder *recorder, const hr_step_report *report) {
    if (!hr_is_recording(recorder)) return;
    hr_events_scalar(&recorder->summary->events, "train/loss", report->step, report->loss);
    if (isnan(report->gradient_norm) || report->gradient_norm > recorder->largest_norm)
        recorder->largest_norm = report->gradient_norm;
    if (report->step >= recorder->next_thinned_step || report->step == report->steps)
        record_thinned(recorder, report);
    if (recorder->wants_histograms) hr_record_weights(recorder);
    hr_recorder_note(recorder, hr_summary_advance(recorder->summary, report->step, &recorder->failure));
}

typedef struct {
    hr_events *events; /* NULL if they have these figures already */
    uint64_t step;
    json_t *results;
} epoch_figures;

static void add_figure(epoch_figures *to, const char *group, const char *name, const char *result,
                       double value) {
    if (isnan(value)) return; /* it was not measured */
    char tag[128];
    snprintf(tag, sizeof tag, "%s/%s", group, name);
    if (to->events) hr_events_scalar(to->events, tag, to->step, value);
    hr_set_or_drop(&to->results, result, hr_report_number(value));
}

/* Epochs may be as short as steps. */
static hr_status write_results(hr_recorder *recorder, hr_error *err) {
    double start = hr_seconds();
    if (!hr_pace_is_due(&recorder->results, start)) return HR_OK;
    HR_TRY(hr_summary_flush(recorder->summary, err));
    hr_pace_charge(&recorder->results, hr_seconds() - start);
    return HR_OK;
}

/* A run that resumes at the end of an epoch reports it again. */
void hr_record_epoch(hr_recorder *recorder, const hr_epoch_report *report) {
    if (!hr_is_recording(recorder)) return;
    hr_summary *summary = recorder->summary;
    bool is_new = report->epoch == 0 || report->epoch > recorder->recorded_epoch;
    epoch_figures figures = {is_new ? &summary->events : NULL, report->steps,
                             json_copy(json_object_get(summary->run, "results"))};
    add_figure(&figures, "epoch", "loss", "loss", report->loss);
    add_figure(&figures, "epoch", "samples_per_second", "samples_per_second", report->samples_per_second);
    add_figure(&figures, "eval", "loss", "eval_loss", report->eval_loss);
    add_figure(&figures, "eval", "accuracy", "accuracy", report->accuracy);
    for (size_t i = 0; i < report->metric_count; i++) {
        const char *name = report->metric_names[i];
        if (strcmp(name, "accuracy") != 0) add_figure(&figures, "eval", name, name, report->metrics[i]);
    }
    if (report->best_epoch)
        hr_set_or_drop(&figures.results, "best_epoch", hr_report_count(report->best_epoch));
    json_t *keys = json_pack("{s:o, s:o, s:o}", "epoch", hr_report_count(report->epoch), "epochs",
                             hr_report_count(report->epochs), "results", figures.results);
    hr_status status = hr_summary_update(summary, keys, &recorder->failure);
    if (status == HR_OK) status = write_results(recorder, &recorder->failure);
    hr_recorder_note(recorder, status);
}

void hr_record_saving(hr_recorder *recorder) {
    if (hr_is_recording(recorder))
        hr_recorder_note(recorder, hr_events_flush(&recorder->summary->events, &recorder->failure));
}

void hr_record_saved(hr_recorder *recorder) {
    if (!hr_is_recording(recorder) || recorder->has_saved || recorder->batches == 0) return;
    recorder->has_saved = true;
    json_t *keys = json_pack("{s:s}", "checkpoint", HR_CHECKPOINT_NAME ".safetensors");
    hr_status status = hr_summary_update(recorder->summary, keys, &recorder->failure);
    if (status == HR_OK) status = hr_summary_flush(recorder->summary, &recorder->failure);
    hr_recorder_note(recorder, status);
}

static hr_status write_the_rest(hr_recorder *recorder, bool has_failed, hr_error *err) {
    hr_loop *loop = recorder->loop;
    HR_TRY(hr_describe_run(recorder, err));
    if (recorder->batches == 0) return HR_OK;
    /* Early stopping has gone back to the weights of another step. */
    bool are_weights_new =
        !has_failed && !loop->best.tensors && recorder->last_histogram_step < loop->progress.step;
    if (are_weights_new) hr_record_weights(recorder);
    HR_TRY(
        hr_watch_write_statistics(&recorder->summary->watch, loop->training.iter, loop->progress.step, err));
    return hr_write_profile(recorder, err);
}

static void end_summary(hr_recorder *recorder, hr_status status, const hr_error *err) {
    bool is_stopped = status == HR_ERR_CANCELLED || (status == HR_OK && recorder->loop->is_stopping);
    bool has_failed = status != HR_OK && !is_stopped;
    if (recorder->status == HR_OK)
        recorder->status = write_the_rest(recorder, has_failed, &recorder->failure);
    const char *state = has_failed ? "failed" : is_stopped ? "stopped" : "finished";
    hr_error *cause = recorder->status == HR_OK ? &recorder->failure : NULL;
    recorder->summary->step = recorder->loop->progress.step;
    hr_status ended =
        hr_summary_end(recorder->summary, state, has_failed && err ? err->message : NULL, cause);
    if (cause) recorder->status = ended;
}

hr_status hr_recorder_close(hr_recorder *recorder, hr_status status, hr_error *err) {
    if (!recorder) return status;
    bool was_recording = recorder->status == HR_OK;
    recorder->loop->model.watcher = NULL;
    if (recorder->summary) end_summary(recorder, status, err);
    if (recorder->status != HR_OK && status == HR_OK)
        status = hr_fail(err, recorder->status, "the run is complete, but its recording is not: %s",
                         recorder->failure.message);
    else if (recorder->status != HR_OK && was_recording)
        hr_notice(recorder->loop->model.observer, "the recording is not complete: %s",
                  recorder->failure.message);
    hr_profile_free(&recorder->profile);
    hr_buffer_free(&recorder->intervals);
    free(recorder);
    return status;
}
