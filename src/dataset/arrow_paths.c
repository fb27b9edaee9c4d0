#include "dataset/arrow_paths.h"

#include "core/file.h"
#include "core/path.h"

#include <string.h>

enum { DEEPEST_FOLDER = 3 }; /* data, a configuration, a split */

static bool has_arrow_suffix(const char *name) {
    static const char *const suffixes[] = {".parquet", ".arrow", ".arrows", ".feather"};
    for (size_t i = 0; i < HR_COUNTOF(suffixes); i++)
        if (hr_path_has_suffix(name, suffixes[i])) return true;
    return false;
}

static bool is_arrow_file(const char *path) {
    char start[6] = "";
    hr_peek_file(path, start, sizeof start);
    return has_arrow_suffix(path) || memcmp(start, "PAR1", 4) == 0 || memcmp(start, "ARROW1", 6) == 0;
}

/* NULL if there is none. */
static const char *likeliest_subfolder(const hr_folder *folder) {
    const char *first = NULL;
    for (size_t i = 0; i < folder->count; i++) {
        const hr_folder_entry *entry = &folder->entries[i];
        if (entry->kind != HR_PATH_FOLDER || entry->name[0] == '.') continue;
        if (!first || strcmp(entry->name, "data") == 0) first = entry->name;
    }
    return first;
}

/* Only one innermost folder is looked at, so a table beside folders of pictures does not count. Nor does the
 * one in which Hugging Face describes the pictures around it. */
static bool is_arrow_folder(const char *path, hr_arena *arena) {
    hr_folder folder;
    for (int depth = 0;; depth++) {
        if (!path || depth > DEEPEST_FOLDER || hr_list_folder(path, arena, &folder, NULL) != HR_OK)
            return false;
        const char *inner = likeliest_subfolder(&folder);
        if (!inner) break;
        path = hr_path_join(arena, path, inner);
    }
    for (size_t i = 0; i < folder.count; i++) {
        const char *name = folder.entries[i].name;
        if (has_arrow_suffix(name) && strcmp(name, "metadata.parquet") != 0) return true;
    }
    return false;
}

hr_status hr_refuse_arrow(const char *path, hr_error *err) {
    hr_arena arena = {0};
    hr_path_kind kind = hr_path_kind_of(path);
    bool is_arrow =
        kind == HR_PATH_FOLDER ? is_arrow_folder(path, &arena) : kind == HR_PATH_FILE && is_arrow_file(path);
    hr_arena_free(&arena);
    if (!is_arrow) return HR_OK;
    return hr_fail(
        err, HR_ERR_UNSUPPORTED,
        "%s: Parquet and Arrow need the Python package with its \"arrow\" extra: make records with its "
        "`headrace convert`, or read them with headrace.arrow.load()",
        path);
}
