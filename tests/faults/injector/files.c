/* The calls on files. One that is made to fail does nothing and gives EIO, or ENOSPC on a full disk. */
#include "injector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1 << 16 };

static atomic_bool watched[MOST_DESCRIPTORS];

static bool watches(int descriptor) {
    return descriptor >= 0 && descriptor < MOST_DESCRIPTORS && watched[descriptor];
}

static void watch(int descriptor) {
    if (descriptor < 0 || descriptor >= MOST_DESCRIPTORS) return;
    watched[descriptor] = true;
    injector_open_files++;
}

static void forget(int descriptor) {
    if (watches(descriptor) && atomic_exchange(&watched[descriptor], false)) injector_open_files--;
}

static bool watches_path(int folder, const char *path) {
    if (path[0] == '/') return injector_watches_path(path);
    if (folder != AT_FDCWD) return watches(folder);
    char current[PATH_MAX];
    return getcwd(current, sizeof current) && injector_watches_path(current);
}

static bool fails(bool is_watched, const char *call) {
    if (!is_watched || !injector_fails_io(call)) return false;
    errno = EIO;
    return true;
}

int openat(int folder, const char *path, int flags, ...) {
    va_list args;
    va_start(args, flags);
    mode_t mode = va_arg(args, mode_t);
    va_end(args);
    bool is_watched = watches_path(folder, path);
    if (fails(is_watched, "open")) return -1;
    int descriptor = NEXT(openat)(folder, path, flags, mode);
    if (is_watched) watch(descriptor);
    return descriptor;
}

int open(const char *path, int flags, ...) {
    va_list args;
    va_start(args, flags);
    mode_t mode = va_arg(args, mode_t);
    va_end(args);
    return openat(AT_FDCWD, path, flags, mode);
}

/* As on Linux, the descriptor is gone even if this fails. */
int close(int descriptor) {
    bool has_failed = fails(watches(descriptor), "close");
    forget(descriptor);
    int result = NEXT(close)(descriptor);
    return has_failed ? -1 : result;
}

/* A kill cannot tell whether the bytes were synced, so a trial need not wait for the disk. */
int fsync(int descriptor) {
    if (!watches(descriptor)) return NEXT(fsync)(descriptor);
    return fails(true, "fsync") ? -1 : 0;
}

int fdatasync(int descriptor) {
    return fsync(descriptor);
}

#define ON_DESCRIPTOR(type, name, parameters, ...)                                                           \
    type name parameters {                                                                                   \
        return fails(watches(descriptor), #name) ? -1 : NEXT(name)(descriptor, __VA_ARGS__);                 \
    }

#define ON_PATH(name, folder, parameters, ...)                                                               \
    int name parameters {                                                                                    \
        return fails(watches_path(folder, path), #name) ? -1 : NEXT(name)(__VA_ARGS__);                      \
    }

/* clang-format off */
ON_DESCRIPTOR(ssize_t, read, (int descriptor, void *into, size_t size), into, size)
ON_DESCRIPTOR(ssize_t, pread, (int descriptor, void *into, size_t size, off_t at), into, size, at)
ON_DESCRIPTOR(ssize_t, preadv, (int descriptor, const struct iovec *parts, int count, off_t at), parts, count, at)
ON_DESCRIPTOR(ssize_t, preadv2, (int descriptor, const struct iovec *parts, int count, off_t at, int flags),
              parts, count, at, flags)
ON_DESCRIPTOR(int, fstat, (int descriptor, struct stat *info), info)
ON_DESCRIPTOR(int, ftruncate, (int descriptor, off_t size), size)
ON_DESCRIPTOR(int, flock, (int descriptor, int operation), operation)

ON_PATH(stat, AT_FDCWD, (const char *path, struct stat *info), path, info)
ON_PATH(lstat, AT_FDCWD, (const char *path, struct stat *info), path, info)
ON_PATH(fstatat, folder, (int folder, const char *path, struct stat *info, int flags), folder, path, info, flags)
ON_PATH(mkdir, AT_FDCWD, (const char *path, mode_t mode), path, mode)
ON_PATH(rmdir, AT_FDCWD, (const char *path), path)
ON_PATH(unlink, AT_FDCWD, (const char *path), path)
ON_PATH(unlinkat, folder, (int folder, const char *path, int flags), folder, path, flags)
ON_PATH(link, AT_FDCWD, (const char *from, const char *path), from, path)
ON_PATH(rename, AT_FDCWD, (const char *from, const char *path), from, path)
ON_PATH(renameat, folder, (int old_folder, const char *from, int folder, const char *path),
        old_folder, from, folder, path)
ON_PATH(renameat2, folder, (int old_folder, const char *from, int folder, const char *path, unsigned flags),
        old_folder, from, folder, path, flags)
/* clang-format on */

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t at) {
    if (fails(watches(descriptor), "mmap")) return MAP_FAILED;
    return NEXT(mmap)(address, size, protection, flags, descriptor, at);
}

/* Returns how much of a write may go ahead, or -1. */
static ssize_t allow_write(int descriptor, const char *call, size_t size) {
    if (!watches(descriptor)) return (ssize_t)size;
    if (fails(true, call)) return -1;
    size_t room = injector_take_room(call, size);
    if (room > 0 || size == 0) return (ssize_t)room;
    errno = ENOSPC;
    return -1;
}

ssize_t write(int descriptor, const void *data, size_t size) {
    ssize_t room = allow_write(descriptor, "write", size);
    return room < 0 ? -1 : NEXT(write)(descriptor, data, (size_t)room);
}

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t at) {
    ssize_t room = allow_write(descriptor, "pwrite", size);
    return room < 0 ? -1 : NEXT(pwrite)(descriptor, data, (size_t)room, at);
}

/* `at` is -1 for the descriptor's own position. A write that does not fit ends within its first part. */
static ssize_t write_parts(int descriptor, const struct iovec *parts, int count, off_t at) {
    size_t size = 0;
    for (int i = 0; i < count; i++) size += parts[i].iov_len;
    ssize_t room = allow_write(descriptor, "writev", size);
    if (room < 0) return -1;
    if ((size_t)room == size) return pwritev2(descriptor, parts, count, at, 0);
    struct iovec first = parts[0];
    if (first.iov_len > (size_t)room) first.iov_len = (size_t)room;
    return pwritev2(descriptor, &first, 1, at, 0);
}

ssize_t writev(int descriptor, const struct iovec *parts, int count) {
    return write_parts(descriptor, parts, count, -1);
}

ssize_t pwritev(int descriptor, const struct iovec *parts, int count, off_t at) {
    return write_parts(descriptor, parts, count, at);
}

int posix_fallocate(int descriptor, off_t at, off_t size) {
    ssize_t room = allow_write(descriptor, "fallocate", (size_t)size);
    if (room < size) return room < 0 ? errno : ENOSPC;
    return NEXT(posix_fallocate)(descriptor, at, size);
}

int fallocate(int descriptor, int mode, off_t at, off_t size) {
    ssize_t room = allow_write(descriptor, "fallocate", (size_t)size);
    if (room >= 0 && room < size) errno = ENOSPC;
    return room < size ? -1 : NEXT(fallocate)(descriptor, mode, at, size);
}

DIR *opendir(const char *path) {
    bool is_watched = watches_path(AT_FDCWD, path);
    DIR *folder = fails(is_watched, "opendir") ? NULL : NEXT(opendir)(path);
    if (folder && is_watched) watch(dirfd(folder));
    return folder;
}

struct dirent *readdir(DIR *folder) {
    return fails(watches(dirfd(folder)), "readdir") ? NULL : NEXT(readdir)(folder);
}

int closedir(DIR *folder) {
    forget(dirfd(folder));
    return NEXT(closedir)(folder);
}

/* The C library's own calls cannot be replaced, so a watched stream is built on the functions above. */
static ssize_t read_stream(void *descriptor, char *into, size_t size) {
    return read((int)(intptr_t)descriptor, into, size);
}

static ssize_t write_stream(void *descriptor, const char *data, size_t size) {
    size_t done = 0;
    for (ssize_t wrote = 0; wrote >= 0 && (done += (size_t)wrote) < size;)
        wrote = write((int)(intptr_t)descriptor, data + done, size - done);
    return (ssize_t)done;
}

static int seek_stream(void *descriptor, off64_t *at, int whence) {
    *at = lseek((int)(intptr_t)descriptor, *at, whence);
    return *at < 0 ? -1 : 0;
}

static int close_stream(void *descriptor) {
    return close((int)(intptr_t)descriptor);
}

FILE *fopen(const char *path, const char *mode) {
    if (!watches_path(AT_FDCWD, path)) return NEXT(fopen)(path, mode);
    int flags = strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    if (mode[0] != 'r') flags |= O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND);
    if (strchr(mode, 'x')) flags |= O_EXCL;
    int descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (descriptor < 0) return NULL;
    cookie_io_functions_t functions = {read_stream, write_stream, seek_stream, close_stream};
    FILE *stream = fopencookie((void *)(intptr_t)descriptor, mode, functions);
    if (!stream) close(descriptor);
    return stream;
}
