/* Completion scripts for shells, from the command table and the library's descriptors. */
#ifndef HR_CLI_COMPLETION_H
#define HR_CLI_COMPLETION_H

#include <headrace/headrace.h>
#include <jansson.h>

/* HR_ERR_INVALID unless `shell` is bash, zsh or fish. */
hr_status print_completion(const char *shell, const json_t *catalog, hr_error *err);

#endif
