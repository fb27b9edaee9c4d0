#include "core/staged_file.h"

#include "core/path.h"
#include "core/remote/chunk_cache.h"
#include "core/remote/upload.h"
#include "core/url.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Writing back is started at this interval, so that the final sync has little left to wait for. */
enum { WRITE_BACK_BYTES = 4 << 20 };

struct hr_staged_file {
    hr_arena arena;
    const char *path, *hidden_path;
    int descriptor;
    size_t unflushed;
    bool exists_hidden;
};

hr_status hr_staged_check_path(const char *path, hr_error *err) {
    if (!hr_is_url(path) || hr_is_s3_url(path)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: only files and s3:// URLs can be written", path);
}

static hr_status create_hidden(hr_staged_file *file, const char *path, hr_error *err) {
    static atomic_uint serial;
    const char *folder = hr_path_folder(&file->arena, path);
    file->path = hr_arena_text(&file->arena, path);
    if (!folder || !file->path) return hr_fail_memory(err);
    HR_TRY(hr_staged_check_path(path, err));
    if (hr_is_url(path)) HR_TRY(hr_chunk_cache_folder(&file->arena, &folder, err));
    do {
        file->hidden_path = hr_arena_printf(&file->arena, "%s/.%.100s.%ld-%u.partial", folder,
                                            hr_path_name(path), (long)getpid(), atomic_fetch_add(&serial, 1));
        if (!file->hidden_path) return hr_fail_memory(err);
        file->descriptor = open(file->hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file->descriptor < 0 && errno == EEXIST);
    if (file->descriptor < 0) return hr_fail_errno(err, "%s: cannot create", path);
    file->exists_hidden = true;
    return HR_OK;
}

hr_status hr_staged_create(const char *path, hr_staged_file **out, hr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    (*out)->descriptor = -1;
    hr_status status = create_hidden(*out, path, err);
    if (status == HR_OK) return HR_OK;
    hr_staged_free(*out);
    *out = NULL;
    return status;
}

hr_status hr_staged_write(hr_staged_file *file, uint64_t offset, const void *data, size_t size,
                          hr_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote =
            pwrite(file->descriptor, (const uint8_t *)data + done, size - done, (off_t)(offset + done));
        if (wrote < 0 && errno == EINTR) continue;
        if (wrote < 0) return hr_fail_errno(err, "%s: cannot write", file->path);
        done += (size_t)wrote;
    }
    file->unflushed += size;
    if (file->unflushed >= WRITE_BACK_BYTES) {
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); /* failures show in the final sync */
        file->unflushed = 0;
    }
    return HR_OK;
}

const char *hr_staged_hidden_path(const hr_staged_file *file) {
    return file->hidden_path;
}

hr_status hr_staged_finish(hr_staged_file *file, hr_error *err) {
    if (fsync(file->descriptor) != 0) return hr_fail_errno(err, "%s: cannot write", file->path);
    return hr_staged_finish_unsynced(file, err);
}

hr_status hr_staged_finish_unsynced(hr_staged_file *file, hr_error *err) {
    int closed = close(file->descriptor);
    file->descriptor = -1;
    return closed == 0 ? HR_OK : hr_fail_errno(err, "%s: cannot write", file->path);
}

hr_status hr_staged_reopen(hr_staged_file *file, hr_error *err) {
    assert(file->descriptor < 0);
    file->descriptor = open(file->hidden_path, O_WRONLY | O_CLOEXEC);
    return file->descriptor >= 0 ? HR_OK : hr_fail_errno(err, "%s: cannot write", file->path);
}

static int rename_unless_taken(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
    if (errno != EINVAL && errno != ENOSYS) return -1;
    /* Network file systems lack that flag, but a link fails just as atomically when the name is taken. */
    if (link(from, to) == 0) return unlink(from);
    if (errno == EEXIST) return -1;
    if (access(to, F_OK) != 0) return rename(from, to);
    errno = EEXIST;
    return -1;
}

hr_status hr_staged_publish(hr_staged_file *file, bool replace, hr_error *err) {
    assert(file->descriptor < 0);
    if (hr_is_url(file->path)) {
        HR_TRY(hr_remote_upload(file->hidden_path, file->path, replace, err));
        file->exists_hidden = unlink(file->hidden_path) != 0;
        return HR_OK;
    }
    int result =
        replace ? rename(file->hidden_path, file->path) : rename_unless_taken(file->hidden_path, file->path);
    if (result != 0 && errno == EEXIST) return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", file->path);
    if (result != 0) return hr_fail_errno(err, "%s: cannot publish", file->path);
    file->exists_hidden = false;
    return HR_OK;
}

void hr_staged_free(hr_staged_file *file) {
    if (!file) return;
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->exists_hidden) unlink(file->hidden_path);
    hr_arena_free(&file->arena);
    free(file);
}

hr_status hr_sync_folder_of(const char *path, hr_error *err) {
    if (hr_is_url(path)) return HR_OK;
    hr_arena arena = {0};
    const char *folder = hr_path_folder(&arena, path);
    if (!folder) return hr_fail_memory(err);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced =
        descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL); /* some cannot sync folders */
    hr_status status = synced ? HR_OK : hr_fail_errno(err, "%s: cannot sync", folder);
    if (descriptor >= 0) close(descriptor);
    hr_arena_free(&arena);
    return status;
}
