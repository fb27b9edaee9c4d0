/* Catches the failures that would otherwise pass for an answer. hr_path_kind_of() cannot tell a disk's error
 * from a missing file. Jansson reports a lack of memory as bad syntax, or goes on without a key or a letter.
 * Work that relies on such answers runs under a watch, and fails at its end if one of them was unsound. */
#ifndef HR_CORE_FAILURE_WATCH_H
#define HR_CORE_FAILURE_WATCH_H

#include "core/error.h"

typedef struct hr_failure_watch {
    struct hr_failure_watch *outer;
    hr_status status;
    hr_error cause;
} hr_failure_watch;

/* A watch covers the calling thread only. Of nested ones, the innermost hears of a failure. */
void hr_begin_watch(hr_failure_watch *watch);

/* Returns the failure that was noted, or else `status`, which is the work's own. */
HR_MUST_USE hr_status hr_end_watch(hr_failure_watch *watch, hr_status status, hr_error *err);

/* Notes errno, unless that says only that there is no such file for us. Leaves errno as it is. */
void hr_note_file_failure(const char *path);

/* Arenas, buffers and Jansson call this, so that a function with no way to fail need not. */
void hr_note_lack_of_memory(void);
bool hr_watch_lacks_memory(void);

#endif
