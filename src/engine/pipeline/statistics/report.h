/* The parts of the JSON that hr_iter_statistics() gives. Each is NULL when memory is short. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_REPORT_H
#define HR_ENGINE_PIPELINE_STATISTICS_REPORT_H

#include "core/json.h"
#include "core/json_building.h"
#include "engine/pipeline/statistics/period.h"

json_t *hr_report_plan(hr_period *period);    /* outline.c */
json_t *hr_report_verdict(hr_period *period); /* verdict.c */

#endif
