/* Following a sample down to the rows of its sources. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_ORIGINS_H
#define HR_ENGINE_PIPELINE_REPLAY_ORIGINS_H

#include "engine/pipeline/evaluator.h"

/* Whether a sample that passes through `node` has a part from its input number `input`. */
static inline bool hr_place_passes_through(const hr_place *place, const hr_node *node, size_t input) {
    return !node->join || !node->join->pick || place->choices[node->id] == input;
}

/* Sets "sources" in `report`, for the evaluator's sample from `node` down. It forgets the sample's values. */
HR_MUST_USE hr_status hr_report_origins(hr_evaluator *evaluator, const hr_node *node, json_t *report,
                                        hr_error *err);

#endif
