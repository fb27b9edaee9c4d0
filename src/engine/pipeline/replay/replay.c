/* The report on one batch. */
#include "headrace/replay.h"

#include "engine/pipeline/replay/rehearsal.h"
#include "engine/pipeline/replay/report.h"
#include "engine/pipeline/replay/slot.h"

static hr_status list_batch_functions(const hr_row_plan *plan, json_t *report, hr_error *err) {
    json_t *names;
    HR_TRY(hr_report_set_list(report, "random_batch_functions", &names, err));
    for (size_t i = 0; i < plan->batch_functions.count; i++) {
        const hr_function *function = plan->batch_functions.items[i]->detail;
        if (function->params->random)
            HR_TRY(hr_json_append(names, hr_json_text(function->params->name), err));
    }
    return HR_OK;
}

static hr_status list_slots(hr_rehearsal *rehearsal, json_t *report, hr_error *err) {
    const hr_observer *observer = hr_row_plan_observer(rehearsal->evaluator.plan);
    hr_slot_range own = rehearsal->item.own;
    json_t *slots, *slot;
    HR_TRY(hr_report_set_list(report, "slots", &slots, err));
    for (size_t i = 0; i < own.count; i++) {
        HR_TRY(hr_report_append_object(slots, &slot, err));
        HR_TRY(hr_report_slot(&rehearsal->evaluator, &rehearsal->item, own.first + i, slot, err));
        HR_TRY(hr_progress(observer, "replay", i + 1, own.count, err));
    }
    return HR_OK;
}

static hr_status replay(hr_rehearsal *rehearsal, json_t *report, char **out, hr_error *err) {
    const hr_row_plan *plan = rehearsal->evaluator.plan;
    HR_TRY(hr_report_set(report, "epoch", hr_report_count(rehearsal->dealer.next.epoch), err));
    HR_TRY(hr_rehearsal_next(rehearsal, err));
    if (!rehearsal->item.rows && !rehearsal->has_failed) return HR_OK;
    HR_TRY(
        hr_report_set(report, plan->batch ? "batch" : "position", hr_report_count(rehearsal->number), err));
    HR_TRY(hr_report_set(report, "rank", json_integer(plan->options.rank), err));
    HR_TRY(hr_report_set(report, "world", json_integer(plan->options.world), err));
    HR_TRY(list_slots(rehearsal, report, err));
    HR_TRY(list_batch_functions(plan, report, err));
    HR_TRY(hr_report_set(report, "dropped", json_incref(rehearsal->dropped), err));
    if (rehearsal->has_failed)
        HR_TRY(hr_report_set(report, "failure", hr_json_text(rehearsal->failure.message), err));
    return hr_report_format(report, out, err);
}

hr_status hr_replay(hr_iter *iter, char **report, hr_error *err) {
    *report = NULL;
    json_t *object = json_object();
    hr_rehearsal rehearsal;
    hr_status status = hr_rehearsal_init(&rehearsal, iter, err);
    if (status == HR_OK) status = replay(&rehearsal, object, report, err);
    hr_rehearsal_free(&rehearsal);
    json_decref(object);
    return status;
}
