#include "engine/pipeline/worker.h"

#include "core/cpu.h"

#include <stdlib.h>
#include <string.h>

hr_status hr_worker_init(hr_worker *worker, const hr_row_plan *plan, hr_worker_hooks hooks, hr_error *err) {
    *worker = (hr_worker){.plan = plan, .hooks = hooks};
    hr_workspace_init(&worker->work, hr_cpu_flags());
    worker->values = calloc(plan->schema.column_count, sizeof *worker->values);
    worker->keys = calloc(plan->stage_count + 1, sizeof *worker->keys);
    return worker->values && worker->keys ? HR_OK : hr_fail_memory(err);
}

void hr_worker_free(hr_worker *worker) {
    hr_workspace_free(&worker->work);
    free(worker->values);
    free(worker->keys);
}

static hr_position position_of(const hr_row *row, size_t sample) {
    return (hr_position){row->item.first.epoch, row->item.first.index + sample};
}

static hr_status write_column(hr_worker *worker, hr_row *row, size_t column, size_t sample, hr_error *err) {
    const hr_row_plan *plan = worker->plan;
    hr_tensor *value = &worker->values[column];
    hr_chain_context context = {(uint64_t)plan->pipeline->seed, worker->keys, &worker->work};
    HR_TRY(hr_chain_apply(&plan->chains[column], &context, value, hr_row_slot(row, column, sample), err));
    if (worker->hooks.note) {
        hr_span note = {0};
        HR_TRY(worker->hooks.note(worker->hooks.context, plan, column, &worker->work, value, &note, err));
        if (note.size) HR_TRY(hr_row_keep(row, &note, err));
        if (!plan->batched) row->notes[column] = note;
    }
    return hr_row_put(row, column, sample, value, err);
}

static hr_status write_sample(hr_worker *worker, hr_row *row, size_t sample, hr_error *err) {
    const hr_row_plan *plan = worker->plan;
    hr_source *source = plan->source;
    hr_arena_reset(&worker->work.scratch);
    hr_row_request request = {hr_row_plan_trace(plan, position_of(row, sample), worker->keys), plan->wanted,
                              &worker->work.scratch};
    HR_TRY(source->methods->read(source, &request, worker->values, err));
    for (size_t column = 0; column < plan->schema.column_count; column++) {
        hr_status status = write_column(worker, row, column, sample, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "column \"%s\"", plan->schema.columns[column].name);
        source->methods->name_row(source, request.row, err);
        return status;
    }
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
        source->methods->name_row(
            source, hr_row_plan_trace(worker->plan, position_of(row, *failed_sample), NULL), err);
    *finished = status == HR_OK;
    return status;
}
