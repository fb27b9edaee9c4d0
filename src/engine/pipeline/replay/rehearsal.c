#include "engine/pipeline/replay/rehearsal.h"

#include "engine/pipeline/iter.h"
#include "engine/pipeline/probe.h"
#include "engine/pipeline/replay/report.h"

hr_status hr_rehearsal_init(hr_rehearsal *rehearsal, hr_iter *iter, hr_error *err) {
    *rehearsal = (hr_rehearsal){.dropped = json_array()};
    if (!rehearsal->dropped) return hr_fail_memory(err);
    HR_TRY(hr_queue_check_cancelled(iter->queue, err));
    /* The workers rest until the next hr_iter_next(), since a stream source takes one caller at a time. */
    hr_queue_restart(iter->queue, &iter->position, iter->end_epoch);
    HR_TRY(hr_evaluator_init(&rehearsal->evaluator, iter->plan, err));
    HR_TRY(hr_dealer_init(&rehearsal->dealer, iter->plan, err));
    uint64_t end_epoch = HR_MIN(iter->position.epoch, HR_ENDLESS - 1) + 1;
    hr_dealer_restart(&rehearsal->dealer, &iter->position, end_epoch);
    return HR_OK;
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
    if (hr_progress(hr_row_plan_observer(evaluator->plan), "replay", 0, 0, NULL) != HR_OK)
        atomic_store(&rehearsal->stop, true);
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
