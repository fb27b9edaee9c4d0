/* The folder that is shown. Everything is opened through it, and no path leads out of it. */
#ifndef HR_INSIGHT_ROOT_H
#define HR_INSIGHT_ROOT_H

#include "core/error.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct {
    char path[PATH_MAX]; /* absolute, and without links */
    int descriptor;
} insight_root;

HR_MUST_USE hr_status insight_root_open(const char *path, insight_root *out, hr_error *err);
void insight_root_close(insight_root *root);

/* Whether `folder`/`name` exists and, with its links followed, lies outside the root. */
bool insight_root_leads_out(const insight_root *root, const char *folder, const char *name);

/* A descriptor for reading `folder`/`name`, which must be of this `type`: S_IFREG or S_IFDIR. Otherwise -1,
 * and errno says why; it is EACCES for what lies outside. */
int insight_root_get(const insight_root *root, const char *folder, const char *name, mode_t type,
                     struct stat *status);

#endif
