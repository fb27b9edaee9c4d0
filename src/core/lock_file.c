#include "core/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TRIES = 100000 }; /* each is another holder, unless the file system has no steady inodes */
enum { POLL_MICROSECONDS = 10000, OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

/* NFS locks only what is open for writing, but another user's file may not allow that. */
static int open_existing(const char *path) {
    int descriptor = open(path, O_RDWR | OPEN_FLAGS);
    return descriptor < 0 && (errno == EACCES || errno == EROFS) ? open(path, O_RDONLY | OPEN_FLAGS)
                                                                 : descriptor;
}

/* Leaves the lock without a path if the file has gone. */
static hr_status open_lock(hr_lock_file *lock, const char *path, bool creates, hr_error *err) {
    int descriptor = creates ? open(path, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, 0666) : -1;
    bool is_leftover = descriptor < 0;
    if (creates && is_leftover && errno != EEXIST) return hr_fail_errno(err, "%s: cannot create", path);
    if (is_leftover) descriptor = open_existing(path);
    if (descriptor < 0) return errno == ENOENT ? HR_OK : hr_fail_errno(err, "%s", path);
    *lock = (hr_lock_file){path, descriptor, is_leftover};
    return HR_OK;
}

static bool means_no_locks(int code) {
    return code == ENOLCK || code == ENOSYS || code == EOPNOTSUPP || code == EBADF;
}

static hr_status await_turn(const hr_lock_file *lock, hr_lock_options options, hr_error *err) {
    while (flock(lock->descriptor, options.wait ? LOCK_EX | LOCK_NB : LOCK_EX) != 0) {
        if (means_no_locks(errno)) break;
        if (errno == EINTR) continue;
        if (errno != EWOULDBLOCK || !options.wait) return hr_fail_errno(err, "%s: cannot lock", lock->path);
        HR_TRY(options.wait(options.context, err));
        usleep(POLL_MICROSECONDS);
    }
    return HR_OK;
}

/* Whoever had the lock before has usually removed the file. */
static hr_status check_still_named(const hr_lock_file *lock, bool *is_named, hr_error *err) {
    struct stat held, named;
    *is_named = false;
    if (fstat(lock->descriptor, &held) != 0 || lstat(lock->path, &named) != 0)
        return errno == ENOENT || errno == ESTALE ? HR_OK : hr_fail_errno(err, "%s", lock->path);
    *is_named = held.st_dev == named.st_dev && held.st_ino == named.st_ino;
    return HR_OK;
}

hr_status hr_lock_take(hr_lock_file *lock, const char *path, hr_lock_options options, hr_error *err) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        HR_TRY(open_lock(lock, path, !options.only_leftovers, err));
        if (!lock->path && options.only_leftovers) return HR_OK;
        if (!lock->path) continue;
        bool is_named = false;
        hr_status status = await_turn(lock, options, err);
        if (status == HR_OK) status = check_still_named(lock, &is_named, err);
        if (is_named) return HR_OK;
        hr_lock_abandon(lock);
        HR_TRY(status);
    }
    return hr_fail(err, HR_ERR_IO, "%s: cannot lock: the name keeps leading to another file", path);
}

hr_status hr_lock_remove(hr_lock_file *lock, hr_error *err) {
    bool is_gone = !lock->path || unlink(lock->path) == 0 || errno == ENOENT;
    hr_status status = is_gone ? HR_OK : hr_fail_errno(err, "%s: cannot remove", lock->path);
    hr_lock_abandon(lock);
    return status;
}

void hr_lock_abandon(hr_lock_file *lock) {
    if (!lock->path) return;
    flock(lock->descriptor, LOCK_UN); /* closing is not enough if the process has forked */
    close(lock->descriptor);
    *lock = (hr_lock_file){0};
}
