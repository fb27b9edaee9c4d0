/* Writing an output through stdio, to a file or to whatever else the user named. */
#ifndef HR_CORE_STREAM_FILE_H
#define HR_CORE_STREAM_FILE_H

#include "core/path.h"

#include <stdio.h>

/* Returns false, with errno set, for a failure that ferror() would not show. */
typedef bool (*hr_stream_fn)(FILE *stream, const void *context);

/* A file is staged, so a failure leaves the old one. A pipe, a device or a link such as /dev/stdout must not
 * be replaced by a file, and is written in place. */
HR_MUST_USE hr_status hr_write_stream(const char *path, bool is_synced, hr_stream_fn fill,
                                      const void *context, hr_error *err);

#endif
