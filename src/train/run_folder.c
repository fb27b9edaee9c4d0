#include "train/run_folder.h"

#include "core/failure_watch.h"
#include "core/group.h"
#include "core/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static const char *const stems[] = {[HR_LATEST_FILE] = HR_CHECKPOINT_NAME, [HR_BEST_FILE] = "best"};

/* Lies in its own arena. */
struct hr_run_folder {
    const char *path, *files[HR_COUNTOF(stems)];
    const hr_observer *observer;
    char *recipe, *classes, *inputs; /* as JSON, from malloc() */
    int lock;
    bool had_checkpoint; /* as rank 0 found it */
    bool is_ours;        /* the files in it are this run's */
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

static bool is_leftover(const char *name) {
    for (size_t i = 0; name[0] == '.' && i < HR_COUNTOF(stems); i++) {
        size_t length = strlen(stems[i]);
        if (strncmp(name + 1, stems[i], length) == 0 && strstr(name, ".safetensors.") == name + 1 + length)
            return hr_path_has_suffix(name, ".partial");
    }
    return false;
}

/* Of a run that was killed while it saved. The lock shows that nobody is writing them. */
static hr_status remove_leftovers(hr_run_folder *folder, hr_error *err) {
    hr_folder listing;
    HR_TRY(hr_list_folder(folder->path, &folder->arena, &listing, err));
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (is_leftover(name) && unlinkat(folder->lock, name, 0) != 0)
            return hr_fail_errno(err, "%s: cannot remove %s", folder->path, name);
    }
    return HR_OK;
}

static hr_status claim(hr_run_folder *folder, hr_error *err) {
    HR_TRY(hr_make_folders(folder->path, err));
    folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0) return hr_fail_errno(err, "%s", folder->path);
    /* Any other failure means a file system without locks, which is no reason not to train. */
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        HR_TRY(remove_leftovers(folder, err));
    else if (errno == EWOULDBLOCK)
        return hr_fail(err, HR_ERR_EXISTS, "%s: another run is writing to this folder", folder->path);
    /* Better to learn now that nothing can be saved than after an epoch. */
    hr_staged_file *trial;
    HR_TRY(hr_staged_create(folder->files[HR_LATEST_FILE], &trial, err));
    hr_staged_free(trial);
    return HR_OK;
}

static hr_status set_up(hr_run_folder *folder, const char *path, const json_t *recipe,
                        const hr_classes *classes, hr_error *err) {
    folder->path = hr_arena_text(&folder->arena, path);
    folder->recipe = json_dumps(recipe, JSON_COMPACT);
    if (!folder->path || !folder->recipe) return hr_fail_memory(err);
    for (size_t i = 0; i < HR_COUNTOF(stems); i++) {
        const char *name = hr_arena_printf(&folder->arena, "%s.safetensors", stems[i]);
        folder->files[i] = name ? hr_path_join(&folder->arena, path, name) : NULL;
        if (!folder->files[i]) return hr_fail_memory(err);
    }
    HR_TRY(format_classes(classes, &folder->classes, err));
    HR_TRY(hr_group_agree(hr_group_rank() == 0 ? claim(folder, err) : HR_OK, err));
    folder->had_checkpoint = hr_path_kind_of(folder->files[HR_LATEST_FILE]) != HR_PATH_MISSING;
    return hr_group_broadcast(&folder->had_checkpoint, sizeof folder->had_checkpoint, 0, err);
}

hr_status hr_run_folder_open(const char *path, const json_t *recipe, const hr_classes *classes,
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
    free(folder->inputs);
    hr_arena_free(&folder->arena);
}

void hr_run_folder_take_inputs(hr_run_folder *folder, char *inputs) {
    folder->inputs = inputs;
}

const char *hr_run_folder_take_over(hr_run_folder *folder) {
    folder->is_ours = folder->had_checkpoint;
    return folder->is_ours ? folder->files[HR_LATEST_FILE] : NULL;
}

/* Leaves *kept NULL if there is no earlier file to keep. */
static hr_status name_kept_file(hr_run_folder *folder, hr_run_file which, const char **kept, hr_error *err) {
    if (hr_path_kind_of(folder->files[which]) == HR_PATH_MISSING) return HR_OK;
    unsigned number = 1;
    do {
        *kept = hr_arena_printf(&folder->arena, "%s/%s.%u.safetensors", folder->path, stems[which], number++);
        if (!*kept) return hr_fail_memory(err);
    } while (hr_path_kind_of(*kept) != HR_PATH_MISSING);
    return HR_OK;
}

static hr_status set_aside(hr_run_folder *folder, hr_run_file which, hr_error *err) {
    const char *path = folder->files[which], *kept = NULL;
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    HR_TRY(hr_end_watch(&watch, name_kept_file(folder, which, &kept, err), err));
    if (!kept) return HR_OK;
    if (rename(path, kept) != 0) return hr_fail_errno(err, "%s: cannot rename it to %s", path, kept);
    hr_notice(folder->observer, "the checkpoint of an earlier run is kept as %s", kept);
    return HR_OK;
}

static hr_status publish(hr_run_folder *folder, const hr_safetensors *contents, hr_staged_file *file,
                         hr_error *err) {
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    HR_TRY(hr_end_watch(&watch, hr_safetensors_write(contents, file, err), err));
    HR_TRY(hr_staged_finish(file, err));
    if (!folder->is_ours) {
        HR_TRY(set_aside(folder, HR_BEST_FILE, err));
        HR_TRY(set_aside(folder, HR_LATEST_FILE, err));
    }
    HR_TRY(hr_staged_publish(file, true, err));
    folder->is_ours = true;
    return hr_sync_folder_of(folder->files[HR_LATEST_FILE], err);
}

static hr_status save(hr_run_folder *folder, hr_run_file which, hr_safetensors contents, uint64_t epoch,
                      hr_error *err) {
    enum { OWN_ENTRIES = 5 };
    char epoch_text[24];
    snprintf(epoch_text, sizeof epoch_text, "%" PRIu64, epoch);
    hr_metadata_entry metadata[OWN_ENTRIES + HR_MOST_ADDED_METADATA] = {
        {HR_CHECKPOINT_VERSION_KEY, HR_CHECKPOINT_VERSION},
        {"recipe", folder->recipe},
        {"classes", folder->classes},
        {"epoch", epoch_text},
        {"inputs", folder->inputs},
    };
    assert(contents.metadata_count <= HR_MOST_ADDED_METADATA);
    for (size_t i = 0; i < contents.metadata_count; i++) metadata[OWN_ENTRIES + i] = contents.metadata[i];
    contents.metadata = metadata;
    contents.metadata_count += OWN_ENTRIES;
    hr_staged_file *file;
    HR_TRY(hr_staged_create(folder->files[which], &file, err));
    hr_status status = publish(folder, &contents, file, err);
    hr_staged_free(file);
    return status;
}

hr_status hr_run_folder_save(hr_run_folder *folder, hr_run_file which, hr_safetensors contents,
                             uint64_t epoch, hr_error *err) {
    return hr_group_agree(hr_group_rank() == 0 ? save(folder, which, contents, epoch, err) : HR_OK, err);
}
