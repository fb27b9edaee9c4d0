/* Keeping a recurring piece of work within a share of the run's time, whatever it costs. */
#ifndef HR_TRAIN_RECORDING_PACE_H
#define HR_TRAIN_RECORDING_PACE_H

#include "core/cpu.h"

#include <math.h>

/* Set the first two. It is due at once. */
typedef struct {
    double share, least_seconds;
    double due_at;
} hr_pace;

static inline bool hr_pace_is_due(const hr_pace *pace, double now) {
    return now >= pace->due_at;
}

/* The work has just been done, and took `cost` seconds. */
static inline void hr_pace_charge(hr_pace *pace, double cost) {
    pace->due_at = hr_seconds() + fmax(cost / pace->share, pace->least_seconds);
}

#endif
