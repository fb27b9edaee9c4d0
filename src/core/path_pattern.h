/* Paths with wildcards, {000..127} ranges and {a,b} lists. */
#ifndef HR_CORE_PATH_PATTERN_H
#define HR_CORE_PATH_PATTERN_H

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"

/* False for a path that exists as it is written. */
bool hr_path_is_pattern(const char *path);

/* Appends the paths (`const char *`, in `arena`) that a pattern stands for: the members of braces in their
 * order, and the matches of wildcards sorted bytewise. Wildcards pass over hidden names. A missing member, or
 * no match, is HR_ERR_IO. */
HR_MUST_USE hr_status hr_path_expand(const char *pattern, hr_arena *arena, hr_buffer *paths, hr_error *err);

#endif
