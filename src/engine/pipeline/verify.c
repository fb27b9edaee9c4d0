#include "headrace/records.h"

#include "engine/pipeline/iter.h"
#include "transforms/codec/picture.h"

typedef struct {
    hr_bad_row_fn on_bad_row;
    void *context;
    uint64_t rows, bad_rows;
    hr_error first;
} verification;

/* Decoding all of a picture through its seek entry checks all of the entry too. */
static hr_status decode_picture(const hr_finished_value *finished, hr_span bytes, hr_error *err) {
    hr_evaluator *evaluator = finished->evaluator;
    const hr_value *stored = hr_value_origin(finished->slot->value, &evaluator->place);
    hr_source *indexed = NULL;
    hr_picture_request request = {
        .column = stored->index, .with_entry = true, .arena = &evaluator->work.scratch};
    hr_encoded picture = {0};
    if (evaluator->plan->options.seek_index && hr_value_is_locatable(stored)) {
        indexed = stored->node->source;
        request.row = evaluator->place.at[stored->node->id].index;
        HR_TRY(indexed->methods->locate(indexed, &request, &picture, err));
    }
    picture.bytes = bytes;
    picture.extent.file = NULL;
    hr_bitmap bitmap;
    HR_TRY(hr_picture_decode(&picture, &(hr_decode_options){0}, &evaluator->work, &bitmap, err));
    if (indexed) indexed->methods->review(indexed, &request, &picture);
    return HR_OK;
}

/* Bytes are held to be a picture if their column is one of pictures, or if they begin as one. */
static hr_status decode_pictures(void *context, const hr_finished_value *finished, hr_span *note,
                                 hr_error *err) {
    (void)context, (void)note;
    if (finished->value->dtype != HR_BYTES) return HR_OK;
    bool must_decode = hr_value_origin(finished->slot->value, &finished->evaluator->place)->is_picture;
    const hr_span *files = finished->value->data;
    for (size_t i = 0, count = hr_shape_count(&finished->value->shape); i < count; i++)
        if (must_decode || hr_picture_recognise(files[i])) HR_TRY(decode_picture(finished, files[i], err));
    return HR_OK;
}

static hr_status count_row(void *context, const hr_row *row, hr_error *err) {
    (void)row, (void)err;
    ((verification *)context)->rows++;
    return HR_OK;
}

static void count_bad_row(void *context, const char *message) {
    verification *job = context;
    job->rows++;
    if (job->bad_rows++ == 0) hr_error_set(&job->first, "%s", message);
    if (job->on_bad_row) job->on_bad_row(job->context, message);
}

static hr_status verify(verification *job, hr_iter *iter, hr_error *err) {
    HR_TRY(hr_iter_visit(iter, "verify", count_row, job, err));
    if (job->bad_rows)
        return hr_fail(err, HR_ERR_CORRUPT, "%" PRIu64 " of %" PRIu64 " rows %s bad; the first is %s",
                       job->bad_rows, job->rows, job->bad_rows == 1 ? "is" : "are", job->first.message);
    for (size_t i = 0; i < iter->plan->node_count; i++) {
        hr_source *source = iter->plan->nodes[i]->source;
        if (source && source->methods->check) HR_TRY(source->methods->check(source, err));
    }
    return HR_OK;
}

hr_status hr_verify(const hr_pipeline *pipeline, const hr_arg *options, hr_bad_row_fn on_bad_row,
                    void *context, uint64_t *rows, hr_error *err) {
    verification job = {.on_bad_row = on_bad_row, .context = context};
    hr_hooks hooks = {decode_pictures, count_bad_row, &job};
    hr_arena arena = {0};
    hr_run_options bound;
    hr_iter *iter = NULL;
    hr_status status = hr_run_options_bind(options, &arena, &bound, err);
    bound.fuse = false; /* or only the crops would be read */
    if (status == HR_OK) status = hr_iter_open_with(pipeline, &bound, HR_PLAN_EACH_ROW, hooks, &iter, err);
    if (status == HR_OK) status = verify(&job, iter, err);
    if (rows) *rows = job.rows;
    hr_iter_free(iter);
    hr_arena_free(&arena);
    return status;
}
