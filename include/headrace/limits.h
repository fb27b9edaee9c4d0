/* The limits past which input is refused, so that a damaged or hostile file cannot use up the machine. */
#ifndef HEADRACE_LIMITS_H
#define HEADRACE_LIMITS_H

#include "headrace/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the limits of the whole process: see `headrace help limits` ("pixels", "row_bytes", ...). Each that is
 * not named gets its value in the variable HEADRACE_LIMITS, or else its default. Safe from any thread.
 * Errors: HR_ERR_INVALID, and nothing changes. */
HR_API HR_MUST_USE hr_status hr_set_limits(const hr_arg *limits, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
