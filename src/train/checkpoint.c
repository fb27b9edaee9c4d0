#include "train/checkpoint.h"

#include "core/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char file_name[] = "checkpoint.safetensors";
static const char version_key[] = "headrace_checkpoint", version[] = "1";

static hr_status parse_classes(const json_t *list, hr_arena *arena, hr_classes *out, hr_error *err) {
    size_t count = json_array_size(list);
    const char **names = hr_arena_array(arena, count, sizeof *names);
    if (!names) return hr_fail_memory(err);
    out->names = names;
    for (; out->count < count && json_is_string(json_array_get(list, out->count)); out->count++) {
        names[out->count] = hr_arena_text(arena, json_string_value(json_array_get(list, out->count)));
        if (!names[out->count]) return hr_fail_memory(err);
    }
    if (json_is_array(list) && out->count == count) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT, "%s: the metadata has no list of names under \"classes\"",
                   out->origin);
}

hr_status hr_checkpoint_read(const char *path, hr_arena *arena, hr_checkpoint *out, hr_error *err) {
    bool is_folder = hr_path_kind_of(path) == HR_PATH_FOLDER;
    path = is_folder ? hr_path_join(arena, path, file_name) : hr_arena_text(arena, path);
    if (!path) return hr_fail_memory(err);
    *out = (hr_checkpoint){.classes.origin = path};
    HR_TRY(hr_safetensors_read(path, arena, &out->weights, err));
    const char *found = hr_safetensors_metadata(&out->weights, version_key);
    if (!found) return HR_OK;
    if (strcmp(found, version) != 0)
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "%s: the checkpoint has version %s, and this Headrace reads %s", path, found, version);
    const char *text = hr_safetensors_metadata(&out->weights, "classes");
    json_t *list = text ? json_loads(text, 0, NULL) : NULL;
    hr_status status = parse_classes(list, arena, &out->classes, err);
    json_decref(list);
    return status;
}

/* Lies in its own arena. */
struct hr_run_folder {
    const char *path, *checkpoint;
    const hr_observer *observer;
    char *recipe, *classes; /* as JSON, from malloc() */
    int lock;
    bool has_saved;
    hr_arena arena;
};

static hr_status format_classes(const hr_classes *classes, char **out, hr_error *err) {
    json_t *list = json_array();
    if (!list) return hr_fail_memory(err);
    size_t label = 0;
    while (label < classes->count && json_array_append_new(list, json_string(classes->names[label])) == 0)
        label++;
    *out = json_dumps(list, JSON_COMPACT);
    json_decref(list);
    if (label < classes->count)
        return hr_fail(err, HR_ERR_TYPE, "%s: the class name \"%s\" is not UTF-8, which a checkpoint needs",
                       classes->origin, classes->names[label]);
    return *out ? HR_OK : hr_fail_memory(err);
}

static hr_status claim(hr_run_folder *folder, hr_error *err) {
    HR_TRY(hr_make_folders(folder->path, err));
    folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0) return hr_fail_errno(err, "%s", folder->path);
    /* Any other failure means a file system without locks, which is no reason not to train. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return hr_fail(err, HR_ERR_EXISTS, "%s: another run is writing to this folder", folder->path);
    /* Better to learn now that nothing can be saved than after an epoch. */
    hr_staged_file *trial;
    HR_TRY(hr_staged_create(folder->checkpoint, &trial, err));
    hr_staged_free(trial);
    return HR_OK;
}

static hr_status set_up(hr_run_folder *folder, const char *path, const hr_recipe *recipe,
                        const hr_classes *classes, hr_error *err) {
    folder->path = hr_arena_text(&folder->arena, path);
    folder->checkpoint = hr_path_join(&folder->arena, path, file_name);
    folder->recipe = json_dumps(recipe->json, JSON_COMPACT);
    if (!folder->path || !folder->checkpoint || !folder->recipe) return hr_fail_memory(err);
    HR_TRY(format_classes(classes, &folder->classes, err));
    return claim(folder, err);
}

hr_status hr_run_folder_open(const char *path, const hr_recipe *recipe, const hr_classes *classes,
                             const hr_observer *observer, hr_run_folder **out, hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_run_folder *folder = hr_arena_alloc(&arena, sizeof *folder);
    if (!folder) return hr_fail_memory(err);
    *folder = (hr_run_folder){.observer = observer, .lock = -1, .arena = arena};
    hr_status status = set_up(folder, path, recipe, classes, err);
    if (status == HR_OK)
        *out = folder;
    else
        hr_run_folder_close(folder);
    return status;
}

void hr_run_folder_close(hr_run_folder *folder) {
    if (!folder) return;
    if (folder->lock >= 0) close(folder->lock);
    free(folder->recipe);
    free(folder->classes);
    hr_arena_free(&folder->arena);
}

static hr_status set_earlier_aside(hr_run_folder *folder, hr_error *err) {
    if (hr_path_kind_of(folder->checkpoint) == HR_PATH_MISSING) return HR_OK;
    const char *kept;
    unsigned number = 1;
    do {
        kept = hr_arena_printf(&folder->arena, "%s/checkpoint.%u.safetensors", folder->path, number++);
        if (!kept) return hr_fail_memory(err);
    } while (hr_path_kind_of(kept) != HR_PATH_MISSING);
    if (rename(folder->checkpoint, kept) != 0)
        return hr_fail_errno(err, "%s: cannot rename it to %s", folder->checkpoint, kept);
    hr_notice(folder->observer, "the checkpoint of an earlier run is kept as %s", kept);
    return HR_OK;
}

static hr_status publish(hr_run_folder *folder, const hr_safetensors *contents, hr_staged_file *file,
                         hr_error *err) {
    HR_TRY(hr_safetensors_write(contents, file, err));
    HR_TRY(hr_staged_finish(file, err));
    if (!folder->has_saved) HR_TRY(set_earlier_aside(folder, err));
    HR_TRY(hr_staged_publish(file, true, err));
    folder->has_saved = true;
    return hr_sync_folder_of(folder->checkpoint, err);
}

hr_status hr_run_folder_save(hr_run_folder *folder, hr_safetensors weights, uint64_t epoch, hr_error *err) {
    char epoch_text[24];
    snprintf(epoch_text, sizeof epoch_text, "%" PRIu64, epoch);
    const hr_metadata_entry metadata[] = {{version_key, version},
                                          {"recipe", folder->recipe},
                                          {"classes", folder->classes},
                                          {"epoch", epoch_text}};
    weights.metadata = metadata;
    weights.metadata_count = HR_COUNTOF(metadata);
    hr_staged_file *file;
    HR_TRY(hr_staged_create(folder->checkpoint, &file, err));
    hr_status status = publish(folder, &weights, file, err);
    hr_staged_free(file);
    return status;
}
