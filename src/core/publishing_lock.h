/* A folder's HR_PUBLISHING_NAME is both its lock and the record of a publication, which has happened once
 * that file holds a whole list of renames. Whoever finds the list of a dead process carries it out. */
#ifndef HR_CORE_PUBLISHING_LOCK_H
#define HR_CORE_PUBLISHING_LOCK_H

#include "core/lock_file.h"

/* Waits for the lock, whose file is then empty. */
HR_MUST_USE hr_status hr_take_publishing_lock(hr_lock_file *lock, const char *list_path, hr_error *err);

/* Whether the folder of `path` has a publication that is not complete, as after a commit that failed too late
 * to be undone. */
bool hr_publication_is_pending(const char *path);

/* Call it before looking at `path`. It waits for a publication in that folder, or completes one whose process
 * has died. A reader is not kept from its data by the remains of another set; a writer is. */
HR_MUST_USE hr_status hr_publication_settle(const char *path, bool is_writer, hr_error *err);

#endif
