/* A sheet of originals beside their augmented versions, and the report on it. */
#include "engine/pipeline/replay/preview.h"

#include "engine/pipeline/replay/display.h"
#include "engine/pipeline/replay/draws.h"
#include "engine/pipeline/replay/lineage.h"
#include "engine/pipeline/replay/rehearsal.h"
#include "engine/pipeline/replay/report.h"
#include "engine/pipeline/replay/sheet.h"
#include "engine/pipeline/replay/slot.h"
#include "headrace/replay.h"

typedef struct {
    int64_t rows, versions, cell;
    const char *column;
    bool force;
} preview_options;

static const hr_param params[] = {
    {HR_PARAM(preview_options, rows, INT), .fallback = "8", .min = 1, .max = 512,
     .doc = "Samples, a line each."},
    {HR_PARAM(preview_options, versions, INT), .fallback = "4", .min = 1, .max = 64,
     .doc = "Of each sample."},
    {HR_PARAM(preview_options, cell, INT), .fallback = "224", .min = 8, .max = 1024,
     .doc = "The side of a picture's room, in pixels."},
    {HR_PARAM(preview_options, column, TEXT), .fallback = "null",
     .doc = "By default, the first that holds pictures."},
    {HR_PARAM(preview_options, force, BOOL), .fallback = "false", .doc = "Replaces the file."},
};

static const hr_descriptor options_descriptor = {"preview", "The options of hr_preview().",
                                                 HR_PARAMS(preview_options, params)};

typedef struct {
    preview_options options;
    hr_rehearsal rehearsal;
    const hr_value *shown;
    hr_sheet sheet;
    json_t *report;
    bool keeps_to_one_batch;
} preview;

static const hr_row_plan *plan_of(const preview *job) {
    return job->rehearsal.evaluator.plan;
}

static hr_status choose_value(preview *job, hr_error *err) {
    const hr_slot *slot;
    HR_TRY(hr_find_picture_slot(plan_of(job), job->options.column, &slot, err));
    job->shown = slot->value;
    while (job->shown->kind == &hr_value_per_batch) {
        const char *name = ((const hr_function *)job->shown->detail)->params->name;
        job->shown = hr_earlier_picture(job->shown);
        if (!job->shown)
            return hr_fail(err, HR_ERR_INVALID,
                           "a preview shows samples, but \"%s\" makes column \"%s\" from whole batches", name,
                           slot->column.name);
        hr_notice(job->rehearsal.observer, "the preview leaves out \"%s\", which takes whole batches", name);
    }
    return hr_report_set(job->report, "column", hr_json_text(slot->column.name), err);
}

/* Draws are keyed by epoch and rows are read by index, so a later epoch gives the same row other draws. */
static void begin_version(hr_evaluator *evaluator, hr_sample_ref sample, uint64_t version) {
    const hr_row_plan *plan = evaluator->plan;
    hr_evaluator_begin_sample(evaluator, sample);
    for (size_t id = 0; id < plan->node_count; id++) evaluator->place.at[id].epoch += version;
    for (size_t id = 0; id < plan->value_count; id++)
        if (plan->values[id]->is_random) evaluator->known[id] = false;
}

static hr_status report_box(hr_box box, json_t *entry, hr_error *err) {
    return hr_report_set(entry, "box", json_pack("[i, i, i, i]", box.x, box.y, box.width, box.height), err);
}

static hr_status cross_out(preview *job, int cell, const char *cause, json_t *entry, hr_error *err) {
    HR_TRY(hr_report_set(entry, "bad", hr_json_text(cause), err));
    return report_box(hr_sheet_cross_out(&job->sheet, cell), entry, err);
}

/* Cell 0 is the original's. */
static hr_status fill_cell(preview *job, int cell, json_t *entry, hr_error *err) {
    hr_evaluator *evaluator = &job->rehearsal.evaluator;
    hr_bitmap picture;
    hr_error cause;
    hr_status status = cell == 0 ? hr_display_original(evaluator, job->shown, &picture, &cause)
                                 : hr_display_value(evaluator, job->shown, &picture, &cause);
    if (hr_is_bad_row(status)) return cross_out(job, cell, cause.message, entry, err);
    if (status != HR_OK) return hr_fail(err, status, "%s", cause.message);
    hr_box box;
    HR_TRY(hr_sheet_draw(&job->sheet, cell, picture, &evaluator->work, &box, err));
    HR_TRY(hr_report_set(entry, "size", json_pack("[i, i]", picture.size.width, picture.size.height), err));
    return report_box(box, entry, err);
}

static hr_status fill_cells(preview *job, hr_sample_ref sample, json_t *line, hr_error *err) {
    hr_evaluator *evaluator = &job->rehearsal.evaluator;
    json_t *versions, *entry;
    HR_TRY(hr_report_set_object(line, "original", &entry, err));
    begin_version(evaluator, sample, 0);
    HR_TRY(fill_cell(job, 0, entry, err));

    const char *row_failure = json_string_value(json_object_get(line, "bad"));
    HR_TRY(hr_report_set_list(line, "versions", &versions, err));
    for (int version = 0; version < job->options.versions; version++) {
        HR_TRY(hr_report_append_object(versions, &entry, err));
        begin_version(evaluator, sample, (uint64_t)version);
        HR_TRY(hr_report_draws(evaluator, NULL, job->shown, entry, err));
        /* The pipeline gives no picture of a bad row, even if another column is at fault. */
        if (version == 0 && row_failure)
            HR_TRY(cross_out(job, 1, row_failure, entry, err));
        else
            HR_TRY(fill_cell(job, 1 + version, entry, err));
    }
    return HR_OK;
}

static void warn_if_bad(const preview *job, const json_t *line) {
    const json_t *versions = json_object_get(line, "versions");
    const json_t *cause = json_object_get(line, "bad");
    if (!cause) cause = json_object_get(json_object_get(line, "original"), "bad");
    for (size_t i = 0; !cause && i < json_array_size(versions); i++)
        cause = json_object_get(json_array_get(versions, i), "bad");
    if (cause)
        hr_notice(job->rehearsal.observer, "line %d is crossed out: %s", job->sheet.lines - 1,
                  json_string_value(cause));
}

static hr_status add_line(preview *job, size_t slot, json_t *lines, hr_error *err) {
    hr_rehearsal *rehearsal = &job->rehearsal;
    const hr_row_plan *plan = plan_of(job);
    json_t *line;
    HR_TRY(hr_report_append_object(lines, &line, err));
    HR_TRY(hr_report_set(line, plan->batch ? "batch" : "position", hr_report_count(rehearsal->number), err));
    HR_TRY(hr_report_slot(&rehearsal->evaluator, &rehearsal->item, slot, line, err));
    HR_TRY(hr_sheet_add_line(&job->sheet, err));
    HR_TRY(fill_cells(job, hr_item_sample(plan, &rehearsal->item, slot), line, err));
    warn_if_bad(job, line);
    return hr_progress(rehearsal->observer, "preview", (uint64_t)job->sheet.lines,
                       (uint64_t)job->options.rows, err);
}

static hr_status add_lines(preview *job, hr_error *err) {
    const hr_item *item = &job->rehearsal.item;
    json_t *lines;
    HR_TRY(hr_report_set_list(job->report, "lines", &lines, err));
    do {
        HR_TRY(hr_rehearsal_next(&job->rehearsal, err));
        size_t end = HR_MIN(item->own.first + item->own.count, item->rows); /* without the copies */
        for (size_t slot = item->own.first; slot < end && job->sheet.lines < job->options.rows; slot++)
            HR_TRY(add_line(job, slot, lines, err));
    } while (item->rows && !job->keeps_to_one_batch && job->sheet.lines < job->options.rows);
    return HR_OK;
}

/* The bad rows that never got a place. */
static hr_status report_placeless(preview *job, hr_error *err) {
    const hr_rehearsal *rehearsal = &job->rehearsal;
    const hr_observer *observer = job->rehearsal.observer;
    for (size_t i = 0; i < json_array_size(rehearsal->dropped); i++)
        hr_notice(observer, "dropped %s", json_string_value(json_array_get(rehearsal->dropped, i)));
    HR_TRY(hr_report_set(job->report, "dropped", json_incref(rehearsal->dropped), err));
    if (!rehearsal->has_failed) return HR_OK;
    const char *cause = rehearsal->failure.message;
    if (job->sheet.lines == 0) return hr_fail(err, HR_ERR_CORRUPT, "%s", cause);
    hr_notice(observer, "the sheet ends where the run would: %s", cause);
    return hr_report_set(job->report, "failure", hr_json_text(cause), err);
}

static hr_status draw_sheet(preview *job, hr_error *err) {
    job->sheet = (hr_sheet){.cell = (int)job->options.cell, .cells_a_line = 1 + (int)job->options.versions};
    hr_size largest = hr_sheet_size(&job->sheet, (int)job->options.rows);
    if (hr_check_picture_size(largest.width, largest.height, NULL) != HR_OK)
        return hr_fail(err, HR_ERR_INVALID,
                       "a sheet of %d x %d pixels is too large; ask for fewer rows or versions",
                       largest.width, largest.height);
    HR_TRY(hr_report_set(job->report, "epoch", hr_report_count(job->rehearsal.dealer.next.epoch), err));
    HR_TRY(choose_value(job, err));
    HR_TRY(add_lines(job, err));
    HR_TRY(report_placeless(job, err));
    return job->sheet.lines > 0 ? HR_OK : hr_fail(err, HR_ERR_INVALID, "there are no rows to show");
}

hr_status hr_preview(hr_iter *iter, const char *path, const hr_arg *options, char **report, hr_error *err) {
    *report = NULL;
    if (!path || !path[0]) return hr_fail(err, HR_ERR_INVALID, "no path was given");
    preview job = {.report = json_object()};
    hr_arena arena = {0};
    hr_status status = hr_params_bind_args(&options_descriptor, options, &arena, &job.options, err);
    if (status == HR_OK) status = hr_rehearsal_init(&job.rehearsal, iter, err);
    if (status == HR_OK) status = draw_sheet(&job, err);
    if (status == HR_OK) status = hr_sheet_save(&job.sheet, path, job.options.force, err);
    if (status == HR_OK) status = hr_report_format(job.report, report, err);
    hr_sheet_free(&job.sheet);
    hr_rehearsal_free(&job.rehearsal);
    json_decref(job.report);
    hr_arena_free(&arena);
    return status;
}

static int cell_for(const hr_shape *shape, int largest) {
    enum { SMALLEST_CELL = 32 };
    if (!hr_shape_is_known(shape) || shape->rank < 2) return largest;
    int64_t side = SMALLEST_CELL;
    for (int axis = 0; axis < shape->rank; axis++) side = HR_MAX(side, shape->dims[axis]);
    return (int)HR_MIN(side, largest);
}

static hr_status draw_glimpse(preview *job, hr_glimpse *out, hr_error *err) {
    HR_TRY(hr_report_set(job->report, "epoch", hr_report_count(job->rehearsal.dealer.next.epoch), err));
    HR_TRY(choose_value(job, err));
    job->sheet =
        (hr_sheet){.cell = cell_for(&job->shown->column.shape, (int)job->options.cell), .cells_a_line = 2};
    job->keeps_to_one_batch = true;
    HR_TRY(add_lines(job, err));
    if (job->sheet.lines == 0) return HR_OK;
    out->number = job->rehearsal.number;
    out->size = hr_sheet_size(&job->sheet, job->sheet.lines);
    return hr_sheet_encode(&job->sheet, &out->png, err);
}

hr_status hr_glimpse_take(const hr_iter *iter, int rows, int largest_cell, hr_glimpse *out, hr_error *err) {
    *out = (hr_glimpse){.report = json_object()};
    preview job = {.options = {.rows = rows, .versions = 1, .cell = largest_cell}, .report = out->report};
    hr_status status = hr_rehearsal_init_beside(&job.rehearsal, iter, err);
    if (status == HR_OK) status = draw_glimpse(&job, out, err);
    hr_sheet_free(&job.sheet);
    hr_rehearsal_free(&job.rehearsal);
    return status;
}

void hr_glimpse_free(hr_glimpse *glimpse) {
    hr_buffer_free(&glimpse->png);
    json_decref(glimpse->report);
}
