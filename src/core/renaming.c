#include "core/renaming.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/hidden_files.h"
#include "core/path.h"
#include "core/staged_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MARKED_BYTES = 4096, DIGEST_DIGITS = sizeof(hr_digest_text) - 1 };

static const char format_name[] = "headrace publishing ", first_line[] = "headrace publishing 1\n";

static hr_status path_of(const hr_renaming *list, const char *name, const char **out, hr_error *err) {
    *out = hr_path_beside(list->arena, list->path, name);
    return *out ? HR_OK : hr_fail_memory(err);
}

static hr_status digest_ends(hr_file *file, hr_digest *digest, hr_error *err) {
    uint8_t bytes[MARKED_BYTES];
    size_t size = HR_MIN(sizeof bytes, hr_file_size(file));
    hr_digest_add_number(digest, hr_file_size(file));
    for (int end = 0; end < 2; end++) {
        HR_TRY(hr_file_read(file, end ? hr_file_size(file) - size : 0, size, bytes, err));
        hr_digest_add(digest, bytes, size);
    }
    return HR_OK;
}

/* Not the inode or the times, so that the folder may be copied. */
static hr_status mark_of(const hr_renaming *list, const char *name, const char **out, hr_error *err) {
    const char *path;
    *out = "";
    if (!name[0]) return HR_OK;
    HR_TRY(path_of(list, name, &path, err));
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(path, &kind, err));
    if (kind == HR_PATH_MISSING) return HR_OK;
    hr_file *file;
    hr_digest digest = {0};
    HR_TRY(hr_file_open(path, &file, err));
    hr_status status = digest_ends(file, &digest, err);
    hr_file_close(file);
    HR_TRY(status);
    *out = hr_arena_text(list->arena, hr_digest_format(digest).text);
    return *out ? HR_OK : hr_fail_memory(err);
}

hr_status hr_renaming_mark(hr_renaming *list, hr_error *err) {
    size_t count;
    hr_rename *steps = hr_renaming_steps(list, &count);
    for (size_t i = 0; i < count; i++) {
        HR_TRY(mark_of(list, steps[i].name, &steps[i].old_mark, err));
        HR_TRY(mark_of(list, steps[i].from, &steps[i].new_mark, err));
        if (steps[i].from[0] && !steps[i].new_mark[0])
            return hr_fail(err, HR_ERR_IO, "%s: its hidden file, %s, was removed while in use", steps[i].name,
                           steps[i].from);
    }
    return HR_OK;
}

static hr_digest_text checksum_of(const uint8_t *data, size_t size) {
    hr_digest digest = {0};
    hr_digest_add(&digest, data, size);
    return hr_digest_format(digest);
}

void hr_renaming_encode(const hr_renaming *list, hr_buffer *out) {
    size_t count;
    const hr_rename *steps = hr_renaming_steps(list, &count);
    hr_buffer_append(out, first_line, strlen(first_line));
    for (size_t i = 0; i < count; i++) {
        const char *fields[] = {steps[i].name, steps[i].from, steps[i].old_mark, steps[i].new_mark};
        for (size_t k = 0; k < HR_COUNTOF(fields); k++)
            hr_buffer_append(out, fields[k], strlen(fields[k]) + 1);
    }
    if (!out->failed) hr_buffer_append(out, checksum_of(out->data, out->size).text, DIGEST_DIGITS);
}

static const char *read_field(hr_cursor *cursor) {
    const char *text = (const char *)cursor->data + cursor->position;
    return hr_read_bytes(cursor, strnlen(text, hr_cursor_left(cursor)) + 1) ? text : "";
}

/* A list may have come with a download, so it reaches only LMDB's file beyond its own folder. */
static bool is_allowed(const hr_rename *step) {
    const char *slash = strchr(step->name, '/'), *from_slash = strchr(step->from, '/');
    if (!step->name[0] || step->name[0] == '/' || strncmp(step->name, "../", 3) == 0) return false;
    if (slash && strcmp(slash, "/data.mdb") != 0) return false;
    if (!step->from[0]) return true;
    if (!from_slash) return step->from[0] == '.';
    size_t folder = (size_t)(from_slash + 1 - step->from);
    return strncmp(step->from, step->name, folder) == 0 && from_slash[1] == '.' &&
           !strchr(from_slash + 1, '/');
}

hr_status hr_renaming_decode(hr_renaming *list, hr_span bytes, hr_error *err) {
    if (!hr_span_starts_with(bytes, format_name) || bytes.size < strlen(first_line) + DIGEST_DIGITS)
        return HR_OK;
    if (!hr_span_starts_with(bytes, first_line))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "%s: this Headrace knows only version 1", list->path);
    hr_cursor cursor = {bytes.data, bytes.size - DIGEST_DIGITS, strlen(first_line), false};
    if (memcmp(checksum_of(bytes.data, cursor.size).text, bytes.data + cursor.size, DIGEST_DIGITS) != 0)
        return HR_OK;
    while (hr_cursor_left(&cursor) > 0) {
        hr_rename step;
        const char **fields[] = {&step.name, &step.from, &step.old_mark, &step.new_mark};
        for (size_t k = 0; k < HR_COUNTOF(fields); k++) *fields[k] = read_field(&cursor);
        if (cursor.failed || !is_allowed(&step))
            return hr_fail(err, HR_ERR_CORRUPT, "%s: this is not a list that Headrace wrote", list->path);
        hr_buffer_append(&list->steps, &step, sizeof step);
    }
    return list->steps.failed ? hr_fail_memory(err) : HR_OK;
}

static bool is_in_subfolder(const hr_rename *step) {
    return strchr(step->name, '/') != NULL;
}

static hr_status remove_old(const hr_renaming *list, const hr_rename *step, hr_error *err) {
    const char *path;
    HR_TRY(path_of(list, step->name, &path, err));
    HR_TRY(hr_remove_file(path, err));
    if (!is_in_subfolder(step)) return HR_OK;
    HR_TRY(hr_remove_file(hr_path_beside(list->arena, path, "lock.mdb"), err));
    if (step->from[0]) return HR_OK;
    const char *folder = hr_path_folder(list->arena, path);
    if (!folder) return hr_fail_memory(err);
    hr_remove_abandoned_files(path, NULL);
    bool is_settled = rmdir(folder) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == ENOTDIR;
    return is_settled ? HR_OK : hr_fail_errno(err, "%s: cannot remove", folder);
}

static hr_status bring_new(const hr_renaming *list, const hr_rename *step, hr_error *err) {
    const char *path, *from;
    HR_TRY(path_of(list, step->name, &path, err));
    HR_TRY(path_of(list, step->from, &from, err));
    if (is_in_subfolder(step)) {
        const char *folder = hr_path_folder(list->arena, path);
        HR_TRY(folder ? hr_make_folders(folder, err) : hr_fail_memory(err));
    }
    /* A hidden file that is gone has been given its name already. */
    if (rename(from, path) != 0 && (errno != ENOENT || hr_path_kind_of(path) != HR_PATH_FILE))
        return hr_fail_errno(err, "%s: cannot publish", path);
    return is_in_subfolder(step) ? hr_sync_folder_of(path, err) : HR_OK;
}

/* Without `withdraws`, new files are renamed over the old. That is safe to repeat, and to do twice at once.
 */
static hr_status carry_out(const hr_renaming *list, bool withdraws, hr_error *err) {
    size_t count;
    const hr_rename *steps = hr_renaming_steps(list, &count);
    bool has_removed = false;
    for (size_t i = count; i-- > 0;) {
        if (steps[i].from[0] && !(withdraws && steps[i].old_mark[0])) continue;
        HR_TRY(remove_old(list, &steps[i], err));
        has_removed = true;
    }
    if (has_removed) HR_TRY(hr_sync_folder_of(list->path, err));
    for (size_t i = 0; i < count; i++)
        if (steps[i].from[0]) HR_TRY(bring_new(list, &steps[i], err));
    return hr_sync_folder_of(list->path, err);
}

hr_status hr_renaming_run(const hr_renaming *list, hr_error *err) {
    return carry_out(list, true, err);
}

/* A link may have come with the list and lead anywhere. Behind one, only a file that a writer left there may
 * be given its name, and nothing is removed. */
static hr_status check_reach(const hr_renaming *list, const hr_rename *step, hr_error *err) {
    if (!is_in_subfolder(step)) return HR_OK;
    if (strchr(step->from, '/') && hr_is_partial_name(hr_path_name(step->from))) return HR_OK;
    const char *path;
    HR_TRY(path_of(list, step->name, &path, err));
    const char *folder = hr_path_folder(list->arena, path);
    if (!folder) return hr_fail_memory(err);
    struct stat info;
    if (lstat(folder, &info) != 0) return errno == ENOENT ? HR_OK : hr_fail_errno(err, "%s", folder);
    if (!S_ISLNK(info.st_mode)) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "%s: this list would change %s, which lies behind a link; remove the link if it is of an "
                   "older set, or else this file",
                   list->path, step->name);
}

static hr_status examine(const hr_renaming *list, const hr_rename *step, bool *is_old, bool *can_be_done,
                         hr_error *err) {
    const char *named, *hidden;
    HR_TRY(mark_of(list, step->from, &hidden, err));
    HR_TRY(mark_of(list, step->name, &named, err));
    *is_old = strcmp(named, step->old_mark) == 0;
    bool is_done = !hidden[0] && strcmp(named, step->new_mark) == 0;
    *can_be_done = is_done || (strcmp(hidden, step->new_mark) == 0 && (*is_old || !named[0]));
    return HR_OK;
}

hr_status hr_renaming_complete(const hr_renaming *list, hr_error *err) {
    size_t count;
    const hr_rename *steps = hr_renaming_steps(list, &count);
    const char *changed = NULL;
    bool old_set_is_whole = true;
    for (size_t i = 0; i < count; i++) {
        bool is_old, can_be_done;
        HR_TRY(check_reach(list, &steps[i], err));
        HR_TRY(examine(list, &steps[i], &is_old, &can_be_done, err));
        old_set_is_whole &= is_old;
        if (!can_be_done && !changed) changed = steps[i].name;
    }
    if (!changed) return count > 0 ? carry_out(list, false, err) : HR_OK;
    if (old_set_is_whole) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "%s: a writer stopped while it put a set in place, and %s has been changed since; remove "
                   "this file to use the others as they are",
                   list->path, changed);
}
