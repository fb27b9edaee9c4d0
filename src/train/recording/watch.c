#include "train/recording/watch.h"

#include "core/path.h"
#include "engine/pipeline/iter.h"
#include "engine/pipeline/replay/preview.h"
#include "engine/pipeline/replay/report.h"
#include "headrace/explain.h"
#include "train/recording/files.h"

#include <stdio.h>

enum { LONGEST_HISTORY = 128, SHEETS_A_RUN = 8, GROWTH_OF_STEPS = 3, SHOWN_ROWS = 6, LARGEST_CELL = 128 };

static json_t *entries_up_to(const char *folder, const char *name, const char *key, uint64_t step) {
    json_t *file = step ? hr_recording_read_json(folder, name) : NULL, *kept = json_array();
    const json_t *entries = json_object_get(file, key);
    for (size_t i = 0; kept && i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if ((uint64_t)json_integer_value(json_object_get(entry, "step")) > step) continue;
        if (json_array_append(kept, entry) == 0) continue;
        json_decref(kept);
        kept = NULL;
    }
    json_decref(file);
    return kept;
}

hr_status hr_watch_init(hr_watch *watch, const char *folder, hr_events *events, uint64_t step,
                        hr_error *err) {
    *watch = (hr_watch){
        .folder = folder,
        .events = events,
        .statistics = {.share = 0.001, .least_seconds = 1},
        .history = entries_up_to(folder, HR_PIPELINE_FILE, "history", step),
        .pictures = {.share = 0.002},
        .batches = entries_up_to(folder, HR_SAMPLES_FILE, "batches", step),
    };
    return watch->history && watch->batches ? HR_OK : hr_fail_memory(err);
}

void hr_watch_free(hr_watch *watch) {
    json_decref(watch->history);
    json_decref(watch->batches);
}

static hr_status write_absence(const hr_watch *watch, const char *name, const char *reason, hr_error *err) {
    return hr_recording_write_json(watch->folder, name, json_pack("{s:o}", "absent", hr_json_text(reason)),
                                   err);
}

/* Each halving also halves the rate of new entries, so that they stay evenly spread. */
static void thin_history(hr_watch *watch) {
    for (size_t i = 1; i < json_array_size(watch->history); i++) json_array_remove(watch->history, i);
    watch->statistics.least_seconds *= 2;
}

static hr_status extend_history(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err) {
    hr_readings now = hr_queue_read(iter->queue);
    if (now.outputs < watch->last_readings.outputs)
        watch->last_readings = (hr_readings){0}; /* a new iterator */
    hr_readings period = hr_readings_since(&watch->last_readings, &now);
    if (period.outputs <= 0 || period.seconds <= 0) return HR_OK;
    watch->last_readings = now;
    if (json_array_size(watch->history) >= LONGEST_HISTORY) thin_history(watch);
    hr_queue_settings settings = hr_queue_get_settings(iter->queue);
    json_t *entry = json_pack("{s:I, s:f, s:f, s:f, s:f, s:I, s:I}", "step", (json_int_t)step, "time",
                              hr_unix_time(), "samples_per_second", period.samples / period.seconds,
                              "waiting_share", HR_CLAMP(period.starved / period.seconds, 0, 1), "mean_ready",
                              period.ready / period.outputs, "depth", (json_int_t)settings.depth, "threads",
                              (json_int_t)settings.threads);
    return hr_json_append(watch->history, entry, err);
}

hr_status hr_watch_write_statistics(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err) {
    double start = hr_seconds();
    char *text;
    hr_error cause;
    hr_status status = hr_iter_statistics(iter, &text, &cause);
    if (status == HR_ERR_INVALID) {
        watch->statistics.due_at = INFINITY;
        return write_absence(watch, HR_PIPELINE_FILE, cause.message, err);
    }
    if (status != HR_OK) return hr_fail(err, status, "%s", cause.message);
    status = extend_history(watch, iter, step, err);
    if (status == HR_OK) {
        json_t *file = json_pack("{s:I, s:o, s:O}", "step", (json_int_t)step, "statistics",
                                 json_loads(text, JSON_ALLOW_NUL, NULL), "history", watch->history);
        status = hr_recording_write_json(watch->folder, HR_PIPELINE_FILE, file, err);
    }
    hr_free(text);
    hr_pace_charge(&watch->statistics, hr_seconds() - start);
    return status;
}

static hr_status make_sheets_folder(const hr_watch *watch, hr_error *err) {
    hr_arena arena = {0};
    const char *path = hr_path_join(&arena, watch->folder, HR_SHEETS_FOLDER);
    hr_status status = path ? hr_make_folders(path, err) : hr_fail_memory(err);
    hr_arena_free(&arena);
    return status;
}

static hr_status add_sheet(hr_watch *watch, const hr_glimpse *glimpse, uint64_t step, hr_error *err) {
    char name[sizeof HR_SHEETS_FOLDER + 32];
    snprintf(name, sizeof name, HR_SHEETS_FOLDER "/%" PRIu64 ".png", step);
    hr_span png = {glimpse->png.data, glimpse->png.size};
    HR_TRY(make_sheets_folder(watch, err));
    HR_TRY(hr_recording_write(watch->folder, name, png.data, png.size, err));
    hr_events_image(watch->events, "samples", step, png, glimpse->size, 3);

    const json_t *report = glimpse->report;
    json_t *entry = json_pack("{s:I, s:O, s:o, s:s, s:[i, i], s:O}", "step", (json_int_t)step, "epoch",
                              json_object_get(report, "epoch"), "batch", hr_report_count(glimpse->number),
                              "sheet", name, "size", glimpse->size.width, glimpse->size.height, "lines",
                              json_object_get(report, "lines"));
    HR_TRY(hr_json_append(watch->batches, entry, err));
    json_t *file =
        json_pack("{s:O, s:O}", "column", json_object_get(report, "column"), "batches", watch->batches);
    return hr_recording_write_json(watch->folder, HR_SAMPLES_FILE, file, err);
}

static hr_status take_pictures(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err) {
    double start = hr_seconds();
    hr_glimpse glimpse;
    hr_error cause;
    hr_status status = hr_glimpse_take(iter, SHOWN_ROWS, LARGEST_CELL, &glimpse, &cause);
    if (status == HR_ERR_INVALID) {
        watch->next_pictured_step = UINT64_MAX;
        status = write_absence(watch, HR_SAMPLES_FILE, cause.message, err);
    } else if (status != HR_OK) {
        status = hr_fail(err, status, "%s", cause.message);
    } else if (glimpse.png.size > 0) {
        uint64_t gap =
            watch->planned_steps ? watch->planned_steps / SHEETS_A_RUN : step * (GROWTH_OF_STEPS - 1);
        watch->next_pictured_step = step + HR_MAX(gap, 1);
        status = add_sheet(watch, &glimpse, step, err);
    }
    hr_glimpse_free(&glimpse);
    hr_pace_charge(&watch->pictures, hr_seconds() - start);
    return status;
}

hr_status hr_watch_look(hr_watch *watch, hr_iter *iter, uint64_t step, hr_error *err) {
    double now = hr_seconds();
    if (!watch->has_looked) {
        watch->has_looked = true;
        watch->epoch = hr_iter_epoch(iter);
        hr_pace_charge(&watch->statistics, 0); /* there is nothing to say yet */
    }
    if (hr_pace_is_due(&watch->statistics, now))
        HR_TRY(hr_watch_write_statistics(watch, iter, step ? step - 1 : 0, err));
    bool wants_pictures = step >= watch->next_pictured_step && hr_pace_is_due(&watch->pictures, now);
    return wants_pictures ? take_pictures(watch, iter, step, err) : HR_OK;
}

bool hr_watch_meets_end_of_epoch(hr_watch *watch, const hr_iter *iter) {
    uint64_t epoch = iter->position.epoch + (iter->position.taken >= iter->outputs);
    bool has_changed = epoch != watch->epoch;
    watch->epoch = epoch;
    return has_changed;
}
