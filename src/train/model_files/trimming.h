/* Cutting the description of an evaluation's pipeline down to what a prediction needs. Each function changes
 * its arguments in place, and gives false when memory is short. */
#ifndef HR_TRAIN_MODEL_FILES_TRIMMING_H
#define HR_TRAIN_MODEL_FILES_TRIMMING_H

#include "core/json.h"

/* "" if the stage or the transform has none. */
const char *hr_op_named_in(const json_t *step);

bool hr_is_batch_stage(const json_t *stage);

/* Afterwards every row of the source comes out once, and in order. */
bool hr_keep_every_row(json_t *pipeline);

/* Drops what only makes other columns than the keys of `needed`, which become those that the source must
 * give. */
bool hr_keep_columns(json_t *pipeline, json_t *needed);

#endif
