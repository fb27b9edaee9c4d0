#include "core/path_pattern.h"

#include "core/limits.h"
#include "core/path.h"
#include "core/url.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 32 };

typedef struct {
    hr_arena *arena;
    hr_buffer *paths;
    size_t literal; /* how much of the pattern is a folder that exists, whatever characters it has */
    int depth;
} expansion;

typedef struct {
    const char *open, *close;
    bool is_range;
    long first, last;
    int width; /* to pad with zeros to */
} brace_group;

static bool read_range(brace_group *group) {
    char first[19], last[19], text[sizeof "{..}" + 18 + 18] = "";
    size_t size = (size_t)(group->close + 1 - group->open);
    if (size >= sizeof text) return false;
    memcpy(text, group->open, size); /* sscanf() would measure all the rest of the pattern */
    int length = 0;
    if (sscanf(text, "{%18[0-9]..%18[0-9]}%n", first, last, &length) != 2 || !length) return false;
    group->first = strtol(first, NULL, 10);
    group->last = strtol(last, NULL, 10);
    bool is_padded = (first[0] == '0' && first[1]) || (last[0] == '0' && last[1]);
    group->width = is_padded ? (int)HR_MAX(strlen(first), strlen(last)) : 0;
    return true;
}

/* The comma or closing brace that ends the member starting at `text`; NULL if there is none, or only beyond
 * more groups than a pattern may have. */
static const char *member_end(const char *text) {
    for (int depth = 0; *text && depth <= MOST_GROUPS; text++) {
        if (depth == 0 && (*text == ',' || *text == '}')) return text;
        depth += (*text == '{') - (*text == '}');
    }
    return NULL;
}

/* Braces that hold neither a range nor a comma are ordinary characters. */
static bool find_group(const char *text, const char *end, brace_group *out) {
    for (const char *open = text; (open = memchr(open, '{', (size_t)(end - open))); open++) {
        const char *first_end = member_end(open + 1), *close = first_end;
        while (close && *close == ',') close = member_end(close + 1);
        if (!close) continue;
        *out = (brace_group){.open = open, .close = close};
        out->is_range = read_range(out);
        if (out->is_range || close != first_end) return true;
    }
    return false;
}

bool hr_path_is_pattern(const char *path) {
    brace_group group;
    return (strpbrk(path, "*?[") || find_group(path, strchr(path, '\0'), &group)) &&
           hr_path_kind_of(path) == HR_PATH_MISSING;
}

/* How many paths the braces before `end` stand for, without making them. */
static double count_paths(const char *text, const char *end, int depth) {
    double count = 1;
    for (brace_group group; depth < MOST_GROUPS && find_group(text, end, &group); text = group.close + 1) {
        double members = group.is_range ? (double)labs(group.last - group.first) + 1 : 0;
        for (const char *start = group.open + 1, *stop; !group.is_range && start <= group.close;
             start = stop + 1) {
            stop = member_end(start);
            members += count_paths(start, stop, depth + 1);
        }
        count *= members;
    }
    return count;
}

static hr_status add_path(const expansion *work, const char *path, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_FILES, work->paths->size / sizeof path + 1))
        return hr_fail_limit(err, HR_LIMIT_FILES, "%s: with it there are too many files", path);
    const char *copy = hr_arena_text(work->arena, path);
    hr_buffer_append(work->paths, &copy, sizeof copy);
    return copy && !work->paths->failed ? HR_OK : hr_fail_memory(err);
}

/* A path that is not there matches nothing, but one that cannot be looked at may. */
static hr_status look_at_local(const char *path, hr_path_kind *kind, hr_error *err) {
    if (!path) return hr_fail_memory(err);
    *kind = hr_path_kind_of(path);
    if (*kind != HR_PATH_MISSING || errno == ENOENT || errno == ENOTDIR) return HR_OK;
    return hr_fail_errno(err, "%s", path);
}

/* Lists only the folders in which a level has a wildcard. */
static hr_status add_matches_within(const expansion *work, const char *folder, const char *rest,
                                    hr_error *err) {
    if (!folder) return hr_fail_memory(err);
    const char *end = strchrnul(rest, '/');
    const char *level = hr_arena_printf(work->arena, "%.*s", (int)(end - rest), rest);
    if (!level) return hr_fail_memory(err);
    if (*end && !strpbrk(level, "*?["))
        return add_matches_within(work, hr_arena_printf(work->arena, "%s%s/", folder, level), end + 1, err);
    bool is_local = !hr_is_url(folder);
    hr_path_kind kind = HR_PATH_FOLDER;
    if (is_local && !strpbrk(level, "*?[")) {
        const char *path = hr_arena_printf(work->arena, "%s%s", folder, level);
        HR_TRY(look_at_local(path, &kind, err));
        return kind == HR_PATH_MISSING ? HR_OK : add_path(work, path, err);
    }
    if (is_local && folder[0]) HR_TRY(look_at_local(folder, &kind, err));
    if (kind != HR_PATH_FOLDER) return HR_OK;
    hr_folder listing;
    HR_TRY(hr_list_folder(folder[0] ? folder : ".", work->arena, &listing, err));
    if (!level[0]) return listing.count ? add_path(work, folder, err) : HR_OK;
    for (const hr_folder_entry *entry = listing.entries; entry < listing.entries + listing.count; entry++) {
        if (fnmatch(level, entry->name, FNM_PERIOD) != 0 || (*end && entry->kind != HR_PATH_FOLDER)) continue;
        const char *path = hr_arena_printf(work->arena, "%s%s%s", folder, entry->name, *end ? "/" : "");
        if (!path) return hr_fail_memory(err);
        HR_TRY(*end ? add_matches_within(work, path, end + 1, err) : add_path(work, path, err));
    }
    return HR_OK;
}

/* Not glob(), which takes a failed read of a folder for its end, and frees twice when memory is short. */
static hr_status add_matches(const expansion *work, const char *pattern, hr_error *err) {
    if (strstr(pattern + work->literal, "**"))
        return hr_fail(err, HR_ERR_INVALID, "%s: ** is not supported; write a * for each level of folders",
                       pattern);
    size_t before = work->paths->size;
    const char *folder = hr_arena_printf(work->arena, "%.*s", (int)work->literal, pattern);
    hr_status status = add_matches_within(work, folder, pattern + work->literal, err);
    if (status == HR_ERR_IO && !hr_is_url(pattern))
        hr_error_prefix(err, "%s: a folder cannot be searched", pattern);
    HR_TRY(status);
    size_t count = (work->paths->size - before) / sizeof(char *);
    if (count == 0) return hr_fail(err, HR_ERR_IO, "%s: nothing matches this pattern", pattern);
    qsort(work->paths->data + before, count, sizeof(char *), hr_compare_texts);
    return HR_OK;
}

static hr_status expand(expansion work, const char *pattern, hr_error *err);

static hr_status expand_member(expansion work, const char *pattern, const brace_group *group,
                               const char *member, int length, hr_error *err) {
    const char *filled = hr_arena_printf(work.arena, "%.*s%.*s%s", (int)(group->open - pattern), pattern,
                                         length, member, group->close + 1);
    return filled ? expand(work, filled, err) : hr_fail_memory(err);
}

static hr_status expand(expansion work, const char *pattern, hr_error *err) {
    brace_group group;
    if (!find_group(pattern + work.literal, strchr(pattern, '\0'), &group)) {
        bool is_plain_url =
            hr_is_url(pattern) && !strpbrk(pattern, "*?["); /* opening asks for many at a time */
        if (is_plain_url || hr_path_kind_of(pattern) != HR_PATH_MISSING) return add_path(&work, pattern, err);
        if (strpbrk(pattern + work.literal, "*?[")) return add_matches(&work, pattern, err);
        return hr_fail_errno(err, "%s, which the pattern names", pattern);
    }
    if (++work.depth > MOST_GROUPS) return hr_fail(err, HR_ERR_INVALID, "%s: too many braces", pattern);
    if (!group.is_range) {
        for (const char *start = group.open + 1, *end; start <= group.close; start = end + 1) {
            end = member_end(start);
            HR_TRY(expand_member(work, pattern, &group, start, (int)(end - start), err));
        }
        return HR_OK;
    }
    long step = group.first <= group.last ? 1 : -1;
    for (long number = group.first; number != group.last + step; number += step) {
        char digits[24];
        int length = snprintf(digits, sizeof digits, "%0*ld", group.width, number);
        HR_TRY(expand_member(work, pattern, &group, digits, length, err));
    }
    return HR_OK;
}

hr_status hr_path_expand(const char *pattern, hr_arena *arena, hr_buffer *paths, hr_error *err) {
    expansion work = {.arena = arena, .paths = paths};
    for (const char *slash = strchr(pattern, '/'); slash && !hr_is_url(pattern);
         slash = strchr(slash + 1, '/')) {
        const char *folder = hr_arena_printf(arena, "%.*s/", (int)(slash - pattern), pattern);
        if (!folder) return hr_fail_memory(err);
        if (hr_path_kind_of(folder) != HR_PATH_FOLDER) break;
        work.literal = strlen(folder);
    }
    double count = count_paths(pattern + work.literal, strchr(pattern, '\0'), 0);
    if (count > (double)hr_limit_value(HR_LIMIT_FILES))
        return hr_fail_limit(err, HR_LIMIT_FILES, "%.200s: the pattern names %.15g files", pattern, count);
    return expand(work, pattern, err);
}
