/* A recipe's pipelines, put over the data that a run names. */
#ifndef HR_TRAIN_RECIPE_DATA_H
#define HR_TRAIN_RECIPE_DATA_H

#include "train/feed.h"

/* The recipe's pipeline for `mode` over `path`. Messages start with `origin`. Free *out also after a failure.
 */
HR_MUST_USE hr_status hr_recipe_pipeline(const hr_recipe *recipe, hr_mode mode, const char *path,
                                         const char *origin, hr_arena *scratch, hr_pipeline **out,
                                         hr_error *err);

/* Runs the recipe's pipeline for `mode` over `path`: over its train or test split, if it has that.
 * `run_options` go to the iterator. `path` is borrowed. Close the feed also after a failure. */
HR_MUST_USE hr_status hr_recipe_open_feed(const hr_recipe *recipe, hr_mode mode, const char *path,
                                          const hr_arg *run_options, const hr_observer *observer,
                                          hr_feed *feed, hr_error *err);

#endif
