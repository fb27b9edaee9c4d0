/* Keeping the ranks of a run in step. */
#ifndef HR_TRAIN_RANKS_RUN_H
#define HR_TRAIN_RANKS_RUN_H

#include "train/loop.h"

/* Leaves the run's own notices, which are the same everywhere, to rank 0. `room` must last as long as the
 * result.
 */
const hr_observer *hr_observer_of_rank(const hr_observer *observer, hr_observer *room);

/* Gives every rank the weights of rank 0, but for those that are sharded. */
HR_MUST_USE hr_status hr_loop_start_alike(hr_loop *loop, hr_error *err);

/* All stop if one is stopping, and all save if one `saves`, which may be NULL. */
HR_MUST_USE hr_status hr_loop_agree(hr_loop *loop, bool *saves, hr_error *err);

#endif
