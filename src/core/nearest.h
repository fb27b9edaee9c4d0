/* Finding the name that a misspelt one was meant to be. */
#ifndef HR_CORE_NEAREST_H
#define HR_CORE_NEAREST_H

#include "core/error.h"

/* Start with {.wanted = name}, then offer every valid name. */
typedef struct {
    const char *wanted, *best;
    size_t distance;
} hr_nearest;

void hr_nearest_offer(hr_nearest *nearest, const char *candidate);

/* Sets `unknown KIND "x"; the nearest is "y"`. */
void hr_error_set_unknown(hr_error *err, const char *kind, const hr_nearest *nearest);
#define hr_fail_unknown(err, kind, nearest) (hr_error_set_unknown(err, kind, nearest), HR_ERR_INVALID)

#endif
