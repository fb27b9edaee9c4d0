/* core/file.h for the runtime-only library: plain local files, without object stores or shared descriptors.
 */
#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct hr_file {
    int descriptor;
    uint64_t size;
    char path[];
};

hr_status hr_file_open(const char *path, hr_file **out, hr_error *err) {
    hr_file *file = *out = malloc(sizeof *file + strlen(path) + 1);
    if (!file) return hr_fail_memory(err);
    memcpy(file->path, path, strlen(path) + 1);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (file->descriptor >= 0 && fstat(file->descriptor, &info) == 0) {
        file->size = (uint64_t)info.st_size;
        return HR_OK;
    }
    hr_status status = hr_fail_errno(err, "%s", path);
    hr_file_close(file);
    *out = NULL;
    return status;
}

void hr_file_close(hr_file *file) {
    if (file && file->descriptor >= 0) close(file->descriptor);
    free(file);
}

const char *hr_file_path(const hr_file *file) {
    return file->path;
}

uint64_t hr_file_size(const hr_file *file) {
    return file->size;
}

hr_status hr_file_read(hr_file *file, uint64_t offset, size_t size, void *into, hr_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, (uint8_t *)into + done, size - done, (off_t)(offset + done));
        if (count == 0) return hr_fail(err, HR_ERR_CORRUPT, "%s: the file is cut off", file->path);
        if (count < 0 && errno != EINTR) return hr_fail_errno(err, "%s", file->path);
        done += count < 0 ? 0 : (size_t)count;
    }
    return HR_OK;
}

static hr_status read_all(hr_file *file, size_t limit, hr_arena *arena, hr_span *out, hr_error *err) {
    *out = (hr_span){NULL, file->size};
    if (file->size > limit)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: the file has more than %zu bytes", file->path, limit);
    uint8_t *bytes = hr_arena_alloc(arena, file->size);
    out->data = bytes;
    return bytes ? hr_file_read(file, 0, file->size, bytes, err) : hr_fail_memory(err);
}

hr_status hr_read_whole_file(const char *path, size_t limit, hr_arena *arena, hr_span *out, hr_error *err) {
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    hr_status status = read_all(file, limit, arena, out, err);
    hr_file_close(file);
    return status;
}
