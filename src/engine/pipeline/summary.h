/* What a state says of its pipeline and data: all that a position depends on. Paths, caches, prefetching and
 * "on_error" are left out, so that a run may go on elsewhere, or past the row that ended it. */
#ifndef HR_ENGINE_PIPELINE_SUMMARY_H
#define HR_ENGINE_PIPELINE_SUMMARY_H

#include "engine/pipeline/plan.h"

/* Release it with json_decref(). */
HR_MUST_USE hr_status hr_summary_create(const hr_row_plan *plan, json_t **out, hr_error *err);

/* HR_ERR_INVALID, with the first difference. `saved` is not trusted. */
HR_MUST_USE hr_status hr_summary_compare(json_t *saved, json_t *present, hr_error *err);

#endif
