/* One writer at a time for an output. The lock is ".NAME.lock" beside it. */
#ifndef HR_CORE_OUTPUT_LOCK_H
#define HR_CORE_OUTPUT_LOCK_H

#include "core/hidden_files.h"
#include "core/lock_file.h"

/* What a writer leaves in the lock, for the next one to read if it is killed. */
typedef struct {
    hr_file_owner owner;
    char remark[32];
} hr_lock_note;

/* Starts as {0}. */
typedef struct {
    hr_lock_file file;
    hr_lock_note predecessor; /* empty unless the last writer was killed */
    hr_arena arena;
} hr_output_lock;

/* Waits for another writer, with a notice, for as long as the observer allows. It then completes or removes
 * what dead writers have left, but for a checkpoint. Release the lock even if this fails. */
HR_MUST_USE hr_status hr_output_lock_take(hr_output_lock *lock, const char *path, const hr_observer *observer,
                                          hr_error *err);

/* Puts a short text on the disk, which is the next writer's `predecessor.remark` if this one is killed. */
HR_MUST_USE hr_status hr_output_lock_remark(hr_output_lock *lock, const char *remark, hr_error *err);

/* With `leaves_remark`, the next writer gets that as if this one had been killed. */
void hr_output_lock_release(hr_output_lock *lock, bool leaves_remark);

#endif
