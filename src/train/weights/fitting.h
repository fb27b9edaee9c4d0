/* Filling a model with weights that may come from elsewhere. */
#ifndef HR_TRAIN_WEIGHTS_FITTING_H
#define HR_TRAIN_WEIGHTS_FITTING_H

#include "train/checkpoint.h"
#include "train/weights/names.h"

typedef struct {
    hr_text_list rename, new, ignore;
} hr_fitting;

/* For a struct whose first member is an hr_fitting. */
/* clang-format off */
#define HR_FITTING_PARAMS \
    {HR_PARAM(hr_fitting, rename, TEXTS), .fallback = "null", \
     .doc = "Rules of the form OLD=NEW for the names in the file of weights."}, \
    {HR_PARAM(hr_fitting, new, TEXTS), .fallback = "null", \
     .doc = "The model's layers that keep their first values, whatever that file holds."}, \
    {HR_PARAM(hr_fitting, ignore, TEXTS), .fallback = "null", \
     .doc = "The file's layers that are left out, by their names after renaming."}
/* clang-format on */

/* Overwrites `model`, or with HR_ERR_TYPE nothing. `observer` is told what was renamed or left out, and every
 * misfit, where the message has room for only the first. `recipe` is for messages, and may be NULL. */
HR_MUST_USE hr_status hr_fit_weights(const hr_checkpoint *file, const hr_fitting *fitting,
                                     hr_safetensors model, const char *recipe, const hr_observer *observer,
                                     hr_error *err);

#endif
