/* The database in a cache's folder: its files, its version, and sharing it within a process. */
#ifndef HR_DATASET_CACHE_DATABASE_H
#define HR_DATASET_CACHE_DATABASE_H

#include "dataset/cache/environment.h"

/* Safe from several threads. In a child process, one that was opened before the fork is empty and stays so.
 */
typedef struct hr_database hr_database;

/* A folder that cannot be written is a notice; *out is then read-only, or NULL if there is nothing to read.
 */
HR_MUST_USE hr_status hr_database_open(const char *folder, const hr_observer *observer, hr_database **out,
                                       hr_error *err);
void hr_database_close(hr_database *database); /* NULL is allowed */

bool hr_database_is_writable(const hr_database *database);

/* As hr_environment_get() and hr_environment_put(), but a missing value has NULL data. Messages give only the
 * cause. */
HR_MUST_USE hr_status hr_database_get(hr_database *database, hr_span key, hr_arena *scratch, hr_span *out,
                                      hr_error *err);
HR_MUST_USE hr_status hr_database_put(hr_database *database, const hr_stored_pair *pairs, size_t count,
                                      hr_error *err);

#endif
