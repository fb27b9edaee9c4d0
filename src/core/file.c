#include "core/file.h"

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

struct hr_file {
    int descriptor; /* -1 if the process has none to spare: each read then opens the file again */
    struct stat identity;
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

hr_status hr_file_open(const char *path, hr_file **out, hr_error *err) {
    *out = NULL;
    hr_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file) return hr_fail_memory(err);
    memcpy(file->path, path, strlen(path) + 1);
    hr_status status = open_regular(path, &file->descriptor, &file->identity, err);
    if (status != HR_OK) {
        free(file);
        return status;
    }
    if (!reserve_descriptor()) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    *out = file;
    return HR_OK;
}

void hr_file_close(hr_file *file) {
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

static hr_status read_ranges(hr_file *file, const hr_range *ranges, size_t count, hr_error *err) {
    uint64_t size = hr_file_size(file);
    for (size_t i = 0; i < count; i++)
        if (ranges[i].offset > size || ranges[i].size > size - ranges[i].offset)
            return hr_fail(err, HR_ERR_CORRUPT,
                           "%s: the file is cut off: it has %" PRIu64
                           " bytes, but %zu are needed at %" PRIu64,
                           file->path, size, ranges[i].size, ranges[i].offset);
    int descriptor;
    HR_TRY(borrow_descriptor(file, &descriptor, err));
    hr_status status = HR_OK;
    for (size_t i = 0; i < count && status == HR_OK; i++)
        if (ranges[i].size)
            status = read_fully(descriptor, file->path, read_cached(file, descriptor, ranges[i]), err);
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
    int descriptor;
    if (size == 0 || borrow_descriptor(file, &descriptor, NULL) != HR_OK) return;
    posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
    return_descriptor(file, descriptor);
}

bool hr_file_is_cold(const hr_file *file) {
    return atomic_load_explicit(&file->cold_reads_left, memory_order_relaxed) > 0;
}

hr_status hr_read_whole_file(const char *path, size_t limit, hr_arena *arena, hr_span *out, hr_error *err) {
    int descriptor;
    struct stat info;
    HR_TRY(open_regular(path, &descriptor, &info, err));
    size_t size = (size_t)info.st_size;
    uint8_t *data = size <= limit ? hr_arena_alloc(arena, size) : NULL;
    hr_status status;
    if (size > limit)
        status = hr_fail(err, HR_ERR_UNSUPPORTED, "%s: the file has %zu bytes; the limit is %zu", path, size,
                         limit);
    else
        status = data ? read_fully(descriptor, path, (hr_range){0, size, data}, err) : hr_fail_memory(err);
    close(descriptor);
    *out = (hr_span){data, size};
    return status;
}

size_t hr_peek_file(const char *path, void *into, size_t size) {
    int descriptor;
    struct stat info;
    if (open_regular(path, &descriptor, &info, NULL) != HR_OK) return 0;
    size = HR_MIN(size, (size_t)info.st_size);
    hr_status status = read_fully(descriptor, path, (hr_range){0, size, into}, NULL);
    close(descriptor);
    return status == HR_OK ? size : 0;
}
