#include "engine/pipeline/worker.h"

#include "engine/pipeline/device/device_row.h"
#include "engine/pipeline/finish.h"

/* Where a sample goes. One of another rank is evaluated only for its shape. */
typedef struct {
    hr_row *row;
    size_t sample;
    bool is_own;
} target;

static hr_status note_and_put(hr_worker *worker, const target *to, size_t index, hr_tensor value,
                              hr_error *err) {
    const hr_row_plan *plan = worker->evaluator.plan;
    hr_span note = {0};
    hr_finished_value finished = {&worker->evaluator, &plan->slots[index], &value};
    hr_status status = worker->hooks.note(worker->hooks.context, &finished, &note, err);
    HR_TRY(hr_blame(&worker->evaluator, finished.slot->value, status, err));
    if (note.size) HR_TRY(hr_row_keep(to->row, &note, err));
    if (!plan->batch) to->row->notes[index] = note;
    return hr_row_put(to->row, index, to->sample, &value, err);
}

static hr_status write_slot(hr_worker *worker, const target *to, size_t index, hr_error *err) {
    hr_evaluator *evaluator = &worker->evaluator;
    const hr_slot *slot = &evaluator->plan->slots[index];
    HR_TRY(hr_evaluate(evaluator, slot->value, to->is_own ? hr_row_place(to->row, index, to->sample) : NULL,
                       err));
    const hr_tensor *value = &evaluator->values[slot->value->id];
    if (slot->padding)
        HR_TRY(hr_blame(evaluator, slot->value,
                        hr_item_check_fits(evaluator->plan, &to->row->item, slot->padding, value, err), err));
    if (!to->is_own) return HR_OK;
    if (HR_UNLIKELY(slot->recipe))
        return hr_device_row_put(to->row->device, slot->recipe, to->sample, value, err);
    return worker->hooks.note ? note_and_put(worker, to, index, *value, err)
                              : hr_row_put(to->row, index, to->sample, value, err);
}

static hr_status write_sample(hr_worker *worker, const target *to, const hr_sample_ref *sample,
                              hr_error *err) {
    hr_evaluator *evaluator = &worker->evaluator;
    const hr_row_plan *plan = evaluator->plan;
    if (atomic_load_explicit(worker->stop, memory_order_relaxed))
        return hr_fail(err, HR_ERR_CANCELLED, "cancelled");
    hr_evaluator_begin_sample(evaluator, *sample);
    if (to->is_own) hr_meter_enter(&evaluator->meter, HR_ACTIVITY_BATCHING);
    if (HR_UNLIKELY(to->row->device) && to->is_own) {
        evaluator->device_row = to->row->device;
        evaluator->device_sample = to->sample;
    }
    /* Where a bad row is left out, its shape must be too, and any of its columns may be the bad one. */
    bool needs_all = to->is_own || plan->policy.on_error != HR_ON_ERROR_FAIL;
    for (size_t i = 0; i < plan->slot_count; i++)
        if (plan->slots[i].value->kind->make && (needs_all || plan->slots[i].padding))
            HR_TRY(write_slot(worker, to, i, err));
    for (size_t i = 0; plan->pads_to_longest && i < plan->slot_count; i++)
        if (plan->slots[i].padding)
            hr_row_stretch(to->row, i, &evaluator->values[plan->slots[i].value->id].shape);
    return HR_OK;
}

static hr_status replace(hr_worker *worker, const target *to, size_t slot, bool *replaced, hr_error *err) {
    hr_rng rng = {0};
    hr_sample_ref other;
    for (int attempt = 0; attempt < HR_MOST_REPLACEMENTS && !*replaced; attempt++) {
        if (!hr_item_replacement(worker->evaluator.plan, &to->row->item, slot, &rng, &other)) break;
        hr_status status = write_sample(worker, to, &other, err);
        if (status != HR_OK && !hr_is_bad_row(status)) return status;
        *replaced = status == HR_OK;
    }
    return HR_OK;
}

/* `err` holds the row's message. */
static hr_status go_on_without(hr_worker *worker, const target *to, size_t slot, hr_status failure,
                               hr_error *err) {
    hr_bad_row *bad;
    HR_TRY(hr_bad_row_create(failure, err->message, &bad, err));
    bad->sample = to->sample;
    hr_status status = HR_OK;
    if (worker->evaluator.plan->policy.on_error == HR_ON_ERROR_REPLACE)
        status = replace(worker, to, slot, &bad->replaced, err);
    if (to->is_own && !bad->replaced) hr_row_leave_gap(to->row, to->sample);
    if (to->is_own && slot < to->row->item.rows)
        hr_row_add_bad(to->row, bad);
    else
        hr_bad_rows_free(bad); /* it is reported where it is no copy, by its own rank */
    return status;
}

static hr_status fill_slot(hr_worker *worker, hr_row *row, size_t slot, hr_error *err) {
    hr_evaluator *evaluator = &worker->evaluator;
    const hr_item *item = &row->item;
    size_t sample = slot - item->own.first;
    target to = {row, sample, slot >= item->own.first && sample < item->own.count};
    if (!to.is_own && slot >= item->rows) return HR_OK;
    hr_meter_begin(&evaluator->meter, to.is_own ? HR_UNIT_ROW : HR_UNIT_FOREIGN_ROW, NULL);
    hr_sample_ref reference = hr_item_sample(evaluator->plan, item, slot);
    hr_status status = write_sample(worker, &to, &reference, err);
    if (evaluator->met_cold_file && to.is_own) {
        hr_meter_enter(&evaluator->meter, HR_ACTIVITY_READ_AHEAD);
        hr_read_ahead(evaluator, &row->ahead, sample);
    }
    if (!hr_is_bad_row(status) || evaluator->plan->policy.on_error == HR_ON_ERROR_FAIL) return status;
    return go_on_without(worker, &to, slot, status, err);
}

hr_status hr_worker_fill(hr_worker *worker, hr_row *row, size_t first, size_t count, bool *finished,
                         size_t *failed, hr_error *err) {
    *finished = false;
    if (first == 0 && worker->evaluator.plan->reads_remote) {
        *failed = 0;
        HR_TRY(hr_fetch_ahead(&worker->evaluator, &row->item, row->outlook, err));
    }
    for (size_t i = first; i < first + count; i++) {
        *failed = i;
        HR_TRY(fill_slot(worker, row, row->item.work.first + i, err));
    }
    worker->evaluator.work.dsp.pixel.fence();
    if (atomic_fetch_sub(&row->pending, count) > count) return HR_OK;

    hr_meter_begin(&worker->evaluator.meter, HR_UNIT_OUTPUT, NULL);
    HR_TRY(hr_row_finish(row, &worker->evaluator, failed, err));
    HR_TRY(hr_row_call_functions(row, &worker->evaluator, err));
    if (row->device) HR_TRY(hr_device_row_submit(row, worker->evaluator.plan, err));
    hr_ticket_release(row->item.ticket);
    row->item.ticket = NULL;
    *finished = true;
    return HR_OK;
}
