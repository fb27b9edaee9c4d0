#include "headrace/records.h"

#include "engine/pipeline/iter.h"
#include "transforms/codec/picture.h"

#include <string.h>

typedef struct {
    hr_bad_row_fn on_bad_row;
    void *context;
    uint64_t rows, bad_rows;
    hr_error first;
} verification;

/* Decoding all of a picture through its seek entry checks all of the entry too. */
static hr_status decode_picture(const hr_finished_value *finished, hr_span bytes, hr_error *err) {
    const hr_row_plan *plan = finished->plan;
    hr_source *source = plan->source;
    hr_picture_request request = {finished->source_row, finished->column, true, &finished->work->scratch};
    bool has_index = plan->options.seek_index && source->methods->locate && finished->value->shape.rank == 0;
    hr_encoded picture = {0};
    if (has_index) HR_TRY(source->methods->locate(source, &request, &picture, err));
    picture.bytes = bytes;
    picture.extent.file = NULL;
    hr_bitmap bitmap;
    HR_TRY(hr_picture_decode(&picture, &(hr_decode_options){0}, finished->work, &bitmap, err));
    if (has_index) source->methods->review(source, &request, &picture);
    return HR_OK;
}

/* Bytes are held to be a picture if their column is one of pictures, or if they begin as one. */
static hr_status decode_pictures(const void *context, const hr_finished_value *finished, hr_span *note,
                                 hr_error *err) {
    (void)context, (void)note;
    if (finished->value->dtype != HR_BYTES) return HR_OK;
    const hr_schema *schema = &finished->plan->schema;
    bool must_decode =
        schema->picture_column && strcmp(schema->picture_column, schema->columns[finished->column].name) == 0;
    const hr_span *files = finished->value->data;
    for (size_t i = 0, count = hr_shape_count(&finished->value->shape); i < count; i++)
        if (must_decode || hr_picture_recognise(files[i])) HR_TRY(decode_picture(finished, files[i], err));
    return HR_OK;
}

static hr_status count_row(void *context, const hr_row *row, hr_error *err) {
    (void)err;
    verification *job = context;
    const char *failure = (const char *)row->failure.data;
    job->rows++;
    if (!failure) return HR_OK;
    if (job->bad_rows++ == 0) hr_error_set(&job->first, "%s", failure);
    if (job->on_bad_row) job->on_bad_row(job->context, failure);
    return HR_OK;
}

static hr_status verify(verification *job, hr_iter *iter, hr_error *err) {
    HR_TRY(hr_iter_visit(iter, "verify", count_row, job, err));
    if (job->bad_rows)
        return hr_fail(err, HR_ERR_CORRUPT, "%" PRIu64 " of %" PRIu64 " rows %s bad; the first is %s",
                       job->bad_rows, job->rows, job->bad_rows == 1 ? "is" : "are", job->first.message);
    hr_source *source = hr_iter_plan(iter)->source;
    return source->methods->check ? source->methods->check(source, err) : HR_OK;
}

hr_status hr_verify(const hr_pipeline *pipeline, const hr_arg *options, hr_bad_row_fn on_bad_row,
                    void *context, uint64_t *rows, hr_error *err) {
    verification job = {.on_bad_row = on_bad_row, .context = context};
    hr_worker_hooks hooks = {.note = decode_pictures, .keep_going = true};
    hr_run_options bound;
    hr_iter *iter = NULL;
    hr_status status = hr_run_options_bind(options, &bound, err);
    bound.fuse = false; /* or only the crops would be read */
    if (status == HR_OK) status = hr_iter_open_with(pipeline, &bound, HR_PLAN_MAPS_ONLY, hooks, &iter, err);
    if (status == HR_OK) status = verify(&job, iter, err);
    if (rows) *rows = job.rows;
    hr_iter_free(iter);
    return status;
}
