/* A monotonic clock that moves once in each tick of the kernel, at a fifth of the cost of hr_seconds(). */
#ifndef HR_CORE_COARSE_CLOCK_H
#define HR_CORE_COARSE_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { HR_NANOSECONDS_A_SECOND = 1000000000 };

static inline int64_t hr_coarse_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * HR_NANOSECONDS_A_SECOND + now.tv_nsec;
}

#endif
