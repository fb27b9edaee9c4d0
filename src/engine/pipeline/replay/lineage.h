/* Which values of a plan hold pictures, and which picture each is made from. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_LINEAGE_H
#define HR_ENGINE_PIPELINE_REPLAY_LINEAGE_H

#include "engine/pipeline/plan.h"

/* The output column of that name, or with NULL the first that holds pictures. */
HR_MUST_USE hr_status hr_find_picture_slot(const hr_row_plan *plan, const char *name, const hr_slot **out,
                                           hr_error *err);

/* The first input that is a picture, encoded or not; or NULL. Not for a concat's or mix's value. */
const hr_value *hr_earlier_picture(const hr_value *value);

/* The step that decodes a value's input, or NULL. */
const hr_step *hr_decoding_step(const hr_value *value);

#endif
