/* Paths and folders. Functions that return new text give NULL when memory is short. */
#ifndef HR_CORE_PATH_H
#define HR_CORE_PATH_H

#include "core/arena.h"
#include "core/error.h"

typedef enum { HR_PATH_MISSING, HR_PATH_FILE, HR_PATH_FOLDER, HR_PATH_OTHER } hr_path_kind;

/* Follows symbolic links. After HR_PATH_MISSING, errno says why. */
hr_path_kind hr_path_kind_of(const char *path);

/* Fails, with the cause, for a URL whose store cannot say what is there. */
HR_MUST_USE hr_status hr_path_check_store(const char *path, hr_error *err);

/* The same as hr_path_kind_of(), for `name` in `folder`. */
hr_path_kind hr_path_kind_within(const char *folder, const char *name);

/* What follows the last slash. */
const char *hr_path_name(const char *path);

/* What precedes the last slash; "." if there is none. */
const char *hr_path_folder(hr_arena *arena, const char *path);

/* `name` alone if it is absolute, or a URL, which is concealed; or if `folder` is ".". */
const char *hr_path_join(hr_arena *arena, const char *folder, const char *name);

/* Ignores the case of ASCII letters. */
bool hr_path_has_suffix(const char *path, const char *suffix);

/* Where the user's cache keeps our `name`; NULL also if the user has no such folder. */
const char *hr_user_cache_path(hr_arena *arena, const char *name);

/* That it is not there is no failure. A NULL path stands for a lack of memory. */
HR_MUST_USE hr_status hr_remove_file(const char *path, hr_error *err);

/* Creates `path` and any missing folders above it. */
HR_MUST_USE hr_status hr_make_folders(const char *path, hr_error *err);

typedef struct {
    const char *name;
    hr_path_kind kind; /* of what a link points at; HR_PATH_MISSING if it is broken */
} hr_folder_entry;

typedef struct {
    const hr_folder_entry *entries; /* sorted bytewise, without "." and ".." */
    size_t count;
} hr_folder;

HR_MUST_USE hr_status hr_list_folder(const char *path, hr_arena *arena, hr_folder *out, hr_error *err);

#endif
