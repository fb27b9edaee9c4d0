/* Finding what a sample's random transforms draw, by listening while they run. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_DRAWS_H
#define HR_ENGINE_PIPELINE_REPLAY_DRAWS_H

#include "engine/pipeline/evaluator.h"

/* Sets "draws" in `report`, for the evaluator's sample: those behind `root`, or behind every output if that
 * is NULL, and those behind the decisions from `node` down, unless that is NULL. It stops at packs, whose
 * segments are other samples. A bad row is no failure: what it did not reach has null parameters. */
HR_MUST_USE hr_status hr_report_draws(hr_evaluator *evaluator, const hr_node *node, const hr_value *root,
                                      json_t *report, hr_error *err);

#endif
