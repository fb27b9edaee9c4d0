/* How long a period's work would take under other conditions. The workers need as long as the tightest of
 * three limits allows: their number, the cores, and what only one of them can do. The consumer runs beside
 * them, so the slower of the two sets the pace. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_MODEL_H
#define HR_ENGINE_PIPELINE_STATISTICS_MODEL_H

#include "engine/pipeline/statistics/period.h"

typedef struct {
    double seconds; /* that the period took */
    double scale;   /* from the work that was done to the work that the consumer took */

    double cpu, waiting, serial; /* of the workers; `serial` is part of the other two */
    double consumer, consumer_cpu;
    double threads, cores;
    double slowdown; /* of the workers, against the limits: other programs, and gaps between runs */

    bool consumer_limits, queue_limits;
} hr_model;

hr_model hr_model_of(const hr_period *period);

/* Takes away a share of what an activity costs. */
void hr_model_save(hr_model *model, const hr_period *period, size_t activity, double share);

/* Adds a cost that any thread can bear; it may be below zero. */
void hr_model_add(hr_model *model, hr_cost cost);

double hr_model_worker_seconds(const hr_model *model);

/* How many times faster than the period it would be. */
double hr_model_gain(const hr_model *model);

#endif
