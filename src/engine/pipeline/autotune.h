/* Choosing the number of threads and the depth of the queue from how the last stretch of time went. It only
 * decides: it reads no clock and starts no thread. */
#ifndef HR_ENGINE_PIPELINE_AUTOTUNE_H
#define HR_ENGINE_PIPELINE_AUTOTUNE_H

#include "core/common.h"
#include "engine/pipeline/readings.h"

enum { HR_MOST_TUNED_THREADS = 256 };

typedef enum {
    HR_AUTOTUNE_WATCHING,
    HR_AUTOTUNE_SETTLING, /* threads were added, and have yet to finish something */
    HR_AUTOTUNE_JUDGING,  /* whether they help */
} hr_autotune_phase;

typedef struct {
    size_t cores, threads;
    bool threads_are_fixed;

    hr_autotune_phase phase;
    hr_readings window_start;
    double least_window; /* in seconds */

    size_t threads_before; /* these two are of the time before the growth that is on trial */
    double rate_before;
    size_t deepenings_on_trial;
    double boldest_growth;
    double pause, paused_until; /* after growth failed; `pause` is 0 once it has helped again */
} hr_autotune;

/* It starts with a thread for each core, unless `fixed_threads` is above 0. */
void hr_autotune_init(hr_autotune *tuner, size_t cores, size_t fixed_threads);

/* The seconds until a review may be due; 0 if one is. Of the readings it needs only `seconds`, `made` and
 * `probed`. */
double hr_autotune_delay(const hr_autotune *tuner, const hr_readings *now);

/* Sets `threads`, which it raises to no more than `most_threads`. Returns whether the queue should deepen. */
bool hr_autotune_review(hr_autotune *tuner, const hr_readings *now, size_t most_threads);

#endif
