/* Starting the downloads that later samples will need, far enough ahead to hide an object store's delay. */
#ifndef HR_ENGINE_PIPELINE_FETCH_AHEAD_H
#define HR_ENGINE_PIPELINE_FETCH_AHEAD_H

#include "engine/pipeline/dealer.h"

/* Where the dealer stood after an item. */
typedef struct {
    uint64_t epoch, taken, end_epoch;
    bool is_first; /* since a restart, so nothing has been asked for yet */
} hr_outlook;

hr_outlook hr_take_outlook(hr_dealer *dealer);

/* These two overwrite the evaluator's place, and fail only where the store has failed for good, or if
 * cancelled. This one is called once for each item, before its first sample is made. */
HR_MUST_USE hr_status hr_fetch_ahead(hr_evaluator *evaluator, const hr_item *item, hr_outlook outlook,
                                     hr_error *err);

/* For what a stream's decision on a ticket depends on. */
HR_MUST_USE hr_status hr_fetch_for_decision(hr_evaluator *evaluator, const hr_node *node,
                                            const hr_ticket *ticket, hr_error *err);

#endif
