#include "core/path.h"

#include "core/buffer.h"
#include "core/failure_watch.h"
#include "core/remote/lookup.h"
#include "core/remote/upload.h"
#include "core/url.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static hr_path_kind kind_within(int folder, const char *path) {
    struct stat info;
    if (fstatat(folder, path, &info, 0) != 0) {
        hr_note_file_failure(path);
        return HR_PATH_MISSING;
    }
    if (S_ISDIR(info.st_mode)) return HR_PATH_FOLDER;
    return S_ISREG(info.st_mode) ? HR_PATH_FILE : HR_PATH_OTHER;
}

hr_path_kind hr_path_kind_of(const char *path) {
    if (!hr_is_url(path)) return kind_within(AT_FDCWD, path);
    hr_remote_info info;
    bool is_known = hr_remote_look_up(path, &info, NULL) == HR_OK;
    errno = is_known ? ENOENT : EREMOTEIO;
    return is_known ? info.kind : HR_PATH_MISSING;
}

hr_status hr_path_check_store(const char *path, hr_error *err) {
    hr_remote_info info;
    return hr_is_url(path) ? hr_remote_look_up(path, &info, err) : HR_OK;
}

hr_path_kind hr_path_kind_within(const char *folder, const char *name) {
    if (name[0] == '/' || hr_is_url(name)) return hr_path_kind_of(name);
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s%s%s", folder, hr_path_has_suffix(folder, "/") ? "" : "/",
                         name) < (int)sizeof path;
    return fits ? hr_path_kind_of(path) : HR_PATH_MISSING;
}

const char *hr_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *hr_path_folder(hr_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) return ".";
    return slash == path ? "/" : hr_arena_printf(arena, "%.*s", (int)(slash - path), path);
}

const char *hr_path_join(hr_arena *arena, const char *folder, const char *name) {
    bool stands_alone = name[0] == '/' || hr_is_url(name) || strcmp(folder, ".") == 0;
    if (stands_alone) return (name = hr_url_conceal(arena, name)) ? hr_arena_text(arena, name) : NULL;
    return hr_arena_printf(arena, "%s%s%s", folder, hr_path_has_suffix(folder, "/") ? "" : "/", name);
}

bool hr_path_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}

const char *hr_user_cache_path(hr_arena *arena, const char *name) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!cache || cache[0] != '/') cache = home && home[0] ? hr_path_join(arena, home, ".cache") : NULL;
    return cache ? hr_arena_printf(arena, "%s/headrace/%s", cache, name) : NULL;
}

hr_status hr_remove_file(const char *path, hr_error *err) {
    if (!path) return hr_fail_memory(err);
    if (hr_is_url(path)) return hr_remote_delete(path, err);
    return unlink(path) == 0 || errno == ENOENT ? HR_OK : hr_fail_errno(err, "%s: cannot remove", path);
}

static hr_status make_folder(const char *path, hr_error *err) {
    if (mkdir(path, 0777) == 0) return HR_OK;
    int refusal = errno;
    hr_path_kind kind = hr_path_kind_of(path);
    if (kind == HR_PATH_FOLDER) return HR_OK;
    /* If something is there that cannot be looked at, that is the cause. */
    if (refusal != EEXIST || kind != HR_PATH_MISSING || errno == ENOENT) errno = refusal;
    return hr_fail_errno(err, "%s: cannot create the folder", path);
}

hr_status hr_make_folders(const char *path, hr_error *err) {
    if (hr_is_url(path))
        return hr_fail(err, HR_ERR_INVALID, "%s: this must be a local folder, not a URL", path);
    char *partial = strdup(path);
    if (!partial) return hr_fail_memory(err);
    hr_status status = HR_OK;
    for (size_t end = 1, length = strlen(path); end <= length && status == HR_OK; end++) {
        if (end < length && path[end] != '/') continue;
        partial[end] = '\0';
        status = make_folder(partial, err);
        partial[end] = path[end];
    }
    free(partial);
    return status;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const hr_folder_entry *)a)->name, ((const hr_folder_entry *)b)->name);
}

static hr_path_kind kind_of_entry(DIR *folder, const struct dirent *entry) {
    if (entry->d_type == DT_REG) return HR_PATH_FILE;
    if (entry->d_type == DT_DIR) return HR_PATH_FOLDER;
    return kind_within(dirfd(folder), entry->d_name);
}

/* A caller that wants no message takes the folder for empty. */
static hr_status fail_to_list(const char *path, hr_error *err) {
    if (!err) hr_note_file_failure(path);
    return hr_fail_errno(err, "%s", path);
}

static hr_status read_entries(DIR *folder, const char *path, hr_arena *arena, hr_buffer *entries,
                              hr_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(folder);
        if (!found) return errno ? fail_to_list(path, err) : HR_OK;
        if (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0) continue;
        hr_folder_entry entry = {hr_arena_text(arena, found->d_name), kind_of_entry(folder, found)};
        hr_buffer_append(entries, &entry, sizeof entry);
        if (!entry.name || entries->failed) return hr_fail_memory(err);
    }
}

hr_status hr_list_folder(const char *path, hr_arena *arena, hr_folder *out, hr_error *err) {
    if (hr_is_url(path)) return hr_remote_list(path, arena, out, err);
    DIR *folder = opendir(path);
    if (!folder) return fail_to_list(path, err);
    hr_buffer found = {0};
    hr_status status = read_entries(folder, path, arena, &found, err);
    closedir(folder);
    hr_folder_entry *entries = hr_arena_copy(arena, found.data, found.size);
    *out = (hr_folder){entries, found.size / sizeof *entries};
    hr_buffer_free(&found);
    if (status != HR_OK) return status;
    if (!entries) return hr_fail_memory(err);
    qsort(entries, out->count, sizeof *entries, compare_entries);
    return HR_OK;
}
