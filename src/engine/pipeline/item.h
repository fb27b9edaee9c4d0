/* One output of a plan before it is made: which samples it has, and which of them are this rank's. */
#ifndef HR_ENGINE_PIPELINE_ITEM_H
#define HR_ENGINE_PIPELINE_ITEM_H

#include "engine/pipeline/evaluator.h"

typedef struct {
    size_t first, count;
} hr_slot_range;

/* Slots are numbered over the whole batch. Without a batch stage there is one. */
typedef struct {
    hr_position first;  /* of slot 0 in the plan's sample node; after a stream, only a key for draws */
    hr_ticket *ticket;  /* after a stream: the batch's, or the sample's */
    size_t rows;        /* the slots past these are filled with copies */
    hr_slot_range own;  /* this rank's */
    hr_slot_range work; /* the same; or all, where the other ranks' rows decide the padding */
} hr_item;

/* A sample of the plan's sample node. */
typedef struct {
    hr_position position;
    const hr_ticket *ticket; /* instead, if that node is a stream */
} hr_sample_ref;

hr_item hr_item_at(const hr_row_plan *plan, hr_position output);

/* The result borrows the ticket, if it needs it. */
hr_item hr_item_of_ticket(const hr_row_plan *plan, hr_ticket *ticket);

static inline hr_sample_ref hr_item_sample(const hr_row_plan *plan, const hr_item *item, size_t slot) {
    if (slot >= item->rows) slot %= item->rows;
    if (!item->ticket) return (hr_sample_ref){{item->first.epoch, item->first.index + slot}, NULL};
    const hr_ticket *ticket = plan->batch ? item->ticket->members[slot].ticket : item->ticket;
    return (hr_sample_ref){ticket->position, ticket};
}

enum { HR_MOST_REPLACEMENTS = 32 }; /* that are tried for one bad row */

/* Draws what stands in for a slot's bad row: any row of the epoch, or after a stream any of the batch.
 * `rng` starts as {0}. Returns false if there is no other. */
bool hr_item_replacement(const hr_row_plan *plan, const hr_item *item, size_t slot, hr_rng *rng,
                         hr_sample_ref *out);

/* What a padded slot's samples are brought to; -1 where the batch's longest decides. */
hr_shape hr_item_padded_shape(const hr_row_plan *plan, const hr_item *item, const hr_padding *padding);

/* Refuses a sample that is longer than that, unless it may be cut. */
HR_MUST_USE hr_status hr_item_check_fits(const hr_row_plan *plan, const hr_item *item,
                                         const hr_padding *padding, const hr_tensor *value, hr_error *err);

/* Makes this the evaluator's sample, for the plan's outputs. */
static inline void hr_evaluator_begin_sample(hr_evaluator *evaluator, hr_sample_ref sample) {
    hr_evaluator_begin(evaluator, evaluator->plan->demand);
    if (sample.ticket)
        hr_evaluator_redeem(evaluator, sample.ticket);
    else
        hr_evaluator_trace(evaluator, evaluator->plan->sample_node, sample.position);
}

#endif
