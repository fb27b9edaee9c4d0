#include "dataset/containers/shard_names.h"

#include "core/buffer.h"
#include "core/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DIGITS = 5, NUMBERS_LENGTH = sizeof "-00001-of-00004" - 1 };

const char *const hr_tfrecord_endings[] = {".tfrecord", ".tfrecords", ".tfrec", NULL};
const char *const hr_tar_endings[] = {".tar", ".tgz", NULL};
const char *const hr_lmdb_endings[] = {".lmdb", "_lmdb", NULL};

static const char *const compressed_endings[] = {".gz", ".zst", ".zstd", ".zlib", ".bz2", ".xz", NULL};

/* The length that is left of the first `length` bytes without the ending. */
static size_t drop_ending(const char *path, size_t length, const char *const *endings) {
    for (; *endings; endings++) {
        size_t size = strlen(*endings);
        if (length >= size && strncasecmp(path + length - size, *endings, size) == 0) return length - size;
    }
    return length;
}

static size_t drop_slashes(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    return length;
}

bool hr_has_ending(const char *path, const char *const *endings) {
    size_t length = drop_ending(path, drop_slashes(path), compressed_endings);
    return drop_ending(path, length, endings) < length;
}

/* The numbers go before the extension, and before both parts of ".tar.gz". */
static size_t place_of_numbers(const char *path) {
    size_t length = drop_ending(path, drop_slashes(path), compressed_endings);
    for (size_t at = length; at > 1 && path[at - 1] != '/' && path[at - 2] != '/'; at--)
        if (path[at - 1] == '.') return at - 1;
    return length;
}

const char *hr_container_shard_path(hr_arena *arena, const char *set_path, size_t shard, size_t count) {
    int length = (int)drop_slashes(set_path), stem = (int)place_of_numbers(set_path);
    if (count == 1) return hr_arena_printf(arena, "%.*s", length, set_path);
    return hr_arena_printf(arena, "%.*s-%05zu-of-%05zu%.*s", stem, set_path, shard, count, length - stem,
                           set_path + stem);
}

static bool is_shard_of(const char *name, const char *set_name) {
    size_t stem = place_of_numbers(set_name);
    if (strlen(name) != strlen(set_name) + NUMBERS_LENGTH || strncmp(name, set_name, stem) != 0) return false;
    const char *numbers = name + stem, *of = numbers + 1 + DIGITS;
    return numbers[0] == '-' && strspn(numbers + 1, "0123456789") == DIGITS && strncmp(of, "-of-", 4) == 0 &&
           strspn(of + 4, "0123456789") == DIGITS && strcmp(numbers + NUMBERS_LENGTH, set_name + stem) == 0;
}

hr_status hr_find_container_shards(const char *set_path, hr_arena *arena, hr_text_list *out, hr_error *err) {
    *out = (hr_text_list){0};
    const char *plain = hr_container_shard_path(arena, set_path, 0, 1);
    const char *folder = plain ? hr_path_folder(arena, plain) : NULL;
    if (!folder) return hr_fail_memory(err);
    if (hr_path_kind_of(folder) != HR_PATH_FOLDER) return HR_OK;
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    const char **paths = hr_arena_array(arena, listing.count, sizeof *paths), *name = hr_path_name(plain);
    if (!paths) return hr_fail_memory(err);
    out->values = paths;
    for (size_t i = 0; i < listing.count; i++) {
        if (!is_shard_of(listing.entries[i].name, name)) continue;
        paths[out->count] =
            hr_arena_printf(arena, "%.*s%s", (int)(name - plain), plain, listing.entries[i].name);
        if (!paths[out->count++]) return hr_fail_memory(err);
    }
    return HR_OK;
}

bool hr_recognise_container(const char *path, bool (*recognise)(const char *path)) {
    if (hr_path_kind_of(path) != HR_PATH_MISSING) return recognise(path);
    hr_arena arena = {0};
    hr_text_list shards;
    bool found = hr_find_container_shards(path, &arena, &shards, NULL) == HR_OK && shards.count > 0 &&
                 recognise(shards.values[0]);
    hr_arena_free(&arena);
    return found;
}

static size_t count_in_name(const char *shard_path, const char *set_path) {
    return strtoul(shard_path + place_of_numbers(set_path) + NUMBERS_LENGTH - DIGITS, NULL, 10);
}

static hr_status check_whole(const char *set_path, hr_text_list shards, hr_arena *arena, hr_error *err) {
    size_t count = count_in_name(shards.values[0], set_path);
    for (size_t i = 0; i < shards.count; i++)
        if (count_in_name(shards.values[i], set_path) != count || i >= count)
            return hr_fail(err, HR_ERR_CORRUPT, "%s is not of the same set as %s", shards.values[i],
                           shards.values[0]);
    for (size_t i = 0; count > 1 && i < count; i++) {
        const char *expected = hr_container_shard_path(arena, set_path, i, count);
        if (!expected) return hr_fail_memory(err);
        if (i == shards.count || strcmp(expected, shards.values[i]) != 0)
            return hr_fail(err, HR_ERR_IO, "%s: this shard is missing", expected);
    }
    return HR_OK;
}

static hr_status add_expanded(const char *path, hr_arena *arena, hr_buffer *all, hr_error *err) {
    hr_text_list shards = {0};
    if (hr_path_kind_of(path) == HR_PATH_MISSING) HR_TRY(hr_find_container_shards(path, arena, &shards, err));
    if (shards.count)
        HR_TRY(check_whole(path, shards, arena, err));
    else
        shards = (hr_text_list){&path, 1};
    hr_buffer_append(all, shards.values, shards.count * sizeof *shards.values);
    return all->failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_expand_shard_sets(hr_text_list *paths, hr_arena *arena, hr_error *err) {
    hr_buffer all = {0};
    hr_status status = HR_OK;
    for (size_t i = 0; i < paths->count && status == HR_OK; i++)
        status = add_expanded(paths->values[i], arena, &all, err);
    if (status == HR_OK) {
        *paths = (hr_text_list){hr_arena_copy(arena, all.data, all.size), all.size / sizeof *paths->values};
        if (!paths->values) status = hr_fail_memory(err);
    }
    hr_buffer_free(&all);
    return status;
}
