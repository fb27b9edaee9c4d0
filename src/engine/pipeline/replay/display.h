/* Turning a sample's value back into bytes that a person can look at. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_DISPLAY_H
#define HR_ENGINE_PIPELINE_REPLAY_DISPLAY_H

#include "engine/pipeline/evaluator.h"
#include "transforms/vision/pixels.h"

/* Both give grey or RGB in scratch memory, for the evaluator's sample. */

HR_MUST_USE hr_status hr_display_value(hr_evaluator *evaluator, const hr_value *value, hr_bitmap *out,
                                       hr_error *err);

/* The earliest picture that the value is made from. */
HR_MUST_USE hr_status hr_display_original(hr_evaluator *evaluator, const hr_value *value, hr_bitmap *out,
                                          hr_error *err);

#endif
