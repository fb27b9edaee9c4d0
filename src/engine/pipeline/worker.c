#include "engine/pipeline/worker.h"

#include "core/cpu.h"

#include <stdlib.h>
#include <string.h>

hr_status hr_worker_init(hr_worker *worker, const hr_row_plan *plan, hr_worker_hooks hooks, hr_error *err) {
    *worker = (hr_worker){.plan = plan, .hooks = hooks};
    hr_workspace_init(&worker->work, hr_cpu_flags());
    worker->values = calloc(plan->schema.column_count, sizeof *worker->values);
    worker->keys = calloc(plan->stage_count + 1, sizeof *worker->keys);
    worker->keys_ahead = calloc(plan->stage_count + 1, sizeof *worker->keys_ahead);
    return worker->values && worker->keys && worker->keys_ahead ? HR_OK : hr_fail_memory(err);
}

void hr_worker_free(hr_worker *worker) {
    hr_workspace_free(&worker->work);
    free(worker->values);
    free(worker->keys);
    free(worker->keys_ahead);
}

/* Where a value comes from and where it goes. */
typedef struct {
    uint64_t source_row;
    size_t column;
    hr_row *row;
    size_t sample;
} cell;

static hr_status transform_and_store(hr_worker *worker, cell at, hr_encoded *located, hr_error *err) {
    const hr_row_plan *plan = worker->plan;
    hr_tensor *value = &worker->values[at.column];
    hr_chain_context context = {plan->seed, worker->keys, &worker->work, located};
    HR_TRY(hr_chain_apply(&plan->chains[at.column], &context, value,
                          hr_row_slot(at.row, at.column, at.sample), err));
    if (worker->hooks.note) {
        hr_span note = {0};
        hr_finished_value finished = {plan, at.source_row, at.column, value, &worker->work};
        HR_TRY(worker->hooks.note(worker->hooks.context, &finished, &note, err));
        if (note.size) HR_TRY(hr_row_keep(at.row, &note, err));
        if (!plan->batched) at.row->notes[at.column] = note;
    }
    return hr_row_put(at.row, at.column, at.sample, value, err);
}

static hr_status write_value(hr_worker *worker, cell at, hr_encoded *located, hr_error *err) {
    hr_status status = transform_and_store(worker, at, located, err);
    if (status == HR_OK) return HR_OK;
    hr_source *source = worker->plan->source;
    hr_error_prefix(err, "column \"%s\"", source->schema.columns[at.column].name);
    source->methods->name_row(source, at.source_row, err);
    return status;
}

static hr_status write_located_picture(hr_worker *worker, cell at, hr_error *err) {
    const hr_row_plan *plan = worker->plan;
    hr_source *source = plan->source;
    hr_picture_request request = {at.source_row, at.column, plan->options.seek_index, &worker->work.scratch};
    hr_encoded picture;
    HR_TRY(source->methods->locate(source, &request, &picture, err));
    if (hr_file_is_cold(picture.extent.file))
        hr_read_ahead(plan, &at.row->ahead, at.sample, at.column, worker->keys_ahead, &worker->work);
    HR_TRY(write_value(worker, at, &picture, err));
    source->methods->review(source, &request, &picture);
    return HR_OK;
}

static hr_status write_sample(hr_worker *worker, hr_row *row, size_t sample, hr_error *err) {
    const hr_row_plan *plan = worker->plan;
    hr_arena_reset(&worker->work.scratch);
    cell at = {hr_row_plan_trace(plan, row->item, sample, worker->keys), 0, row, sample};
    hr_row_request request = {at.source_row, plan->wanted, &worker->work.scratch};
    HR_TRY(plan->source->methods->read(plan->source, &request, worker->values, err));
    for (; at.column < plan->schema.column_count; at.column++)
        HR_TRY(plan->wanted[at.column] ? write_value(worker, at, NULL, err)
                                       : write_located_picture(worker, at, err));
    return HR_OK;
}

static hr_status record_failure(hr_row *row, hr_error *err) {
    row->failure = (hr_span){(const uint8_t *)err->message, strlen(err->message) + 1};
    return hr_row_keep(row, &row->failure, err);
}

hr_status hr_worker_fill(hr_worker *worker, hr_row *row, size_t first, size_t count, const atomic_bool *stop,
                         bool *finished, size_t *failed_sample, hr_error *err) {
    *finished = false;
    for (size_t sample = first; sample < first + count; sample++) {
        *failed_sample = sample;
        if (atomic_load_explicit(stop, memory_order_relaxed))
            return hr_fail(err, HR_ERR_CANCELLED, "cancelled");
        hr_status status = write_sample(worker, row, sample, err);
        if (status != HR_OK && status != HR_ERR_MEMORY && worker->hooks.keep_going)
            status = record_failure(row, err);
        if (status != HR_OK) return status;
    }
    worker->work.dsp.pixel.fence();
    if (atomic_fetch_sub(&row->pending, count) > count) return HR_OK;

    hr_status status = hr_row_finish(row, failed_sample, err);
    hr_source *source = worker->plan->source;
    if (status != HR_OK && row->item.samples > 0)
        source->methods->name_row(source, hr_row_plan_trace(worker->plan, row->item, *failed_sample, NULL),
                                  err);
    *finished = status == HR_OK;
    return status;
}
