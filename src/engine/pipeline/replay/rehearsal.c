#include "engine/pipeline/replay/rehearsal.h"

#include "engine/pipeline/iter.h"
#include "engine/pipeline/probe.h"
#include "engine/pipeline/replay/report.h"

static hr_status begin(hr_rehearsal *rehearsal, const hr_iter *iter, hr_error *err) {
    rehearsal->dropped = json_array();
    if (!rehearsal->dropped) return hr_fail_memory(err);
    HR_TRY(hr_evaluator_init(&rehearsal->evaluator, iter->plan, err));
    HR_TRY(hr_dealer_init(&rehearsal->dealer, iter->plan, err));
    uint64_t end_epoch = HR_MIN(iter->position.epoch, HR_ENDLESS - 1) + 1;
    hr_dealer_restart(&rehearsal->dealer, &iter->position, end_epoch);
    return HR_OK;
}

hr_status hr_rehearsal_init(hr_rehearsal *rehearsal, hr_iter *iter, hr_error *err) {
    *rehearsal = (hr_rehearsal){.observer = hr_row_plan_observer(iter->plan)};
    HR_TRY(hr_queue_check_cancelled(iter->queue, err));
    /* The workers rest until the next hr_iter_next(), since a stream source takes one caller at a time. */
    hr_queue_restart(iter->queue, &iter->position, iter->end_epoch);
    return begin(rehearsal, iter, err);
}

static hr_status check_repeatable(const hr_row_plan *plan, hr_error *err) {
    for (size_t id = 0; id < plan->node_count; id++) {
        const hr_source *source = plan->nodes[id]->source;
        if (source && (source->is_callback || source->rows == HR_UNKNOWN))
            return hr_fail(err, HR_ERR_INVALID, "the source \"%s\" is not asked for a row twice",
                           plan->nodes[id]->name);
    }
    for (size_t id = 0; id < plan->value_count; id++) {
        const hr_value *value = plan->values[id];
        if (value->kind != &hr_value_called && value->kind != &hr_value_approved) continue;
        const hr_function *function = value->detail;
        if (!function->is_built_in)
            return hr_fail(err, HR_ERR_INVALID,
                           "your function \"%s\" is not called twice for a row, since it may have effects",
                           function->params->name);
    }
    return HR_OK;
}

hr_status hr_rehearsal_init_beside(hr_rehearsal *rehearsal, const hr_iter *iter, hr_error *err) {
    *rehearsal = (hr_rehearsal){0};
    HR_TRY(check_repeatable(iter->plan, err));
    return begin(rehearsal, iter, err);
}

void hr_rehearsal_free(hr_rehearsal *rehearsal) {
    hr_ticket_release(rehearsal->item.ticket);
    hr_dealer_free(&rehearsal->dealer);
    hr_evaluator_free(&rehearsal->evaluator);
    json_decref(rehearsal->dropped);
}

/* A stream may take long to reach its position, so the observer gets chances to cancel. */
static void probe_alone(void *context, hr_probe_job *job, hr_evaluator *evaluator) {
    hr_rehearsal *rehearsal = context;
    hr_probe_work(job, evaluator);
    if (hr_progress(rehearsal->observer, "replay", 0, 0, NULL) != HR_OK) atomic_store(&rehearsal->stop, true);
}

static hr_status take_step(hr_rehearsal *rehearsal, hr_error *err) {
    hr_crew crew = {.evaluator = &rehearsal->evaluator,
                    .stop = &rehearsal->stop,
                    .share = probe_alone,
                    .pool = rehearsal};
    hr_item item;
    hr_receipt receipt;
    hr_status status = hr_dealer_next(&rehearsal->dealer, &crew, &item, &receipt, &rehearsal->failure);
    rehearsal->has_failed = hr_is_bad_row(status);
    if (rehearsal->has_failed) return HR_OK;
    if (status != HR_OK) return hr_fail(err, status, "%s", rehearsal->failure.message);
    rehearsal->item = item;
    for (const hr_bad_row *bad = receipt.dropped; bad && status == HR_OK; bad = bad->next)
        status = hr_json_append(rehearsal->dropped, hr_json_text(bad->message), err);
    hr_receipt_free(&receipt);
    return status;
}

hr_status hr_rehearsal_next(hr_rehearsal *rehearsal, hr_error *err) {
    const hr_row_plan *plan = rehearsal->evaluator.plan;
    hr_ticket_release(rehearsal->item.ticket);
    rehearsal->item = (hr_item){0};
    rehearsal->number = rehearsal->dealer.next.taken + (plan->batch ? 0 : (uint64_t)plan->options.rank);
    while (!rehearsal->item.rows && !rehearsal->has_failed && hr_dealer_has_more(&rehearsal->dealer))
        HR_TRY(take_step(rehearsal, err));
    return HR_OK;
}
