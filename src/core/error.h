/* Filling in an hr_error, and speaking to an hr_observer. */
#ifndef HR_CORE_ERROR_H
#define HR_CORE_ERROR_H

#include "core/common.h"
#include "headrace/base.h"

void hr_error_set(hr_error *err, const char *format, ...) HR_PRINTF(2, 3);

/* Puts a place and ": " before the message. */
void hr_error_prefix(hr_error *err, const char *format, ...) HR_PRINTF(2, 3);

void hr_error_append(hr_error *err, const char *format, ...) HR_PRINTF(2, 3);

/* Sets the message to the formatted text, ": " and the system's words for errno. */
void hr_error_set_errno(hr_error *err, const char *format, ...) HR_PRINTF(2, 3);

/* Macros, so that the compiler and the analyser see which status comes back. */
#define hr_fail(err, status, ...) (hr_error_set(err, __VA_ARGS__), (status))
#define hr_fail_errno(err, ...) (hr_error_set_errno(err, __VA_ARGS__), HR_ERR_IO)
#define hr_fail_memory(err) hr_fail(err, HR_ERR_MEMORY, "out of memory")

/* For use where nothing is held that an early return would leak. */
#define HR_TRY(call)                                                                                         \
    do {                                                                                                     \
        hr_status try_status = (call);                                                                       \
        if (try_status != HR_OK) return try_status;                                                          \
    } while (0)

/* `observer` may be NULL in both. */
void hr_notice(const hr_observer *observer, const char *format, ...) HR_PRINTF(2, 3);
HR_MUST_USE hr_status hr_progress(const hr_observer *observer, const char *task, uint64_t done,
                                  uint64_t total, hr_error *err);

#endif
