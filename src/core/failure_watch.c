#include "core/failure_watch.h"

#include "core/json_allocator.h"

#include <errno.h>

static _Thread_local hr_failure_watch *innermost;

void hr_begin_watch(hr_failure_watch *watch) {
    hr_hook_json_allocator();
    watch->outer = innermost;
    watch->status = HR_OK;
    innermost = watch;
}

hr_status hr_end_watch(hr_failure_watch *watch, hr_status status, hr_error *err) {
    assert(innermost == watch);
    innermost = watch->outer;
    if (watch->status == HR_OK || status == HR_ERR_CANCELLED) return status;
    return hr_fail(err, watch->status, "%s", watch->cause.message);
}

void hr_note_file_failure(const char *path) {
    hr_failure_watch *watch = innermost;
    int code = errno;
    bool is_absent = code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG || code == ELOOP ||
                     code == EACCES || code == EPERM;
    if (code == 0 || is_absent || !watch || watch->status != HR_OK) return;
    watch->status = code == ENOMEM ? hr_fail_memory(&watch->cause) : hr_fail_errno(&watch->cause, "%s", path);
    errno = code;
}

void hr_note_lack_of_memory(void) {
    hr_failure_watch *watch = innermost;
    if (watch) watch->status = hr_fail_memory(&watch->cause);
}

bool hr_watch_lacks_memory(void) {
    return innermost && innermost->status == HR_ERR_MEMORY;
}
