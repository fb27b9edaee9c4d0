/* Changing what an S3 store holds. Messages start with the URL. */
#ifndef HR_CORE_REMOTE_UPLOAD_H
#define HR_CORE_REMOTE_UPLOAD_H

#include "core/error.h"

/* The object appears whole or not at all. Unless `replace` is set, a name that is taken is HR_ERR_EXISTS. */
HR_MUST_USE hr_status hr_remote_upload(const char *local_path, const char *url, bool replace, hr_error *err);

/* That nothing is there is no failure. */
HR_MUST_USE hr_status hr_remote_delete(const char *url, hr_error *err);

#endif
