#include "dataset/steady_source.h"

#include "core/path.h"
#include "core/publishing_lock.h"
#include "core/url.h"
#include "dataset/containers/shard_names.h"
#include "dataset/source_paths.h"

enum { MOST_TRIES = 3, MOST_FILES_OF_A_SET = 4096 };

extern const hr_source_kind hr_source_mindrecord, hr_source_tfrecord, hr_source_webdataset, hr_source_lmdb;

/* The name that `convert` was given, or one beside it: an LMDB is its folder. NULL when memory is short. */
static const char *as_output(const char *path, hr_arena *arena) {
    if (strcmp(hr_path_name(path), "data.mdb") == 0) path = hr_path_folder(arena, path);
    return path ? hr_container_shard_path(arena, path, 0, 1) : NULL;
}

static hr_status settle_paths(hr_text_list paths, const char *folder, hr_arena *arena, hr_error *err) {
    const char *last_folder = "";
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = hr_path_join(arena, folder, paths.values[i]);
        if (path && hr_is_url(path)) continue;
        const char *output = path ? as_output(path, arena) : NULL;
        const char *its_folder = output ? hr_path_folder(arena, output) : NULL;
        if (!its_folder) return hr_fail_memory(err);
        if (strcmp(its_folder, last_folder) != 0) HR_TRY(hr_publication_settle(output, false, err));
        last_folder = its_folder;
        if (paths.count > 1) continue;
        const char *within = hr_arena_printf(arena, "%s/", output); /* it may be a folder of sets */
        HR_TRY(within ? hr_publication_settle(within, false, err) : hr_fail_memory(err));
    }
    return HR_OK;
}

static hr_status settle(hr_text_list paths, const char *folder, hr_error *err) {
    hr_arena arena = {0};
    hr_status status = settle_paths(paths, folder, &arena, err);
    hr_arena_free(&arena);
    return status;
}

static bool are_equal(hr_text_list a, hr_text_list b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) equal = strcmp(a.values[i], b.values[i]) == 0;
    return equal;
}

static bool has_local_pattern(hr_text_list paths) {
    for (size_t i = 0; i < paths.count; i++)
        if (!hr_is_url(paths.values[i]) && strpbrk(paths.values[i], "*?[")) return true;
    return false;
}

static hr_status fail_unsteady(const char *path, hr_error *err) {
    return hr_fail(err, HR_ERR_IO, "%s: the set kept being replaced while it was being opened", path);
}

/* A wildcard matches only some shards while they get their names, so it is expanded until it gives the same.
 */
hr_status hr_resolve_steady_paths(hr_source_files *files, const char *folder, hr_arena *arena,
                                  hr_error *err) {
    const hr_source_files given = *files;
    HR_TRY(settle(given.path, folder, err));
    HR_TRY(hr_resolve_source_paths(files, folder, arena, err));
    if (!has_local_pattern(given.path) || files->path.count > MOST_FILES_OF_A_SET) return HR_OK;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        hr_text_list before = files->path;
        HR_TRY(settle(before, ".", err));
        *files = given;
        HR_TRY(hr_resolve_source_paths(files, folder, arena, err));
        if (are_equal(before, files->path)) break;
    }
    return HR_OK; /* files that others keep adding are no fault */
}

typedef struct {
    hr_digest files;   /* which they are */
    hr_digest folders; /* when a name in them last changed */
} version;

static hr_status add_file(version *seen, const char *path, bool is_lmdb, hr_arena *arena, hr_error *err) {
    const char *folder = hr_path_folder(arena, path);
    if (is_lmdb && hr_path_kind_of(path) == HR_PATH_FOLDER) path = hr_path_join(arena, path, "data.mdb");
    if (!path || !folder) return hr_fail_memory(err);
    struct stat info;
    hr_digest_add_number(&seen->files, stat(path, &info) == 0 ? info.st_ino : 0);
    if (stat(folder, &info) == 0) hr_digest_add(&seen->folders, &info.st_mtim, sizeof info.st_mtim);
    return HR_OK;
}

static hr_status add_set(version *seen, const char *path, const hr_source_kind *kind, hr_arena *arena,
                         hr_error *err) {
    hr_text_list shards = {0};
    if (kind != &hr_source_mindrecord && hr_path_kind_of(path) == HR_PATH_MISSING)
        HR_TRY(hr_find_container_shards(path, arena, &shards, err));
    for (size_t i = 0; i < shards.count; i++)
        HR_TRY(add_file(seen, shards.values[i], kind == &hr_source_lmdb, arena, err));
    return add_file(seen, path, kind == &hr_source_lmdb, arena, err);
}

static hr_status look(const hr_source_kind *kind, hr_text_list paths, version *out, hr_error *err) {
    hr_arena arena = {0};
    *out = (version){0};
    hr_status status = settle(paths, ".", err);
    for (size_t i = 0; i < paths.count && status == HR_OK; i++)
        if (!hr_is_url(paths.values[i])) status = add_set(out, paths.values[i], kind, &arena, err);
    hr_arena_free(&arena);
    return status;
}

static bool is_written_by_convert(const hr_source_kind *kind) {
    return kind == &hr_source_mindrecord || kind == &hr_source_tfrecord || kind == &hr_source_webdataset ||
           kind == &hr_source_lmdb;
}

/* Only MindRecord's shards say which set they are of. The others are one version if no file was replaced
 * while they were opened. */
hr_status hr_source_open_steady(const hr_source_kind *kind, const void *params, const hr_observer *observer,
                                hr_source **out, hr_error *err) {
    if (!is_written_by_convert(kind)) return hr_source_open(kind, params, observer, out, err);
    hr_text_list paths = ((const hr_source_files *)params)->path;
    version before, after;
    *out = NULL;
    HR_TRY(look(kind, paths, &before, err));
    for (int tries = 1;; tries++, before = after) {
        hr_status opened = hr_source_open(kind, params, observer, out, err);
        if (opened == HR_ERR_CANCELLED || opened == HR_ERR_MEMORY) return opened;
        hr_status status = look(kind, paths, &after, opened == HR_OK ? err : NULL);
        if (opened != HR_OK) {
            bool may_have_raced = status == HR_OK && memcmp(&before, &after, sizeof before) != 0;
            if (!may_have_raced || tries == MOST_TRIES) return opened;
            continue;
        }
        if (status == HR_OK && memcmp(&before.files, &after.files, sizeof before.files) == 0) return HR_OK;
        hr_source_close(*out);
        *out = NULL;
        HR_TRY(status);
        if (tries == MOST_TRIES) return fail_unsteady(paths.values[0], err);
    }
}
