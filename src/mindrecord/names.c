#include "mindrecord/names.h"

#include "core/path.h"
#include "core/staged_file.h"
#include "mindrecord/reader.h"
#include "mindrecord/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 3 }; /* there are at most 1000 shards */

static int digits_for(size_t shard_count) {
    return snprintf(NULL, 0, "%zu", shard_count - 1);
}

const char *hr_shard_path(hr_arena *arena, const char *set_path, size_t shard, size_t shard_count) {
    if (shard_count == 1) return hr_arena_text(arena, set_path);
    return hr_arena_printf(arena, "%s%0*zu", set_path, digits_for(shard_count), shard);
}

const char *hr_index_path(hr_arena *arena, const char *shard_path) {
    return hr_arena_printf(arena, "%s.db", shard_path);
}

hr_status hr_check_shard_name(const char *path, hr_error *err) {
    const char *name = hr_path_name(path), *forbidden = strpbrk(name, "\\:*?\"<>|`&';");
    size_t length = strlen(name);
    if (forbidden)
        return hr_fail(err, HR_ERR_INVALID, "%s: MindSpore cannot open a file with %c in its name", path,
                       *forbidden);
    if (name[0] == ' ' || hr_path_has_suffix(name, " "))
        return hr_fail(err, HR_ERR_INVALID,
                       "%s: MindSpore cannot open a file whose name starts or ends with a space", path);
    if (!hr_utf8_is_clean((hr_span){(const uint8_t *)name, length}))
        return hr_fail(err, HR_ERR_INVALID, "%s: MindSpore cannot open a file whose name is not UTF-8", path);
    return HR_OK;
}

/* Gives `path` without the number of the shard that it holds. */
static hr_status remove_number(const char *path, const hr_record_header *header, hr_arena *arena,
                               const char **set_path, hr_error *err) {
    const char *number = hr_shard_path(arena, "", header->shard_id, header->shard_count);
    if (!number) return hr_fail_memory(err);
    if (!hr_path_has_suffix(path, number))
        return hr_fail(
            err, HR_ERR_CORRUPT,
            "%s: this is shard %zu of %zu, written as \"%s\"; for the others to be found, its name "
            "must end in %s",
            path, header->shard_id, header->shard_count, header->shard_names[header->shard_id], number);
    *set_path = hr_arena_printf(arena, "%.*s", (int)(strlen(path) - strlen(number)), path);
    return *set_path ? HR_OK : hr_fail_memory(err);
}

hr_status hr_sibling_paths(const char *path, const hr_record_header *header, hr_arena *arena,
                           hr_path_list *out, hr_error *err) {
    const char *folder = hr_path_folder(arena, path), *new_set_path = NULL;
    out->count = header->shard_count;
    out->paths = hr_arena_array(arena, out->count, sizeof *out->paths);
    if (!folder || !out->paths) return hr_fail_memory(err);
    if (strcmp(hr_path_name(path), header->shard_names[header->shard_id]) != 0)
        HR_TRY(remove_number(path, header, arena, &new_set_path, err));

    for (size_t i = 0; i < out->count; i++) {
        out->paths[i] = new_set_path ? hr_shard_path(arena, new_set_path, i, out->count)
                                     : hr_path_join(arena, folder, header->shard_names[i]);
        if (!out->paths[i]) return hr_fail_memory(err);
    }
    return HR_OK;
}

typedef enum {
    UNRELATED,
    UNREADABLE, /* it begins as a shard does, but its header cannot be had */
    MEMBER,     /* a shard with the very number that its name has */
    SEPARATE,   /* a set of one shard, as MindSpore's parallel writer leaves them */
} file_role;

/* A file whose name is that of the set and a number. */
typedef struct {
    const char *path;
    size_t number;
    int digits;
    file_role role;
    bool has_header, is_ours;
} numbered_file;

typedef struct {
    numbered_file *files; /* by number */
    size_t count;
} numbered_files;

static void classify(numbered_file *numbered, const hr_record_header *header) {
    bool in_place =
        header->shard_id == numbered->number && digits_for(header->shard_count) == numbered->digits;
    numbered->role = in_place ? MEMBER : UNRELATED;
    if (header->shard_count == 1) numbered->role = SEPARATE;
    numbered->has_header = true;
    numbered->is_ours = header->set_id[0] != '\0';
}

/* Fails only if the file could not be looked at, which says nothing of what it is. */
static hr_status try_to_examine(numbered_file *numbered, hr_error *err) {
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(numbered->path, &kind, err));
    if (kind != HR_PATH_FILE) return HR_OK;
    hr_file *file;
    HR_TRY(hr_file_open(numbered->path, &file, err));
    hr_arena arena = {0};
    hr_record_header header;
    hr_status status = hr_header_read(file, &arena, &header, err);
    if (status == HR_OK) classify(numbered, &header);
    hr_arena_free(&arena);
    hr_file_close(file);
    if (status != HR_ERR_CORRUPT && status != HR_ERR_UNSUPPORTED) return status;
    if (hr_record_recognise(numbered->path)) numbered->role = UNREADABLE;
    return HR_OK;
}

/* For a reader, to whom opening will say what is wrong. */
static void examine(numbered_file *numbered) {
    if (try_to_examine(numbered, NULL) != HR_OK && hr_record_recognise(numbered->path))
        numbered->role = UNREADABLE;
}

hr_status hr_check_for_shard(const char *path, bool *is_shard, hr_error *err) {
    numbered_file file = {.path = path};
    HR_TRY(try_to_examine(&file, err));
    *is_shard = file.has_header || file.role == UNREADABLE;
    return HR_OK;
}

static int compare_numbers(const void *first, const void *second) {
    const numbered_file *a = first, *b = second;
    return a->number == b->number ? a->digits - b->digits : (int)a->number - (int)b->number;
}

/* Goes by names alone: no file is examined yet. */
static hr_status list_numbered(const char *set_path, hr_arena *arena, numbered_files *out, hr_error *err) {
    *out = (numbered_files){0};
    const char *folder_path = hr_path_folder(arena, set_path), *stem = hr_path_name(set_path);
    if (!folder_path) return hr_fail_memory(err);
    hr_path_kind kind = HR_PATH_MISSING;
    if (stem[0]) HR_TRY(hr_look_at_output(folder_path, &kind, err));
    if (kind != HR_PATH_FOLDER) return HR_OK;
    hr_folder folder;
    HR_TRY(hr_list_folder(folder_path, arena, &folder, err));
    out->files = hr_arena_array(arena, folder.count, sizeof *out->files);
    if (!out->files) return hr_fail_memory(err);

    for (size_t i = 0; i < folder.count; i++) {
        if (strncmp(folder.entries[i].name, stem, strlen(stem)) != 0) continue;
        const char *number = folder.entries[i].name + strlen(stem);
        size_t digits = strspn(number, "0123456789");
        if (digits == 0 || digits > MOST_DIGITS || number[digits] != '\0') continue;
        const char *path = hr_arena_printf(arena, "%s%s", set_path, number);
        if (!path) return hr_fail_memory(err);
        out->files[out->count++] =
            (numbered_file){.path = path, .number = strtoul(number, NULL, 10), .digits = (int)digits};
    }
    qsort(out->files, out->count, sizeof *out->files, compare_numbers);
    return HR_OK;
}

/* Whether two files count in the same way: x0 goes on to x9 and x10, but not to x01. */
static bool is_numbered_like(const numbered_file *file, const numbered_file *first) {
    return file->digits == HR_MAX(first->digits, digits_for(file->number + 1));
}

static hr_status start_list(hr_path_list *list, size_t capacity, hr_arena *arena, hr_error *err) {
    *list = (hr_path_list){.paths = hr_arena_array(arena, capacity, sizeof *list->paths)};
    return list->paths ? HR_OK : hr_fail_memory(err);
}

static hr_status collect_separate_sets(const char *set_path, numbered_files *all, const numbered_file *first,
                                       hr_path_list *out, hr_error *err) {
    for (size_t i = 0; i < all->count; i++) {
        numbered_file *file = &all->files[i];
        if (!is_numbered_like(file, first)) continue;
        if (file->number != out->count)
            return hr_fail(err, HR_ERR_IO, "%s%0*zu: this shard is missing, although %s is there", set_path,
                           first->digits, out->count, file->path);
        /* Passing over such a file could lose rows. What is wrong with an unreadable one, opening will say.
         */
        examine(file);
        if (file->role != SEPARATE && file->role != UNREADABLE)
            return hr_fail(err, HR_ERR_CORRUPT, "%s: numbered like %s, but not a MindRecord set of one shard",
                           file->path, first->path);
        out->paths[out->count++] = file->path;
    }
    return HR_OK;
}

/* Longer numbers are not listed, so their rows would be lost. */
static hr_status refuse_further_sets(const char *set_path, size_t count, hr_arena *arena, hr_error *err) {
    if (digits_for(count + 1) <= MOST_DIGITS) return HR_OK;
    const char *next = hr_arena_printf(arena, "%s%zu", set_path, count);
    if (!next) return hr_fail_memory(err);
    if (hr_path_kind_of(next) == HR_PATH_MISSING) return HR_OK;
    return hr_fail(
        err, HR_ERR_UNSUPPORTED,
        "%s: a set has at most %zu shards, but %s is there too; give a list or a pattern of the files",
        set_path, count, next);
}

hr_status hr_find_numbered_set(const char *set_path, hr_arena *arena, hr_numbered_set *out, hr_error *err) {
    numbered_files all;
    HR_TRY(list_numbered(set_path, arena, &all, err));
    HR_TRY(start_list(&out->files, all.count, arena, err));

    const numbered_file *first = NULL;
    for (size_t i = 0; i < all.count && (!first || all.files[i].number == 0); i++) {
        examine(&all.files[i]);
        if (all.files[i].role == UNRELATED) continue;
        if (first)
            return hr_fail(err, HR_ERR_INVALID, "%s: two sets have this name; open %s or %s", set_path,
                           first->path, all.files[i].path);
        first = &all.files[i];
    }
    out->separate = first && first->role == SEPARATE;
    if (out->separate) {
        HR_TRY(collect_separate_sets(set_path, &all, first, &out->files, err));
        return refuse_further_sets(set_path, out->files.count, arena, err);
    }
    if (first) out->files.paths[out->files.count++] = first->path;
    return HR_OK;
}

hr_status hr_find_numbered_shards(const char *set_path, hr_arena *arena, hr_path_list *out, hr_error *err) {
    numbered_files all;
    HR_TRY(list_numbered(set_path, arena, &all, err));
    HR_TRY(start_list(out, all.count, arena, err));
    for (size_t i = 0; i < all.count; i++) {
        HR_TRY(try_to_examine(&all.files[i], err));
        if (all.files[i].role == MEMBER) out->paths[out->count++] = all.files[i].path;
    }

    /* Sets of one shard are only taken for a parallel writer's if they count up from 0, and there are
     * several. Ours never are: each was written under its own name. */
    size_t parallel = 0;
    for (size_t i = 0; i < all.count; i++) {
        const numbered_file *file = &all.files[i];
        if (file->role != SEPARATE || file->is_ours) continue;
        if (file->number == parallel && is_numbered_like(file, &all.files[0]))
            out->paths[out->count + parallel++] = file->path;
    }
    if (parallel > 1) out->count += parallel;
    return HR_OK;
}

bool hr_record_set_exists(const char *path) {
    if (hr_path_kind_of(path) != HR_PATH_MISSING) return hr_record_recognise(path);
    hr_arena arena = {0};
    numbered_files all;
    bool exists = false;
    hr_status status = list_numbered(path, &arena, &all, NULL);
    for (size_t i = 0; status == HR_OK && i < all.count && !exists; i++) {
        examine(&all.files[i]);
        exists = all.files[i].role != UNRELATED;
    }
    hr_arena_free(&arena);
    return exists;
}
