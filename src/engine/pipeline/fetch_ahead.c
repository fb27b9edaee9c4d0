#include "engine/pipeline/fetch_ahead.h"

/* For photos, a third of a second on one core. */
enum { SAMPLES_AHEAD = 768, SAMPLES_AHEAD_A_THREAD = 64 };

hr_outlook hr_take_outlook(hr_dealer *dealer) {
    hr_outlook outlook = {dealer->next.epoch, dealer->next.taken, dealer->end_epoch,
                          !dealer->has_fetched_ahead};
    dealer->has_fetched_ahead = true;
    return outlook;
}

/* `known` marks the values that were visited, and those that a ticket holds. */
static hr_status fetch_value(hr_evaluator *evaluator, const hr_value *value, bool is_near, hr_error *err) {
    if (evaluator->known[value->id] || value->is_packed) return HR_OK;
    evaluator->known[value->id] = true;
    if (value->kind == &hr_value_cached && evaluator->cache_suffices) return HR_OK;
    if (value->kind == &hr_value_chosen)
        return fetch_value(evaluator, hr_value_origin(value, &evaluator->place), is_near, err);
    for (size_t i = 0; i < value->inputs.count; i++)
        HR_TRY(fetch_value(evaluator, value->inputs.items[i], is_near, err));
    if (value->kind != &hr_value_stored || !value->node->source->is_remote) return HR_OK;

    hr_source *source = value->node->source;
    bool is_decoded_in_place = evaluator->plan->options.seek_index && !evaluator->demand[value->id];
    hr_forecast forecast = {evaluator->place.at[value->node->id].index, value->index, is_decoded_in_place,
                            is_near};
    hr_status status = source->methods->fetch_ahead(source, &forecast, err);
    return hr_is_bad_row(status) ? HR_OK : status; /* the read will meet that, in its turn */
}

static hr_status fetch_item(hr_evaluator *evaluator, const hr_item *item, bool is_near, hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    for (size_t sample = 0; sample < item->work.count; sample++) {
        hr_evaluator_begin_sample(evaluator, hr_item_sample(plan, item, item->work.first + sample));
        bool is_own = item->work.first + sample - item->own.first < item->own.count;
        for (size_t i = 0; i < plan->slot_count; i++)
            if (plan->slots[i].value->kind->make && (is_own || plan->slots[i].padding))
                HR_TRY(fetch_value(evaluator, plan->slots[i].value, is_near, err));
    }
    return HR_OK;
}

static hr_status fetch_indexed(hr_evaluator *evaluator, const hr_item *item, hr_outlook outlook,
                               hr_error *err) {
    const hr_row_plan *plan = evaluator->plan;
    const hr_dealer then = {
        .plan = plan, .next = {outlook.epoch, outlook.taken, NULL}, .end_epoch = outlook.end_epoch};
    uint64_t samples = SAMPLES_AHEAD + SAMPLES_AHEAD_A_THREAD * (uint64_t)plan->options.threads;
    uint64_t distance = HR_CEIL_DIV(samples, HR_MAX(plan->largest_item, 1));
    for (int is_near = 0; is_near <= 1; is_near++) {
        uint64_t last = is_near ? distance : 2 * distance;
        for (uint64_t step = outlook.is_first ? 0 : last; step <= last; step++) {
            hr_item later = step ? hr_dealer_foresee(&then, step) : *item;
            HR_TRY(fetch_item(evaluator, &later, is_near, err));
        }
    }
    return HR_OK;
}

hr_status hr_fetch_ahead(hr_evaluator *evaluator, const hr_item *item, hr_outlook outlook, hr_error *err) {
    /* A stream's later batches are not known yet, but the samples of this one can come side by side. */
    bool is_streamed = hr_row_plan_output(evaluator->plan)->stream != NULL;
    hr_status status =
        is_streamed ? fetch_item(evaluator, item, true, err) : fetch_indexed(evaluator, item, outlook, err);
    evaluator->cache_suffices = true;
    return status;
}

hr_status hr_fetch_for_decision(hr_evaluator *evaluator, const hr_node *node, const hr_ticket *ticket,
                                hr_error *err) {
    hr_evaluator_begin(evaluator, node->demand);
    hr_evaluator_redeem(evaluator, ticket);
    return fetch_value(evaluator, node->measure, true, err);
}
