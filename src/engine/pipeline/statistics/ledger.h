/* Where the workers' meters add up what they measure, each figure scaled by the work that it stands for. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_LEDGER_H
#define HR_ENGINE_PIPELINE_STATISTICS_LEDGER_H

#include "engine/pipeline/readings.h"
#include "engine/pipeline/statistics/meter.h"
#include "engine/pipeline/statistics/trace.h"

#include <pthread.h>

/* In seconds. Time without a core is in none of them. */
typedef struct {
    double brief_cpu; /* in spans so short that timing them distorts them */
    double cpu, waiting;
} hr_cost;

typedef struct {
    double calls;
    hr_cost own;
    hr_cost whole;         /* of the units of work that began with this activity */
    double hits;           /* of a cache */
    double sought, walked; /* JPEGs that were decoded with a seek entry, and without */
} hr_tally;

typedef struct {
    double count, bytes;
} hr_value_size;

struct hr_ledger {
    const hr_row_plan *plan;
    hr_arena arena;
    hr_activities activities;
    hr_trace *trace;                        /* or NULL */
    double clock_seconds, accounts_seconds; /* what reading the clock costs, and a thread's accounts */
    size_t cores;
    atomic_size_t threads;
    atomic_size_t units_timed[HR_UNIT_KINDS];

    pthread_mutex_t lock; /* guards what follows */
    hr_readings period_start;
    hr_tally *tallies;    /* by activity */
    hr_value_size *sizes; /* by value */
};

HR_MUST_USE hr_status hr_ledger_create(const hr_row_plan *plan, hr_ledger **out, hr_error *err);
void hr_ledger_free(hr_ledger *ledger); /* NULL is allowed */

/* Forgets everything, and begins a new period. */
void hr_ledger_reset(hr_ledger *ledger, const hr_readings *now);

#endif
