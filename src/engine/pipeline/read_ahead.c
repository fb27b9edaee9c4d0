#include "engine/pipeline/read_ahead.h"

#include "transforms/codec/jpeg/jpeg.h"
#include "transforms/vision/orientation.h"

/* Enough requests in flight to keep a solid-state disk busy. */
enum { SAMPLES_AHEAD = 32, SAMPLES_AHEAD_A_THREAD = 4, SAMPLES_AHEAD_IN_BATCH = 8 };

static hr_item rest_of(hr_item item, size_t passed) {
    passed = HR_MIN(passed, item.own.count);
    item.own = (hr_slot_range){item.own.first + passed, item.own.count - passed};
    return item;
}

hr_lookahead hr_look_ahead(const hr_dealer *dealer, const hr_item *item) {
    /* A stream's later batches are not known yet. */
    if (dealer->stream)
        return (hr_lookahead){rest_of(*item, SAMPLES_AHEAD_IN_BATCH),
                              rest_of(*item, (size_t)2 * SAMPLES_AHEAD_IN_BATCH)};
    const hr_row_plan *plan = dealer->plan;
    uint64_t samples = SAMPLES_AHEAD + SAMPLES_AHEAD_A_THREAD * (uint64_t)plan->options.threads;
    uint64_t distance = HR_CEIL_DIV(samples, HR_MAX(plan->largest_item, 1));
    return (hr_lookahead){hr_dealer_foresee(dealer, distance), hr_dealer_foresee(dealer, 2 * distance)};
}

/* A failure is ignored here: the read itself will meet it, in its turn. */
static void hint_picture(hr_evaluator *evaluator, const hr_value *value, hr_source *source,
                         const hr_picture_request *request) {
    hr_encoded picture;
    hr_seek_entry entry;
    if (source->methods->locate(source, request, &picture, NULL) != HR_OK) return;
    if (!hr_seek_entry_open(&entry, picture.seek_entry, picture.bytes.size, &evaluator->work.dsp.jpeg)) {
        hr_file_prefetch(picture.extent.file, picture.extent.offset, picture.extent.size);
        return;
    }
    hr_chain_context context = {evaluator->plan->seed, evaluator->place.at, .work = &evaluator->work};
    hr_jpeg_prefetch(&picture.extent, &entry,
                     hr_chain_reach(&value->chain, &context, entry.picture, entry.orientation));
}

static void hint(hr_evaluator *evaluator, const hr_value *value, bool entry_only) {
    value = hr_value_origin(value, &evaluator->place);
    if (value->kind == &hr_value_cached || value->is_packed) return;
    if (!hr_value_decodes_first(value)) {
        if (value->inputs.count) hint(evaluator, value->inputs.items[0], entry_only);
        return;
    }
    const hr_value *stored = hr_value_origin(value->inputs.items[0], &evaluator->place);
    if (!hr_value_is_locatable(stored)) return;
    hr_source *source = stored->node->source;
    hr_picture_request request = {evaluator->place.at[stored->node->id].index, stored->index,
                                  evaluator->plan->options.seek_index, &evaluator->work.scratch};
    if (entry_only)
        source->methods->expect(source, &request);
    else
        hint_picture(evaluator, value, source, &request);
}

static void hint_sample(hr_evaluator *evaluator, const hr_item *item, size_t sample, bool entry_only) {
    const hr_row_plan *plan = evaluator->plan;
    if (sample >= item->own.count) return;
    hr_evaluator_begin_sample(evaluator, hr_item_sample(plan, item, item->own.first + sample));
    for (size_t i = 0; i < plan->slot_count; i++)
        if (plan->slots[i].value->kind->make) hint(evaluator, plan->slots[i].value, entry_only);
}

void hr_read_ahead(hr_evaluator *evaluator, const hr_lookahead *ahead, size_t sample) {
    if (evaluator->plan->options.seek_index) hint_sample(evaluator, &ahead->entries, sample, true);
    hint_sample(evaluator, &ahead->pictures, sample, false);
}
