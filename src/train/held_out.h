/* Finding the rows that a recipe holds out, and refusing one that would train on them. */
#ifndef HR_TRAIN_HELD_OUT_H
#define HR_TRAIN_HELD_OUT_H

#include "train/recipe.h"

/* Whether the training data holds rows to evaluate on: a test split, or what "eval_pipeline" picks out. */
HR_MUST_USE hr_status hr_recipe_holds_out(const hr_recipe *recipe, const char *data, bool *out,
                                          hr_error *err);

#endif
