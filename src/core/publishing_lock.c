#include "core/publishing_lock.h"

#include "core/file.h"
#include "core/hidden_files.h"
#include "core/path.h"
#include "core/renaming.h"
#include "core/url.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_LIST = 64 << 20 };

/* In a folder like /tmp, another user's list must not remove what that user could not. */
static hr_status check_author(const hr_lock_file *lock, hr_arena *arena, hr_error *err) {
    struct stat list, folder;
    const char *folder_path = hr_path_folder(arena, lock->path);
    if (!folder_path) return hr_fail_memory(err);
    if (fstat(lock->descriptor, &list) != 0 || stat(folder_path, &folder) != 0)
        return hr_fail_errno(err, "%s", lock->path);
    if (!(folder.st_mode & S_ISVTX) || list.st_uid == geteuid()) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: only its owner can", lock->path);
}

static hr_status complete_list(const hr_lock_file *lock, const hr_renaming *list, hr_error *err) {
    if (list->steps.size == 0) return HR_OK;
    hr_status status = check_author(lock, list->arena, err);
    if (status == HR_OK && fsync(lock->descriptor) != 0) status = hr_fail_errno(err, "%s", lock->path);
    if (status == HR_OK) status = hr_renaming_complete(list, err);
    if (status == HR_ERR_IO) hr_error_prefix(err, "cannot put in place a set whose writer has stopped");
    return status;
}

/* Shards are numbered, and patterns vary, after what this compares. */
static bool may_concern(const hr_renaming *list, const char *name) {
    size_t count, stem = strcspn(name, "0123456789-.*?[{");
    const hr_rename *steps = hr_renaming_steps(list, &count);
    return count == 0 || strncmp(steps->name, name, stem) == 0;
}

/* Lets go of the lock. `wanted` is the name that a reader is after, or NULL. */
static hr_status clear_leftover(hr_lock_file *lock, const char *wanted, hr_error *err) {
    hr_arena arena = {0};
    hr_renaming list = {.path = lock->path, .arena = &arena};
    hr_span bytes;
    hr_status status = hr_read_whole_file(lock->path, LARGEST_LIST, &arena, &bytes, err);
    if (status == HR_OK) status = hr_renaming_decode(&list, bytes, err);
    if (status == HR_OK) status = complete_list(lock, &list, err);
    bool is_complete = status == HR_OK;
    if (is_complete) status = hr_lock_remove(lock, err);
    if (wanted && (is_complete || !may_concern(&list, wanted))) status = HR_OK;
    hr_lock_abandon(lock);
    hr_buffer_free(&list.steps);
    hr_arena_free(&arena);
    return status;
}

static hr_status settle(const char *list_path, const char *wanted, hr_error *err) {
    if (!list_path) return hr_fail_memory(err);
    if (hr_path_kind_of(list_path) == HR_PATH_MISSING) /* if the folder is wrong, the caller will say so */
        return errno == EIO || errno == ENOMEM ? hr_fail_errno(err, "%s", list_path) : HR_OK;
    /* The files of a writer whose list we may not read are not for us either. */
    if (wanted && access(list_path, R_OK) != 0 && errno == EACCES) return HR_OK;
    hr_lock_file lock = {0};
    HR_TRY(hr_lock_take(&lock, list_path, (hr_lock_options){.only_leftovers = true}, err));
    return lock.path ? clear_leftover(&lock, wanted, err) : HR_OK;
}

hr_status hr_publication_settle(const char *path, bool is_writer, hr_error *err) {
    if (hr_is_url(path)) return HR_OK;
    hr_arena arena = {0};
    hr_status status =
        settle(hr_path_beside(&arena, path, HR_PUBLISHING_NAME), is_writer ? NULL : hr_path_name(path), err);
    hr_arena_free(&arena);
    return status;
}

bool hr_publication_is_pending(const char *path) {
    char list_path[PATH_MAX];
    int length = snprintf(list_path, sizeof list_path, "%.*s" HR_PUBLISHING_NAME,
                          (int)(hr_path_name(path) - path), path);
    return length < PATH_MAX && hr_path_kind_of(list_path) == HR_PATH_FILE;
}

hr_status hr_take_publishing_lock(hr_lock_file *lock, const char *list_path, hr_error *err) {
    for (;;) {
        HR_TRY(hr_lock_take(lock, list_path, (hr_lock_options){0}, err));
        if (!lock->is_leftover) return HR_OK;
        HR_TRY(clear_leftover(lock, NULL, err));
    }
}
