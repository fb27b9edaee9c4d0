#include "dataset/tables/split_files.h"

#include "core/path.h"

#include <string.h>

/* NULL if there is none, or memory is short. */
static const char *find_split(const hr_split_files *names, const char *folder, const char *split,
                              hr_arena *arena) {
    for (size_t i = 0; i < HR_COUNTOF(names->names) && names->names[i]; i++) {
        const char *name = hr_arena_printf(arena, names->names[i], split);
        const char *path = name ? hr_path_join(arena, folder, name) : NULL;
        if (path && hr_path_kind_of(path) != HR_PATH_MISSING) return path;
    }
    return NULL;
}

bool hr_split_files_exist(const hr_split_files *names, const char *folder, const char *usage) {
    hr_arena arena = {0};
    bool found = false;
    for (size_t i = 0; i < HR_MOST_SPLITS && names->splits[i]; i++)
        if (!usage || strcmp(usage, names->splits[i]) == 0)
            found |= find_split(names, folder, names->splits[i], &arena) != NULL;
    hr_arena_free(&arena);
    return found;
}

static hr_status refuse_usage(const hr_split_files *names, const char *usage, hr_error *err) {
    hr_error_set(err, "\"usage\" must be ");
    for (size_t i = 0; i < HR_MOST_SPLITS && names->splits[i]; i++)
        hr_error_append(err, "%s\"%s\"", i ? ", " : "", names->splits[i]);
    hr_error_append(err, " or \"all\", not \"%s\"", usage);
    return HR_ERR_INVALID;
}

hr_status hr_split_files_choose(const hr_split_files *names, const hr_source_files *folders, hr_arena *arena,
                                hr_text_list *out, hr_error *err) {
    const char *usage = folders->usage ? folders->usage : names->splits[0];
    const char **paths = hr_arena_array(arena, folders->path.count * HR_MOST_SPLITS, sizeof *paths);
    if (!paths) return hr_fail_memory(err);
    *out = (hr_text_list){paths, 0};
    for (size_t i = 0; i < folders->path.count; i++)
        for (size_t k = 0; k < HR_MOST_SPLITS && names->splits[k]; k++) {
            const char *folder = folders->path.values[i], *split = names->splits[k];
            if (strcmp(usage, "all") != 0 && strcmp(usage, split) != 0) continue;
            if ((paths[out->count++] = find_split(names, folder, split, arena))) continue;
            hr_error_set(err, "%s: there is no ", folder);
            hr_error_append(err, names->names[0], split);
            return HR_ERR_IO;
        }
    return out->count ? HR_OK : refuse_usage(names, usage, err);
}
