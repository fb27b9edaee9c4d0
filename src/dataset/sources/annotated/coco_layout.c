#include "dataset/sources/annotated/coco_layout.h"

#include "core/file.h"
#include "core/path.h"
#include "dataset/sources/folder_scan.h"

#include <string.h>

/* By its first key, which no pipeline file has. */
static bool is_annotation_file(const char *path) {
    static const char *const keys[] = {"\"info\"", "\"licenses\"", "\"images\"", "\"annotations\"",
                                       "\"categories\""};
    char start[256] = "";
    if (!path || !hr_path_has_suffix(path, ".json")) return false;
    hr_peek_file(path, start, sizeof start - 1);
    const char *text = start + strspn(start, " \t\r\n\xEF\xBB\xBF");
    if (*text != '{') return false;
    text += 1 + strspn(text + 1, " \t\r\n");
    for (size_t i = 0; i < HR_COUNTOF(keys); i++)
        if (strncmp(text, keys[i], strlen(keys[i])) == 0) return true;
    return false;
}

static hr_status list_annotations(const char *root, hr_arena *arena, const char **folder, hr_folder *out,
                                  hr_error *err) {
    *folder = hr_path_join(arena, root, "annotations");
    return *folder ? hr_list_folder(*folder, arena, out, err) : hr_fail_memory(err);
}

bool hr_coco_recognise(const char *path) {
    if (hr_path_kind_of(path) == HR_PATH_FILE) return is_annotation_file(path);
    hr_arena arena = {0};
    hr_folder files = {0};
    const char *folder;
    bool found = false;
    if (list_annotations(path, &arena, &folder, &files, NULL) != HR_OK) files.count = 0;
    for (size_t i = 0; i < files.count && !found; i++)
        found = is_annotation_file(hr_path_join(&arena, folder, files.entries[i].name));
    hr_arena_free(&arena);
    return found;
}

/* Such as instances_train2017.json, or train.json. */
static bool names_split(const char *name, const char *prefix, const char *usage) {
    if (strncmp(name, prefix, strlen(prefix)) == 0) name += strlen(prefix);
    if (strncmp(name, usage, strlen(usage)) != 0) return false;
    name += strlen(usage);
    name += strspn(name, "0123456789");
    return strlen(name) == strlen(".json") && hr_path_has_suffix(name, ".json");
}

hr_status hr_coco_find_file(const char *root, hr_coco_task task, const char *usage, hr_arena *arena,
                            const char **out, hr_error *err) {
    static const char *const prefixes[] = {
        [HR_COCO_BY_CONTENT] = "instances_", [HR_COCO_DETECTION] = "instances_",
        [HR_COCO_STUFF] = "instances_",      [HR_COCO_KEYPOINT] = "person_keypoints_",
        [HR_COCO_PANOPTIC] = "panoptic_",    [HR_COCO_CAPTIONING] = "captions_"};
    hr_folder files;
    const char *folder, *found = NULL;
    HR_TRY(list_annotations(root, arena, &folder, &files, err));
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.entries[i].name;
        if (!names_split(name, prefixes[task], usage)) continue;
        if (found)
            return hr_fail(err, HR_ERR_INVALID, "%s: both %s and %s fit; give the path of one", folder, found,
                           name);
        found = name;
    }
    if (!found && strcmp(usage, "test") == 0) return hr_coco_find_file(root, task, "val", arena, out, err);
    if (!found)
        return hr_fail(err, HR_ERR_INVALID, "%s: there is no %s%s*.json; give the path of an annotation file",
                       folder, prefixes[task], usage);
    *out = hr_path_join(arena, folder, found);
    return *out ? HR_OK : hr_fail_memory(err);
}

/* Splits may number their pictures alike, so "train" is believed for another only if no other has the name.
 */
static bool has_held_out_twin(const char *folder, const char *name, hr_arena *arena) {
    for (size_t i = 1; i < hr_split_names.count; i++) {
        const char *other = hr_arena_printf(arena, "%s/../%s", folder, hr_split_names.values[i]);
        if (!other || hr_path_kind_within(other, name) == HR_PATH_FILE) return true;
    }
    return false;
}

const char *hr_coco_find_pictures(const char *annotation_file, const char *name, hr_arena *arena) {
    static const char *const forms[] = {"%s/../%s",     "%s/../images/%s", "%s/%s",
                                        "%s/../images", "%s/images",       "%s"};
    const char *folder = hr_path_folder(arena, annotation_file), *file = hr_path_name(annotation_file);
    if (strrchr(file, '_')) file = strrchr(file, '_') + 1;
    const char *split = hr_arena_printf(arena, "%.*s", (int)strcspn(file, "."), file);
    if (!folder || !split) return NULL;
    for (size_t i = 0; i < HR_COUNTOF(forms); i++) {
        const char *candidate = hr_arena_printf(arena, forms[i], folder, split);
        if (candidate && hr_path_kind_within(candidate, name) == HR_PATH_FILE) return candidate;
    }
    const char *train = hr_arena_printf(arena, "%s/../train", folder);
    if (!train || hr_path_kind_within(train, name) != HR_PATH_FILE) return NULL;
    bool is_for_training = strstr(hr_path_name(annotation_file), "train") != NULL;
    return is_for_training || !has_held_out_twin(folder, name, arena) ? train : NULL;
}
