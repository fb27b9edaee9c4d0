/* One of a recipe's pipelines, running over a data set. */
#ifndef HR_TRAIN_FEED_H
#define HR_TRAIN_FEED_H

#include "headrace/iter.h"
#include "train/classes.h"
#include "train/model.h"

/* Starts as {0}, which is a feed that is not open. */
typedef struct {
    const char *path;
    hr_mode mode;
    hr_iter *iter;
    hr_classes classes;
    size_t input_column, label_column;
    hr_row *row; /* holds the memory of the current batch */
} hr_feed;

/* Runs the recipe's pipeline for `mode` over `path`: over its train or test split, if it has that.
 * `run_options` go to the iterator. `path` is borrowed. Close the feed also after a failure. */
HR_MUST_USE hr_status hr_feed_open(hr_feed *feed, const hr_recipe *recipe, hr_mode mode, const char *path,
                                   const hr_arg *run_options, const hr_observer *observer, hr_error *err);
void hr_feed_close(hr_feed *feed);

/* Takes the next batch that has any samples, which lives until the next call. At the end of an epoch,
 * `feed->row` is NULL. */
HR_MUST_USE hr_status hr_feed_next(hr_feed *feed, hr_batch *batch, hr_error *err);

#endif
