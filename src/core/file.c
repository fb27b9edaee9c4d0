#include "core/file.h"

#include "core/coarse_clock.h"
#include "core/failure_watch.h"
#include "core/remote/object.h"
#include "core/remote/process.h"
#include "core/url.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Hints that work make reads look warm, so a file stays cold for this many reads after one that waited. */
enum { READS_TO_WARM_UP = 2048 };

/* After so large a read, a look at whether the file has changed costs next to nothing. */
enum { ALWAYS_CHECKED_BYTES = 32 << 10 };

enum { OPENED_AT_A_TIME = 32, LONGEST_RUN_UP = 32 << 20 };

struct hr_file {
    hr_object *object; /* NULL for a local file */
    int descriptor;    /* -1 if the process has none to spare: each read then opens the file again */
    struct stat identity;
    _Atomic int64_t checked_at; /* the tick of the coarse clock in which it was last seen unchanged */
    atomic_int cold_reads_left;
    atomic_bool cannot_probe; /* the file system does not say whether a read would wait */
    char path[];
};

static atomic_size_t kept_descriptors;
static _Thread_local const hr_file_watcher *thread_watcher;

static bool reserve_descriptor(void) {
    struct rlimit limit;
    size_t allowed = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 0;
    if (atomic_fetch_add(&kept_descriptors, 1) < allowed) return true;
    atomic_fetch_sub(&kept_descriptors, 1);
    return false;
}

static hr_status open_regular(const char *path, int *descriptor, struct stat *info, hr_error *err) {
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a named pipe must not hang us */
    if (*descriptor < 0) return hr_fail_errno(err, "%s", path);
    hr_status status = HR_OK;
    if (fstat(*descriptor, info) != 0)
        status = hr_fail_errno(err, "%s", path);
    else if (!S_ISREG(info->st_mode))
        status = hr_fail(err, HR_ERR_IO, "%s: not a regular file", path);
    if (status != HR_OK) close(*descriptor);
    return status;
}

static hr_status read_fully(int descriptor, const char *path, hr_range range, hr_error *err) {
    for (size_t done = 0; done < range.size;) {
        ssize_t got =
            pread(descriptor, (uint8_t *)range.into + done, range.size - done, (off_t)(range.offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return hr_fail_errno(err, "%s", path);
        if (got == 0)
            return hr_fail(err, HR_ERR_CORRUPT, "%s: the file shrank while it was being read", path);
        done += (size_t)got;
    }
    return HR_OK;
}

static hr_status open_remote(hr_file *file, hr_error *err) {
    file->descriptor = -1;
    hr_object *object;
    HR_TRY(hr_object_open(file->path, &object, err));
    file->object = object;
    file->identity.st_size = (off_t)object->info.size;
    return HR_OK;
}

hr_status hr_file_open(const char *path, hr_file **out, hr_error *err) {
    *out = NULL;
    hr_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file) return hr_fail_memory(err);
    memcpy(file->path, path, strlen(path) + 1);
    hr_status status = hr_is_url(path) ? open_remote(file, err)
                                       : open_regular(path, &file->descriptor, &file->identity, err);
    if (status != HR_OK) {
        free(file);
        return status;
    }
    file->checked_at = hr_coarse_nanoseconds();
    if (!file->object && !reserve_descriptor()) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    *out = file;
    return HR_OK;
}

void hr_file_close(hr_file *file) {
    if (file) hr_object_close(file->object);
    if (file && file->descriptor >= 0) {
        close(file->descriptor);
        atomic_fetch_sub(&kept_descriptors, 1);
    }
    free(file);
}

const char *hr_file_path(const hr_file *file) {
    return file->path;
}

uint64_t hr_file_size(const hr_file *file) {
    return (uint64_t)file->identity.st_size;
}

const struct stat *hr_file_info(const hr_file *file) {
    return &file->identity;
}

const hr_digest *hr_file_remote_identity(const hr_file *file) {
    return file->object ? &file->object->identity : NULL;
}

static hr_status borrow_descriptor(const hr_file *file, int *descriptor, hr_error *err) {
    *descriptor = file->descriptor;
    if (*descriptor >= 0) return HR_OK;
    struct stat now;
    HR_TRY(open_regular(file->path, descriptor, &now, err));
    if (now.st_dev == file->identity.st_dev && now.st_ino == file->identity.st_ino) return HR_OK;
    close(*descriptor);
    return hr_fail(err, HR_ERR_IO, "%s: the file was replaced while it was being read", file->path);
}

static void return_descriptor(const hr_file *file, int descriptor) {
    if (file->descriptor < 0) close(descriptor);
}

/* Takes what the page cache holds of the range, and notes whether that was all. Returns what is left. */
static hr_range read_cached(hr_file *file, int descriptor, hr_range range) {
    if (atomic_load_explicit(&file->cannot_probe, memory_order_relaxed)) return range;
    struct iovec vector = {range.into, range.size};
    ssize_t got = preadv2(descriptor, &vector, 1, (off_t)range.offset, RWF_NOWAIT);
    if (got < 0 && errno != EAGAIN) atomic_store_explicit(&file->cannot_probe, true, memory_order_relaxed);
    size_t done = got < 0 ? 0 : (size_t)got;
    int left = atomic_load_explicit(&file->cold_reads_left, memory_order_relaxed);
    if (done < range.size || left > 0)
        atomic_store_explicit(&file->cold_reads_left, done < range.size ? READS_TO_WARM_UP : left - 1,
                              memory_order_relaxed);
    return (hr_range){range.offset + done, range.size - done, (uint8_t *)range.into + done};
}

/* A file that is rewritten in place would give old and new bytes mixed. Small reads, whose time this would
 * double, look once in each tick of the kernel's clock. */
static hr_status check_unchanged(hr_file *file, int descriptor, size_t bytes_read, hr_error *err) {
    int64_t tick = hr_coarse_nanoseconds();
    bool is_recent = atomic_load_explicit(&file->checked_at, memory_order_relaxed) == tick;
    if (is_recent && bytes_read < ALWAYS_CHECKED_BYTES) return HR_OK;
    struct stat now;
    if (fstat(descriptor, &now) != 0) return hr_fail_errno(err, "%s", file->path);
    const struct stat *then = &file->identity;
    bool is_same = now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
                   now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
    if (!is_recent || !is_same)
        atomic_store_explicit(&file->checked_at, is_same ? tick : -1, memory_order_relaxed);
    if (is_same) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: the file %s while it was being read", file->path,
                   now.st_size < then->st_size ? "shrank" : "changed");
}

static hr_status read_remote(hr_file *file, const hr_range *ranges, size_t count, hr_error *err) {
    hr_status status = HR_OK;
    for (size_t i = 0; i < count && status == HR_OK; i++)
        status = hr_object_read(file->object, ranges[i], err);
    if (status != HR_OK) hr_error_prefix(err, "%s", file->path);
    return status;
}

static hr_status read_ranges(hr_file *file, const hr_range *ranges, size_t count, hr_error *err) {
    uint64_t size = hr_file_size(file);
    for (size_t i = 0; i < count; i++)
        if (ranges[i].offset > size || ranges[i].size > size - ranges[i].offset)
            return hr_fail(err, HR_ERR_CORRUPT,
                           "%s: the file is cut off: it has %" PRIu64
                           " bytes, but %zu are needed at %" PRIu64,
                           file->path, size, ranges[i].size, ranges[i].offset);
    if (file->object) return read_remote(file, ranges, count, err);
    int descriptor;
    HR_TRY(borrow_descriptor(file, &descriptor, err));
    hr_status status = HR_OK;
    size_t bytes_read = 0;
    for (size_t i = 0; i < count && status == HR_OK; bytes_read += ranges[i++].size)
        if (ranges[i].size)
            status = read_fully(descriptor, file->path, read_cached(file, descriptor, ranges[i]), err);
    if (status == HR_OK) status = check_unchanged(file, descriptor, bytes_read, err);
    return_descriptor(file, descriptor);
    return status;
}

const hr_file_watcher *hr_file_watch_reads(const hr_file_watcher *watcher) {
    const hr_file_watcher *previous = thread_watcher;
    thread_watcher = watcher;
    return previous;
}

hr_status hr_file_read_ranges(hr_file *file, const hr_range *ranges, size_t count, hr_error *err) {
    const hr_file_watcher *watcher = thread_watcher;
    if (watcher) watcher->before(watcher->context);
    hr_status status = read_ranges(file, ranges, count, err);
    if (watcher) watcher->after(watcher->context);
    return status;
}

hr_status hr_file_read(hr_file *file, uint64_t offset, size_t size, void *into, hr_error *err) {
    return hr_file_read_ranges(file, &(hr_range){offset, size, into}, 1, err);
}

void hr_file_prefetch(hr_file *file, uint64_t offset, uint64_t size) {
    if (file->object) {
        offset = HR_MIN(offset, hr_file_size(file));
        hr_object_prefetch(file->object, offset, HR_MIN(size, hr_file_size(file) - offset));
        return;
    }
    int descriptor;
    if (size == 0 || borrow_descriptor(file, &descriptor, NULL) != HR_OK) return;
    posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
    return_descriptor(file, descriptor);
}

void hr_file_expect_rest(hr_file *file, uint64_t offset) {
    /* As far ahead as the reader has come, so that a look at the start fetches no more than that. */
    if (file->object) hr_file_prefetch(file, offset, HR_MIN(2 * offset, LONGEST_RUN_UP));
}

static hr_status open_and_touch(void *paths, size_t index, hr_error *err) {
    hr_file *file;
    hr_status status = hr_file_open(((const char **)paths)[index], &file, err);
    uint8_t first;
    if (status == HR_OK) status = hr_file_read(file, 0, HR_MIN(1, hr_file_size(file)), &first, err);
    hr_file_close(file);
    return status == HR_ERR_CANCELLED ? status : HR_OK; /* the real opening tells of any other */
}

hr_status hr_files_expect(const char *const *paths, size_t count, hr_error *err) {
    if (count < 2 || !hr_is_url(paths[0])) return HR_OK;
    return hr_remote_run_all(count, OPENED_AT_A_TIME, open_and_touch, (void *)paths, err);
}

bool hr_file_is_cold(const hr_file *file) {
    return atomic_load_explicit(&file->cold_reads_left, memory_order_relaxed) > 0;
}

/* Reads all of a file into `arena`; or without one, its start into the range's own room. */
static hr_status read_start(const char *path, size_t limit, hr_arena *arena, hr_range *range, hr_error *err) {
    hr_file *remote = NULL;
    int descriptor = -1;
    struct stat info;
    HR_TRY(hr_is_url(path) ? hr_file_open(path, &remote, err) : open_regular(path, &descriptor, &info, err));
    size_t size = remote ? hr_file_size(remote) : (size_t)info.st_size;
    range->size = arena ? size : HR_MIN(size, limit);
    if (arena && size <= limit) range->into = hr_arena_alloc(arena, size);
    hr_status status;
    if (arena && size > limit)
        status = hr_fail(err, HR_ERR_UNSUPPORTED, "%s: the file has %zu bytes; the limit is %zu", path, size,
                         limit);
    else if (!range->into)
        status = hr_fail_memory(err);
    else
        status = remote ? read_remote(remote, range, 1, err) : read_fully(descriptor, path, *range, err);
    if (descriptor >= 0) close(descriptor);
    hr_file_close(remote);
    return status;
}

hr_status hr_read_whole_file(const char *path, size_t limit, hr_arena *arena, hr_span *out, hr_error *err) {
    hr_range whole = {0};
    hr_status status = read_start(path, limit, arena, &whole, err);
    *out = (hr_span){whole.into, whole.size};
    return status;
}

size_t hr_peek_file(const char *path, void *into, size_t size) {
    hr_range start = {.into = into};
    errno = 0;
    if (read_start(path, size, NULL, &start, NULL) == HR_OK) return start.size;
    if (!hr_is_url(path)) hr_note_file_failure(path);
    return 0;
}
