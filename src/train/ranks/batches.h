/* Each rank's slice of a batch. */
#ifndef HR_TRAIN_RANKS_BATCHES_H
#define HR_TRAIN_RANKS_BATCHES_H

#include "train/feed.h"

/* Where rows are batches already, the pipeline cannot part them, so every rank reads them whole. */
static inline bool hr_ranks_read_whole_rows(const hr_recipe *recipe) {
    return recipe->keys.row_is_batch;
}

/* Refuses an iterator that does not give this rank's share. */
HR_MUST_USE hr_status hr_feed_connect_ranks(hr_feed *feed, const hr_recipe *recipe, hr_error *err);

/* Compares notes with the other ranks, once this one has taken its row or failed to with `status`. Then all
 * have the same status and the same `samples`, and unless those are 0, at least one row to compute on. */
HR_MUST_USE hr_status hr_feed_meet_ranks(hr_feed *feed, hr_status status, hr_error *err);

/* As hr_iter_state(), on every rank: the position after the last batch that all of them took. */
HR_MUST_USE hr_status hr_feed_common_state(hr_feed *feed, char **state, hr_error *err);

#endif
