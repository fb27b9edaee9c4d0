/* A summary's life, and its lineage. */
#include "train/recording/summary.h"

#include "core/params.h"
#include "core/path.h"
#include "engine/pipeline/replay/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_FLUSHES = 2, MOST_PENDING_BYTES = 1 << 20 };

hr_status hr_summary_update(hr_summary *summary, json_t *keys, hr_error *err) {
    return json_object_update_new(summary->run, keys) == 0 ? HR_OK : hr_fail_memory(err);
}

static hr_status write_lineage(hr_summary *summary, hr_error *err) {
    double now = hr_seconds(), seconds = summary->earlier_seconds + now - summary->opened_at;
    json_t *keys = json_pack("{s:f, s:f, s:I}", "updated", hr_unix_time(), "seconds", seconds, "step",
                             (json_int_t)summary->step);
    HR_TRY(hr_summary_update(summary, keys, err));
    HR_TRY(hr_recording_write_json(summary->folder, HR_RUN_FILE, json_incref(summary->run), err));
    hr_pace_charge(&summary->lineage, hr_seconds() - now);
    return HR_OK;
}

static hr_status flush_events(hr_summary *summary, hr_error *err) {
    HR_TRY(hr_events_flush(&summary->events, err));
    hr_pace_charge(&summary->flushing, 0);
    return HR_OK;
}

/* The lineage goes even if the events cannot, since it may say why. */
hr_status hr_summary_flush(hr_summary *summary, hr_error *err) {
    hr_status status = flush_events(summary, err);
    hr_status of_lineage = write_lineage(summary, status == HR_OK ? err : NULL);
    return status == HR_OK ? of_lineage : status;
}

hr_status hr_summary_advance(hr_summary *summary, uint64_t step, hr_error *err) {
    summary->step = HR_MAX(summary->step, step);
    double now = hr_seconds();
    if (hr_pace_is_due(&summary->lineage, now)) return hr_summary_flush(summary, err);
    bool is_due =
        hr_pace_is_due(&summary->flushing, now) || summary->events.pending.size > MOST_PENDING_BYTES;
    return is_due ? flush_events(summary, err) : HR_OK;
}

static hr_status begin_afresh(hr_summary *summary, const hr_summary_start *start, hr_error *err) {
    const char *aside;
    HR_TRY(hr_recording_set_aside(summary->folder, &summary->arena, &aside, err));
    if (aside) hr_notice(start->observer, "the recording of an earlier run is kept in %s", aside);
    summary->run = json_pack("{s:s, s:f, s:i, s:{}, s:{}, s:[]}", "kind", start->kind, "started",
                             hr_unix_time(), "resumes", 0, "hyperparameters", "results", "data");
    return summary->run ? HR_OK : hr_fail_memory(err);
}

static bool can_go_on(const json_t *run, const char *kind) {
    const char *its_kind = json_string_value(json_object_get(run, "kind"));
    return its_kind && strcmp(its_kind, kind) == 0 && json_is_object(json_object_get(run, "results")) &&
           json_is_object(json_object_get(run, "hyperparameters"));
}

static hr_status take_over(hr_summary *summary, const hr_summary_start *start, hr_error *err) {
    summary->run = start->resumes ? hr_recording_read_json(summary->folder, HR_RUN_FILE) : NULL;
    if (!can_go_on(summary->run, start->kind)) {
        json_decref(summary->run);
        summary->run = NULL;
        return begin_afresh(summary, start, err);
    }
    summary->earlier_seconds = json_number_value(json_object_get(summary->run, "seconds"));
    json_object_del(summary->run, "error");
    uint64_t resumes = (uint64_t)json_integer_value(json_object_get(summary->run, "resumes"));
    return hr_report_set(summary->run, "resumes", hr_report_count(resumes + 1), err);
}

static hr_status set_up(hr_summary *summary, const char *folder, const hr_summary_start *start,
                        hr_error *err) {
    summary->folder = hr_arena_text(&summary->arena, folder);
    if (!summary->folder) return hr_fail_memory(err);
    HR_TRY(take_over(summary, start, err));
    HR_TRY(hr_watch_init(&summary->watch, summary->folder, &summary->events, start->step, err));
    json_t *keys = json_pack("{s:s, s:{s:i, s:s}}", "state", "running", "environment", "cores",
                             hr_cpu_count(), "isa", hr_cpu_name(hr_cpu_flags()));
    HR_TRY(hr_summary_update(summary, keys, err));
    const char *path;
    HR_TRY(hr_recording_name_events(summary->folder, &summary->arena, &path, err));
    HR_TRY(hr_events_create(&summary->events, path, start->resumes ? start->step + 1 : 0, err));
    return hr_summary_flush(summary, err);
}

static void free_summary(hr_summary *summary) {
    hr_watch_free(&summary->watch);
    hr_events_free(&summary->events);
    json_decref(summary->run);
    hr_arena_free(&summary->arena);
    free(summary);
}

hr_status hr_summary_begin(const char *folder, const hr_summary_start *start, hr_summary **out,
                           hr_error *err) {
    hr_summary *summary = *out = malloc(sizeof *summary);
    if (!summary) return hr_fail_memory(err);
    *summary = (hr_summary){
        .step = start->step,
        .opened_at = hr_seconds(),
        .flushing = {.share = 1, .least_seconds = SECONDS_BETWEEN_FLUSHES},
        .lineage = {.share = 0.001, .least_seconds = SECONDS_BETWEEN_FLUSHES},
    };
    hr_status status = set_up(summary, folder, start, err);
    if (status == HR_OK) return HR_OK;
    free_summary(summary);
    *out = NULL;
    return status;
}

hr_status hr_summary_end(hr_summary *summary, const char *state, const char *failure, hr_error *err) {
    hr_status status = hr_report_set(summary->run, "state", json_string(state), err);
    if (status == HR_OK && failure) status = hr_report_set(summary->run, "error", hr_json_text(failure), err);
    if (status == HR_OK) status = hr_summary_flush(summary, err);
    free_summary(summary);
    return status;
}

typedef struct {
    int64_t resume_after;
} open_options;

static const hr_param params[] = {
    {HR_PARAM(open_options, resume_after, INT), .fallback = "null", .max = 1e18,
     .doc = "Goes on with the recording in the folder, and discards its steps after this one."},
};

static const hr_descriptor options_descriptor = {"summary", "The options of hr_summary_open().",
                                                 HR_PARAMS(open_options, params)};

static hr_status open_locked(const char *path, const open_options *options, hr_arena *arena, hr_summary **out,
                             hr_error *err) {
    HR_TRY(hr_make_folders(path, err));
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) return hr_fail_errno(err, "%s", path);
    hr_summary_start start = {"custom", options->resume_after > 0, (uint64_t)options->resume_after, NULL};
    const char *folder;
    bool is_taken = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    hr_status status = is_taken
                           ? hr_fail(err, HR_ERR_EXISTS, "%s: another run is writing to this folder", path)
                           : hr_recording_choose_folder(path, arena, &folder, err);
    if (status == HR_OK) status = hr_summary_begin(folder, &start, out, err);
    if (status == HR_OK)
        (*out)->lock = lock;
    else
        close(lock);
    return status;
}

hr_status hr_summary_open(const char *path, const hr_arg *options, hr_summary **out, hr_error *err) {
    *out = NULL;
    if (!path || !path[0]) return hr_fail(err, HR_ERR_INVALID, "no path was given");
    hr_arena arena = {0};
    open_options bound;
    hr_status status = hr_params_bind_args(&options_descriptor, options, &arena, &bound, err);
    if (status == HR_OK) status = open_locked(path, &bound, &arena, out, err);
    hr_arena_free(&arena);
    return status;
}

/* A forked child shares the lock, so closing the descriptor would not be enough. */
hr_status hr_summary_close(hr_summary *summary, const char *failure, hr_error *err) {
    if (!summary) return HR_OK;
    int lock = summary->lock;
    hr_status status = hr_summary_end(summary, failure ? "failed" : "finished", failure, err);
    flock(lock, LOCK_UN);
    close(lock);
    return status;
}
