/* Going through an iterator's next outputs on the calling thread, without moving the iterator. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_REHEARSAL_H
#define HR_ENGINE_PIPELINE_REPLAY_REHEARSAL_H

#include "engine/pipeline/dealer.h"
#include "headrace/iter.h"

typedef struct {
    hr_evaluator evaluator;
    hr_dealer dealer;
    atomic_bool stop;
    const hr_observer *observer; /* NULL beside the workers */

    hr_item item;    /* the present output; of no rows once there are no more */
    uint64_t number; /* of that batch in its epoch, or of that row among all ranks' */
    json_t *dropped; /* a list of messages: the bad rows that streams have left out on the way */
    bool has_failed; /* a bad row in a stream ends the run here */
    hr_error failure;
} hr_rehearsal;

/* Free it even if this fails. It must not move. */
HR_MUST_USE hr_status hr_rehearsal_init(hr_rehearsal *rehearsal, hr_iter *iter, hr_error *err);
void hr_rehearsal_free(hr_rehearsal *rehearsal);

/* The same, but the workers go on, and no observer hears of it. HR_ERR_INVALID for a plan in which making a
 * row once more could change what they give. */
HR_MUST_USE hr_status hr_rehearsal_init_beside(hr_rehearsal *rehearsal, const hr_iter *iter, hr_error *err);

/* Moves on to this rank's next output of the epoch. */
HR_MUST_USE hr_status hr_rehearsal_next(hr_rehearsal *rehearsal, hr_error *err);

#endif
