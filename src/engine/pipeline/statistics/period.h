/* The figures of one stretch of an iterator's life, from which a report is made. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_PERIOD_H
#define HR_ENGINE_PIPELINE_STATISTICS_PERIOD_H

#include "engine/pipeline/queue.h"
#include "engine/pipeline/statistics/ledger.h"

typedef struct {
    const hr_row_plan *plan;
    const hr_activities *activities;
    hr_arena arena;
    hr_readings readings;
    hr_queue_settings settings;
    hr_tally *tallies; /* scaled to agree with the readings; `cpu` includes `brief_cpu`, which is 0 */
    hr_value_size *sizes;
} hr_period;

/* Free its arena even if this fails. */
HR_MUST_USE hr_status hr_period_take(hr_ledger *ledger, hr_queue *queue, hr_period *out, hr_error *err);

static inline double hr_cost_seconds(hr_cost cost) {
    return cost.cpu + cost.waiting;
}

/* 0 where there is nothing to divide by. */
static inline double hr_ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

#endif
