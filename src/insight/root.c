#include "insight/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

hr_status insight_root_open(const char *path, insight_root *out, hr_error *err) {
    out->descriptor = realpath(path, out->path) ? open(out->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return out->descriptor >= 0 ? HR_OK : hr_fail_errno(err, "cannot open the folder %s", path);
}

void insight_root_close(insight_root *root) {
    if (root->descriptor >= 0) close(root->descriptor);
    root->descriptor = -1;
}

static bool resolve(const insight_root *root, const char *folder, const char *name, char real[PATH_MAX]) {
    char joined[PATH_MAX];
    if (snprintf(joined, sizeof joined, "%s/%s/%s", root->path, folder, name) < PATH_MAX)
        return realpath(joined, real) != NULL;
    errno = ENAMETOOLONG;
    return false;
}

/* What follows the root in a resolved path, or NULL if that lies elsewhere. */
static char *part_within(const insight_root *root, char *real) {
    size_t length = strcmp(root->path, "/") == 0 ? 0 : strlen(root->path);
    bool is_within = strncmp(real, root->path, length) == 0 && (real[length] == '/' || real[length] == '\0');
    return is_within ? real + length : NULL;
}

bool insight_root_leads_out(const insight_root *root, const char *folder, const char *name) {
    char real[PATH_MAX];
    return resolve(root, folder, name, real) && !part_within(root, real);
}

/* Each level is opened without following links, so one that appears after the check is refused too. */
static int descend(const insight_root *root, char *path) {
    int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int descriptor = openat(root->descriptor, ".", flags);
    char *rest;
    for (char *name = strtok_r(path, "/", &rest); name && descriptor >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        int parent = descriptor;
        descriptor = openat(parent, name, flags);
        int cause = errno;
        close(parent);
        errno = cause;
    }
    return descriptor;
}

int insight_root_get(const insight_root *root, const char *folder, const char *name, mode_t type,
                     struct stat *status) {
    char real[PATH_MAX];
    if (!resolve(root, folder, name, real)) return -1;
    char *within = part_within(root, real);
    if (!within) {
        errno = EACCES;
        return -1;
    }
    int descriptor = descend(root, within);
    if (descriptor < 0 || (fstat(descriptor, status) == 0 && (status->st_mode & S_IFMT) == type))
        return descriptor;
    close(descriptor);
    errno = EINVAL;
    return -1;
}
