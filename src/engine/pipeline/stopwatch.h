/* A sum of spans of time that one thread at a time starts and stops, and any thread reads. */
#ifndef HR_ENGINE_PIPELINE_STOPWATCH_H
#define HR_ENGINE_PIPELINE_STOPWATCH_H

#include "core/common.h"

#include <stdatomic.h>

/* Starts as {0}. While it runs it holds the sum less the time of the start, which is below zero, so one load
 * gives a reader both the state and the sum. */
typedef struct {
    _Atomic double seconds;
} hr_stopwatch;

static inline bool hr_stopwatch_is_running(const hr_stopwatch *watch) {
    return atomic_load_explicit(&watch->seconds, memory_order_relaxed) < 0;
}

static inline double hr_stopwatch_read(const hr_stopwatch *watch, double now) {
    double seconds = atomic_load_explicit(&watch->seconds, memory_order_relaxed);
    return seconds < 0 ? HR_MAX(seconds + now, 0) : seconds;
}

/* Each does nothing if the watch is in that state already. */
static inline void hr_stopwatch_start(hr_stopwatch *watch, double now) {
    atomic_store_explicit(&watch->seconds, hr_stopwatch_read(watch, now) - now, memory_order_relaxed);
}

static inline void hr_stopwatch_stop(hr_stopwatch *watch, double now) {
    atomic_store_explicit(&watch->seconds, hr_stopwatch_read(watch, now), memory_order_relaxed);
}

#endif
