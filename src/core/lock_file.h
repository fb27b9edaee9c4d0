/* A file that one process at a time holds, and that is there only while it is held or after its holder has
 * died. Where the file system has no locks, everybody gets it at once. */
#ifndef HR_CORE_LOCK_FILE_H
#define HR_CORE_LOCK_FILE_H

#include "core/error.h"

/* Starts as {0}. */
typedef struct {
    const char *path; /* NULL unless it is held */
    int descriptor;
    bool is_leftover; /* another made it: read it, remove it, and then take a new one */
} hr_lock_file;

typedef struct {
    bool only_leftovers; /* if there is no such file, nothing is created and nothing is held */

    /* Is called every few milliseconds while another has the lock, and may fail. NULL waits in silence. */
    hr_status (*wait)(void *context, hr_error *err);
    void *context;
} hr_lock_options;

/* `path` must last while the lock is held. */
HR_MUST_USE hr_status hr_lock_take(hr_lock_file *lock, const char *path, hr_lock_options options,
                                   hr_error *err);

/* Removes the file, and lets go even if that fails. */
HR_MUST_USE hr_status hr_lock_remove(hr_lock_file *lock, hr_error *err);

/* Lets go, and leaves the file for whoever comes next. Neither does anything to a lock that is not held. */
void hr_lock_abandon(hr_lock_file *lock);

#endif
