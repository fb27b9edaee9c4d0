#include "dataset/sources/folder_scan.h"

#include "core/json.h"
#include "core/limits.h"
#include "core/path.h"
#include "transforms/codec/picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Formats that `decode` refuses are listed too: an error there is better than a row that is missing. */
static const char *const picture_extensions[] = {".jpg", ".jpeg", ".jpe",  ".jfif", ".png",
                                                 ".bmp", ".gif",  ".webp", ".tif",  ".tiff",
                                                 ".ppm", ".pgm",  ".heic", ".avif"};

static bool is_hidden(const char *name) {
    return name[0] == '.' || strcmp(name, "__MACOSX") == 0 || strcmp(name, "@eaDir") == 0;
}

static bool is_visible_folder(const hr_folder_entry *entry) {
    return entry->kind == HR_PATH_FOLDER && !is_hidden(entry->name);
}

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static bool has_picture_name(const hr_folder_scan *scan, const char *name) {
    hr_text_list known = {picture_extensions, HR_COUNTOF(picture_extensions)};
    if (scan->extensions.values) known = scan->extensions;
    for (size_t i = 0; i < known.count; i++)
        if (hr_path_has_suffix(name, known.values[i])) return true;
    return false;
}

static bool has_picture_content(const char *path) {
    uint8_t start[HR_PICTURE_MARK_SIZE];
    return hr_picture_recognise((hr_span){start, hr_peek_file(path, start, sizeof start)});
}

static hr_status add_stray(hr_folder_scan *scan, const char *folder, const char *name, hr_arena *arena,
                           hr_error *err) {
    if (scan->stray_count++ > 0) return HR_OK;
    scan->first_stray = hr_path_join(arena, folder, name);
    return scan->first_stray ? HR_OK : hr_fail_memory(err);
}

/* The folders above the one being read, to notice a link that leads back to one of them. */
typedef struct ancestor {
    const struct ancestor *parent;
    struct stat identity;
} ancestor;

/* Without any loop, two links at each of 30 levels lead to the last folder a billion times. */
static hr_status count_visit(hr_folder_scan *scan, const struct stat *folder, const char *path,
                             hr_error *err) {
    char key[40];
    snprintf(key, sizeof key, "%" PRIx64 " %" PRIx64, (uint64_t)folder->st_dev, (uint64_t)folder->st_ino);
    if (!scan->visits) scan->visits = json_object();
    if (!hr_json_count(scan->visits, key)) return hr_fail_memory(err);
    uint64_t visits = (uint64_t)json_integer_value(json_object_get(scan->visits, key));
    if (!hr_is_past_limit(HR_LIMIT_EXPANSION, visits)) return HR_OK;
    return hr_fail_limit(err, HR_LIMIT_EXPANSION, "%.600s: too many links lead to this folder", path);
}

static hr_status enter_folder(hr_folder_scan *scan, ancestor *self, const char *path, hr_error *err) {
    if (stat(path, &self->identity) != 0) return hr_fail_errno(err, "%s", path);
    uint64_t depth = 0;
    for (const ancestor *above = self->parent; above; above = above->parent, depth++)
        if (above->identity.st_dev == self->identity.st_dev &&
            above->identity.st_ino == self->identity.st_ino)
            return hr_fail(err, HR_ERR_IO, "%s: this link leads back to a folder that holds it", path);
    if (hr_is_past_limit(HR_LIMIT_NESTING, depth))
        return hr_fail_limit(err, HR_LIMIT_NESTING, "%.600s: the folders are nested too deeply", path);
    return count_visit(scan, &self->identity, path, err);
}

static hr_status add_file(hr_folder_scan *scan, hr_scanned_file file, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_FILES, scan->files.size / sizeof file + 1))
        return hr_fail_limit(err, HR_LIMIT_FILES, "%s: there are too many files", file.root);
    hr_buffer_append(&scan->files, &file, sizeof file);
    hr_digest_add_text(&scan->names, file.name);
    return scan->files.failed ? hr_fail_memory(err) : HR_OK;
}

/* `folder.name` is a class's folder, or one below it. */
static hr_status scan_class(hr_folder_scan *scan, hr_scanned_file folder, const ancestor *parent,
                            hr_arena *arena, hr_error *err) {
    const char *path = hr_path_join(arena, folder.root, folder.name);
    if (!path) return hr_fail_memory(err);
    ancestor self = {.parent = parent};
    hr_folder listing;
    HR_TRY(enter_folder(scan, &self, path, err));
    HR_TRY(hr_list_folder(path, arena, &listing, err));
    for (const hr_folder_entry *entry = listing.entries; entry < listing.entries + listing.count; entry++) {
        hr_scanned_file file = {folder.root, hr_path_join(arena, folder.name, entry->name), folder.label};
        if (!file.name) return hr_fail_memory(err);
        if (is_visible_folder(entry)) {
            HR_TRY(scan_class(scan, file, &self, arena, err));
            continue;
        }
        bool is_picture = has_picture_name(scan, entry->name);
        if (!scan->extensions.values && !strchr(entry->name, '.')) {
            const char *full = hr_path_join(arena, path, entry->name);
            if (!full) return hr_fail_memory(err);
            is_picture = has_picture_content(full);
        }
        if (is_picture && !is_hidden(entry->name))
            HR_TRY(add_file(scan, file, err));
        else
            HR_TRY(add_stray(scan, path, entry->name, arena, err));
    }
    return HR_OK;
}

static hr_status list_roots(hr_text_list roots, hr_arena *arena, hr_folder **out, hr_error *err) {
    *out = hr_arena_array(arena, roots.count, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    for (size_t i = 0; i < roots.count; i++) HR_TRY(hr_list_folder(roots.values[i], arena, *out + i, err));
    return HR_OK;
}

/* Appends, sorted, the classes of `roots` that are not among the known ones, which must be sorted too. */
static hr_status add_classes(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena, hr_error *err) {
    hr_text_list known = scan->classes;
    hr_folder *listings;
    HR_TRY(list_roots(roots, arena, &listings, err));
    size_t most = known.count, found = known.count, distinct = known.count;
    for (size_t i = 0; i < roots.count; i++) most += listings[i].count;
    const char **names = hr_arena_array(arena, most, sizeof *names);
    if (!names) return hr_fail_memory(err);
    for (size_t i = 0; i < known.count; i++) names[i] = known.values[i];
    for (size_t i = 0; i < roots.count; i++)
        for (size_t k = 0; k < listings[i].count; k++)
            if (is_visible_folder(&listings[i].entries[k])) names[found++] = listings[i].entries[k].name;
    qsort(names + known.count, found - known.count, sizeof *names, hr_compare_texts);
    for (size_t i = known.count; i < found; i++) {
        if (distinct > 0 && strcmp(names[i], names[distinct - 1]) == 0) continue;
        if (!bsearch(&names[i], names, known.count, sizeof *names, hr_compare_texts))
            names[distinct++] = names[i];
    }
    scan->classes = (hr_text_list){names, distinct};
    return HR_OK;
}

static hr_status scan_root(hr_folder_scan *scan, const char *root, const hr_folder *listing, hr_arena *arena,
                           hr_error *err) {
    static_assert(offsetof(hr_folder_entry, name) == 0, "entries are searched by name");
    bool *is_class = hr_arena_array(arena, listing->count, sizeof *is_class);
    if (!is_class) return hr_fail_memory(err);
    ancestor self = {0};
    HR_TRY(enter_folder(scan, &self, root, err));
    for (size_t label = 0; label < scan->classes.count; label++) {
        const char *const *name = &scan->classes.values[label];
        const hr_folder_entry *entry =
            bsearch(name, listing->entries, listing->count, sizeof *entry, hr_compare_texts);
        if (!entry || entry->kind != HR_PATH_FOLDER) continue;
        if (is_class[entry - listing->entries])
            return hr_fail(err, HR_ERR_INVALID, "\"classes\" names \"%s\" twice", *name);
        is_class[entry - listing->entries] = true;
        HR_TRY(scan_class(scan, (hr_scanned_file){root, entry->name, (int32_t)label}, &self, arena, err));
    }
    for (size_t i = 0; i < listing->count; i++) {
        const hr_folder_entry *entry = &listing->entries[i];
        if (entry->kind == HR_PATH_MISSING && !is_hidden(entry->name)) /* it may be a whole class */
            return hr_fail(err, HR_ERR_IO, "%s: the link \"%s\" leads nowhere", root, entry->name);
        if (!is_class[i]) HR_TRY(add_stray(scan, root, entry->name, arena, err));
    }
    return HR_OK;
}

static hr_status scan_pictures(hr_folder_scan *scan, hr_text_list paths, hr_arena *arena, hr_error *err) {
    for (size_t i = 0; i < paths.count; i++) {
        hr_scanned_file given = {".", paths.values[i], 0};
        hr_path_kind kind = hr_path_kind_of(given.name);
        if (kind == HR_PATH_MISSING) return hr_fail_errno(err, "%s", given.name);
        size_t before = scan->files.size;
        HR_TRY(kind == HR_PATH_FOLDER ? scan_class(scan, given, NULL, arena, err)
                                      : add_file(scan, given, err));
        if (scan->files.size == before) return hr_fail(err, HR_ERR_IO, "%s: found no pictures", given.name);
    }
    return HR_OK;
}

static hr_status scan_folders(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena, hr_error *err) {
    hr_folder *listings;
    HR_TRY(list_roots(roots, arena, &listings, err));
    if (!scan->classes.values) {
        scan->classes.count = 0;
        HR_TRY(add_classes(scan, scan->training_roots, arena, err));
        HR_TRY(add_classes(scan, roots, arena, err));
    }
    for (size_t i = 0; i < roots.count; i++) {
        size_t before = scan->files.size;
        HR_TRY(scan_root(scan, roots.values[i], &listings[i], arena, err));
        if (scan->files.size > before) continue;
        return hr_fail(err, HR_ERR_IO,
                       "%s: %sfound no pictures; they belong in one folder for each class, as in cat/1.jpg",
                       roots.values[i], listings[i].count ? "" : "the folder is empty: ");
    }
    return HR_OK;
}

static hr_status end_scan(hr_folder_scan *scan, hr_status status) {
    json_decref(scan->visits);
    scan->visits = NULL;
    return status;
}

hr_status hr_scan_pictures(hr_folder_scan *scan, hr_text_list paths, hr_arena *arena, hr_error *err) {
    return end_scan(scan, scan_pictures(scan, paths, arena, err));
}

hr_status hr_scan_folders(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena, hr_error *err) {
    return end_scan(scan, scan_folders(scan, roots, arena, err));
}

static const char *const split_names[] = {"train", "test", "val", "valid", "validation"};
const hr_text_list hr_split_names = {split_names, HR_COUNTOF(split_names)};

static bool holds_splits(const char *path, hr_arena *arena) {
    hr_folder top, train;
    const char *train_path = hr_path_join(arena, path, "train");
    if (!train_path || hr_list_folder(train_path, arena, &train, NULL) != HR_OK) return false;
    if (hr_list_folder(path, arena, &top, NULL) != HR_OK) return false;
    for (size_t i = 0; i < top.count; i++)
        if (is_visible_folder(&top.entries[i]) &&
            !is_among(top.entries[i].name, split_names, HR_COUNTOF(split_names)))
            return false;
    for (size_t i = 0; i < train.count; i++)
        if (is_visible_folder(&train.entries[i])) return true;
    return false;
}

bool hr_folder_holds_splits(const char *path) {
    hr_arena arena = {0};
    bool answer = holds_splits(path, &arena);
    hr_arena_free(&arena);
    return answer;
}
