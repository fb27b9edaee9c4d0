/* One LMDB environment, for any number of threads, with a map that grows. Functions that return int give 0,
 * an errno or one of LMDB's codes. dataset/cache/database.h sees to it that a process opens each file once.
 */
#ifndef HR_DATASET_CACHE_ENVIRONMENT_H
#define HR_DATASET_CACHE_ENVIRONMENT_H

#include "core/tensor.h"

typedef struct hr_environment hr_environment;

/* Every value begins with its own size, as 32 bits. LMDB's record of the size has no checksum, and a wrong
 * one could lead past the end of the map. */
typedef struct {
    hr_span key, value;
} hr_stored_pair;

/* Creates the files if `to_write` is set. A file that is cut off is MDB_INVALID. */
HR_MUST_USE int hr_environment_open(const char *path, const char *lock_path, bool to_write,
                                    hr_environment **out);
void hr_environment_close(hr_environment *environment); /* NULL is allowed */

/* Copies the value into `scratch`, or gives MDB_NOTFOUND. A value whose two sizes disagree comes back empty.
 */
HR_MUST_USE int hr_environment_get(hr_environment *environment, hr_span key, hr_arena *scratch, hr_span *out);

/* Stores all or none, in place of what the keys had. */
HR_MUST_USE int hr_environment_put(hr_environment *environment, const hr_stored_pair *pairs, size_t count);

/* Whether it held nothing when it was opened. */
bool hr_environment_was_empty(const hr_environment *environment);

#endif
