/* The weights that a run starts from, and those that it leaves as they are. */
#ifndef HR_TRAIN_WEIGHTS_START_H
#define HR_TRAIN_WEIGHTS_START_H

#include "train/options.h"
#include "train/recipe.h"

extern const hr_descriptor hr_start_descriptor;

/* Before a recipe file is bound: gives its last dense layer the units of "new_head", and notes it as new. */
HR_MUST_USE hr_status hr_start_new_head(hr_train_options *options, json_t *recipe, hr_arena *arena,
                                        hr_error *err);

/* Unless the options have "from", takes that and what goes with it from the recipe's "start", and reads the
 * file into *file, in `file_arena`. */
HR_MUST_USE hr_status hr_start_from_recipe(hr_train_options *options, hr_recipe *recipe, hr_arena *file_arena,
                                           hr_checkpoint *file, hr_error *err);

/* Whether the file's classes do not bear on the model. */
bool hr_start_renews_head(const hr_train_options *options, hr_recipe *recipe);

/* Once the model has its variables: checks "freeze", and fills them if the options have "from". */
HR_MUST_USE hr_status hr_start_model(const hr_train_options *options, const hr_recipe *recipe,
                                     const hr_checkpoint *file, hr_safetensors model,
                                     const hr_observer *observer, hr_error *err);

#endif
