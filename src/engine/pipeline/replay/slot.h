/* The report on one slot of a batch. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_SLOT_H
#define HR_ENGINE_PIPELINE_REPLAY_SLOT_H

#include "engine/pipeline/item.h"

/* Fills `report` with the slot's sources, draws and values; and if its row is bad, with what becomes of it.
 */
HR_MUST_USE hr_status hr_report_slot(hr_evaluator *evaluator, const hr_item *item, size_t slot,
                                     json_t *report, hr_error *err);

#endif
