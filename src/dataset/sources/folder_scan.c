#include "dataset/sources/folder_scan.h"

#include "core/path.h"
#include "transforms/codec/picture.h"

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

static hr_status enter_folder(ancestor *self, const char *path, hr_error *err) {
    if (stat(path, &self->identity) != 0) return hr_fail_errno(err, "%s", path);
    for (const ancestor *above = self->parent; above; above = above->parent)
        if (above->identity.st_dev == self->identity.st_dev &&
            above->identity.st_ino == self->identity.st_ino)
            return hr_fail(err, HR_ERR_IO, "%s: this link leads back to a folder that holds it", path);
    return HR_OK;
}

/* `folder.name` is a class's folder, or one below it. */
static hr_status scan_class(hr_folder_scan *scan, hr_scanned_file folder, const ancestor *parent,
                            hr_arena *arena, hr_error *err) {
    const char *path = hr_path_join(arena, folder.root, folder.name);
    if (!path) return hr_fail_memory(err);
    ancestor self = {.parent = parent};
    hr_folder listing;
    HR_TRY(enter_folder(&self, path, err));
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
        if (is_picture && !is_hidden(entry->name)) {
            hr_buffer_append(&scan->files, &file, sizeof file);
            hr_digest_add_text(&scan->names, file.name);
        } else {
            HR_TRY(add_stray(scan, path, entry->name, arena, err));
        }
    }
    return scan->files.failed ? hr_fail_memory(err) : HR_OK;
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
    HR_TRY(enter_folder(&self, root, err));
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

hr_status hr_scan_pictures(hr_folder_scan *scan, hr_text_list paths, hr_arena *arena, hr_error *err) {
    for (size_t i = 0; i < paths.count; i++) {
        hr_scanned_file given = {".", paths.values[i], 0};
        hr_path_kind kind = hr_path_kind_of(given.name);
        if (kind == HR_PATH_MISSING) return hr_fail_errno(err, "%s", given.name);
        size_t before = scan->files.size;
        if (kind == HR_PATH_FOLDER) {
            HR_TRY(scan_class(scan, given, NULL, arena, err));
        } else {
            hr_buffer_append(&scan->files, &given, sizeof given);
            hr_digest_add_text(&scan->names, given.name);
        }
        if (scan->files.failed) return hr_fail_memory(err);
        if (scan->files.size == before) return hr_fail(err, HR_ERR_IO, "%s: found no pictures", given.name);
    }
    return HR_OK;
}

hr_status hr_scan_folders(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena, hr_error *err) {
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
