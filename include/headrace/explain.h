/* Asking a running iterator where its time goes, and what limits it.
 * Threads: these may be called from any thread, also while another is in hr_iter_next(), and after a failure.
 * Errors:  HR_ERR_INVALID if the iterator was opened without the option that the call needs. */
#ifndef HEADRACE_EXPLAIN_H
#define HEADRACE_EXPLAIN_H

#include "headrace/iter.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One JSON object: the plan, each step's time, and the verdict, as docs/explain.md lists them. It covers the
 * time since the first hr_iter_next(), or since the last reset. Needs the option "statistics" or "trace".
 * Ownership: free *json with hr_free(). On failure *json is NULL. */
HR_API HR_MUST_USE hr_status hr_iter_statistics(hr_iter *iter, char **json, hr_error *err);

/* Forgets the statistics and the trace so far, such as those of a warm-up. Without them it does nothing. */
HR_API void hr_iter_reset_statistics(hr_iter *iter);

/* Writes the latest events as Chrome trace-event JSON, which Perfetto opens. Needs the option "trace". */
HR_API HR_MUST_USE hr_status hr_iter_write_trace(hr_iter *iter, const char *path, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
