#include "dataset/source_paths.h"

#include "core/path.h"
#include "core/path_pattern.h"
#include "mindrecord/reader.h"

#include <string.h>

/* A wildcard for MindRecord shards also catches the indexes beside them, which sort just after them. */
static bool is_index_of(const char *path, const char *data) {
    size_t length = strlen(data);
    if (strncmp(path, data, length) != 0) return false;
    return strcmp(path + length, ".db") == 0 || strcmp(path + length, ".seek") == 0;
}

static void drop_indexes(hr_buffer *found, size_t first) {
    const char **paths = (const char **)found->data;
    size_t kept = first + 1;
    for (size_t i = kept; i < found->size / sizeof *paths; i++)
        if (!is_index_of(paths[i], paths[kept - 1])) paths[kept++] = paths[i];
    found->size = kept * sizeof *paths;
}

static hr_status collect(hr_source_files *files, const char *folder, hr_arena *arena, hr_buffer *found,
                         hr_error *err) {
    for (size_t i = 0; i < files->path.count; i++) {
        const char *path = hr_path_join(arena, folder, files->path.values[i]);
        if (!path) return hr_fail_memory(err);
        if (i == 0 && !strpbrk(path, "*?[{")) HR_TRY(hr_path_check_store(path, err));
        if (!hr_path_is_pattern(path) || hr_record_set_exists(path)) {
            hr_buffer_append(found, &path, sizeof path);
            continue;
        }
        size_t first = found->size / sizeof path;
        HR_TRY(hr_path_expand(path, arena, found, err));
        drop_indexes(found, first);
        HR_TRY(hr_path_check_store(((const char **)found->data)[first], err));
        files->is_list |= hr_path_kind_of(((const char **)found->data)[first]) == HR_PATH_FILE;
    }
    files->path =
        (hr_text_list){hr_arena_copy(arena, found->data, found->size), found->size / sizeof(char *)};
    files->is_list |= files->path.count > 1;
    return files->path.values && !found->failed ? HR_OK : hr_fail_memory(err);
}

hr_status hr_resolve_source_paths(hr_source_files *files, const char *folder, hr_arena *arena,
                                  hr_error *err) {
    hr_buffer found = {0};
    hr_status status = collect(files, folder, arena, &found, err);
    hr_buffer_free(&found);
    return status;
}
