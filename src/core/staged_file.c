#include "core/staged_file.h"

#include "core/hidden_files.h"
#include "core/remote/chunk_cache.h"
#include "core/remote/upload.h"
#include "core/url.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writing back is started at this interval, so that the final sync has little left to wait for. */
enum { WRITE_BACK_BYTES = 4 << 20 };

struct hr_staged_file {
    hr_arena arena;
    const char *path, *hidden_path;
    int descriptor;
    size_t unflushed;
    bool is_removed_when_freed;
};

hr_status hr_staged_check_path(const char *path, hr_error *err) {
    if (!hr_is_url(path) || hr_is_s3_url(path)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: only files and s3:// URLs can be written", path);
}

hr_status hr_look_at_output(const char *path, hr_path_kind *kind, hr_error *err) {
    *kind = hr_path_kind_of(path);
    if (*kind != HR_PATH_MISSING || errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return HR_OK;
    return hr_is_url(path) ? HR_OK : hr_fail_errno(err, "%s", path); /* a store may allow only uploads */
}

/* A rename would put a file in the place of /dev/null, or of /dev/stdout, which is a link into /proc. */
static hr_status refuse_device(const char *path, hr_error *err) {
    static const char descriptors[] = "/proc/";
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(path, &kind, err));
    char target[sizeof descriptors] = "";
    bool is_descriptor = kind == HR_PATH_FILE && readlink(path, target, sizeof target - 1) > 0 &&
                         strcmp(target, descriptors) == 0;
    if (kind != HR_PATH_OTHER && !is_descriptor) return HR_OK;
    return hr_fail(err, HR_ERR_EXISTS, "%s: exists, and is not a file", path);
}

static hr_status create_hidden(hr_staged_file *file, hr_error *err) {
    const char *place = file->path;
    HR_TRY(hr_staged_check_path(file->path, err));
    if (hr_is_url(file->path)) {
        const char *folder;
        HR_TRY(hr_chunk_cache_folder(&file->arena, &folder, err));
        place = hr_arena_printf(&file->arena, "%s/%s", folder, hr_path_name(file->path));
        if (!place) return hr_fail_memory(err);
    } else {
        HR_TRY(refuse_device(file->path, err));
    }
    hr_remove_abandoned_files_once(place);
    do {
        file->hidden_path = hr_partial_path(&file->arena, place);
        if (!file->hidden_path) return hr_fail_memory(err);
        file->descriptor = open(file->hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file->descriptor < 0 && errno == EEXIST);
    if (file->descriptor < 0) return hr_fail_errno(err, "%s: cannot create", file->path);
    file->is_removed_when_freed = true;
    return HR_OK;
}

/* Without `hidden_path`, it creates the file. */
static hr_status new_staged(const char *path, const char *hidden_path, hr_staged_file **out, hr_error *err) {
    hr_staged_file *file = calloc(1, sizeof *file);
    *out = NULL;
    if (!file) return hr_fail_memory(err);
    file->descriptor = -1;
    file->path = hr_arena_text(&file->arena, path);
    if (hidden_path) file->hidden_path = hr_arena_text(&file->arena, hidden_path);
    hr_status status = !file->path || (hidden_path && !file->hidden_path) ? hr_fail_memory(err) : HR_OK;
    if (status == HR_OK && !hidden_path) status = create_hidden(file, err);
    if (status == HR_OK)
        *out = file;
    else
        hr_staged_free(file);
    return status;
}

hr_status hr_staged_create(const char *path, hr_staged_file **out, hr_error *err) {
    return new_staged(path, NULL, out, err);
}

hr_status hr_staged_adopt(const char *path, const char *hidden_path, hr_staged_file **out, hr_error *err) {
    return new_staged(path, hidden_path, out, err);
}

hr_status hr_staged_rename_hidden(hr_staged_file *file, const char *hidden_path, hr_error *err) {
    const char *copy = hr_arena_text(&file->arena, hidden_path);
    if (!copy) return hr_fail_memory(err);
    if (rename(file->hidden_path, copy) != 0) return hr_fail_errno(err, "%s: cannot create", copy);
    file->hidden_path = copy;
    return HR_OK;
}

void hr_staged_keep(hr_staged_file *file) {
    file->is_removed_when_freed = false;
}

hr_status hr_write_at(int descriptor, const char *path, uint64_t offset, const void *data, size_t size,
                      hr_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(descriptor, (const uint8_t *)data + done, size - done, (off_t)(offset + done));
        if (wrote < 0 && errno == EINTR) continue;
        if (wrote < 0) return hr_fail_errno(err, "%s: cannot write", path);
        done += (size_t)wrote;
    }
    return HR_OK;
}

hr_status hr_staged_write(hr_staged_file *file, uint64_t offset, const void *data, size_t size,
                          hr_error *err) {
    HR_TRY(hr_write_at(file->descriptor, file->path, offset, data, size, err));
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

hr_status hr_staged_sync(hr_staged_file *file, hr_error *err) {
    if (file->descriptor < 0 || fsync(file->descriptor) == 0) return HR_OK;
    return hr_fail_errno(err, "%s: cannot write", file->path);
}

static hr_status close_hidden(hr_staged_file *file, hr_error *err) {
    int closed = close(file->descriptor);
    file->descriptor = -1;
    return closed == 0 ? HR_OK : hr_fail_errno(err, "%s: cannot write", file->path);
}

hr_status hr_staged_finish(hr_staged_file *file, hr_error *err) {
    HR_TRY(hr_staged_sync(file, err));
    return close_hidden(file, err);
}

hr_status hr_staged_reopen(hr_staged_file *file, hr_error *err) {
    assert(file->descriptor < 0);
    file->descriptor = open(file->hidden_path, O_WRONLY | O_CLOEXEC);
    return file->descriptor >= 0 ? HR_OK : hr_fail_errno(err, "%s: cannot write", file->path);
}

hr_status hr_staged_reopen_at(hr_staged_file *file, uint64_t size, hr_error *err) {
    HR_TRY(hr_staged_reopen(file, err));
    struct stat info;
    if (fstat(file->descriptor, &info) != 0) return hr_fail_errno(err, "%s", file->hidden_path);
    if ((uint64_t)info.st_size < size)
        return hr_fail(err, HR_ERR_CORRUPT, "%s is cut off", file->hidden_path);
    if (ftruncate(file->descriptor, (off_t)size) == 0) return HR_OK;
    return hr_fail_errno(err, "%s: cannot write", file->path);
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
        file->is_removed_when_freed = unlink(file->hidden_path) != 0;
        return HR_OK;
    }
    int result =
        replace ? rename(file->hidden_path, file->path) : rename_unless_taken(file->hidden_path, file->path);
    if (result != 0 && errno == EEXIST) return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", file->path);
    if (result != 0) return hr_fail_errno(err, "%s: cannot publish", file->path);
    file->is_removed_when_freed = false;
    return HR_OK;
}

hr_status hr_staged_commit(hr_staged_file *file, bool replace, hr_error *err) {
    HR_TRY(hr_staged_finish(file, err));
    HR_TRY(hr_staged_publish(file, replace, err));
    return hr_sync_folder_of(file->path, err);
}

hr_status hr_staged_commit_unsynced(hr_staged_file *file, bool replace, hr_error *err) {
    HR_TRY(close_hidden(file, err));
    return hr_staged_publish(file, replace, err);
}

hr_status hr_write_whole_file(const char *path, const void *data, size_t size, bool replace, hr_error *err) {
    hr_staged_file *file;
    HR_TRY(hr_staged_create(path, &file, err));
    hr_status status = hr_staged_write(file, 0, data, size, err);
    if (status == HR_OK) status = hr_staged_commit(file, replace, err);
    hr_staged_free(file);
    return status;
}

void hr_staged_free(hr_staged_file *file) {
    if (!file) return;
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->is_removed_when_freed && file->hidden_path) unlink(file->hidden_path);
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
