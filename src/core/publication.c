#include "core/publication.h"

#include "core/failure_watch.h"
#include "core/hidden_files.h"
#include "core/path.h"
#include "core/publishing_lock.h"
#include "core/renaming.h"
#include "core/url.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *path;
    hr_staged_file *file;
} new_file;

typedef struct {
    const char *path;
    bool comes_first;
} removal;

void hr_publication_add(hr_publication *publication, hr_staged_file *finished, const char *path) {
    hr_buffer_append(&publication->files, &(new_file){path, finished}, sizeof(new_file));
}

static void add_removal(hr_publication *publication, removal added) {
    if (!added.path) publication->removals.failed = true;
    hr_buffer_append(&publication->removals, &added, sizeof added);
}

void hr_publication_remove_first(hr_publication *publication, const char *path) {
    add_removal(publication, (removal){path, true});
}

void hr_publication_remove_last(hr_publication *publication, const char *path) {
    add_removal(publication, (removal){path, false});
}

void hr_publication_free(hr_publication *publication) {
    hr_buffer_free(&publication->files);
    hr_buffer_free(&publication->removals);
    hr_arena_free(&publication->arena);
}

static const new_file *files_of(const hr_publication *publication, size_t *count) {
    *count = publication->files.size / sizeof(new_file);
    return (const new_file *)publication->files.data;
}

static const removal *removals_of(const hr_publication *publication, size_t *count) {
    *count = publication->removals.size / sizeof(removal);
    return (const removal *)publication->removals.data;
}

bool hr_publication_removes(const hr_publication *publication, const char *path) {
    size_t count;
    const removal *removals = removals_of(publication, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(removals[i].path, path) == 0) return true;
    return false;
}

bool hr_publication_renames(const hr_publication *publication, const char *hidden_path) {
    size_t count;
    const new_file *files = files_of(publication, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(hr_staged_hidden_path(files[i].file), hidden_path) == 0) return true;
    return false;
}

static const char *name_within(const hr_publication *publication, const char *path) {
    size_t folder = (size_t)(hr_path_name(publication->path) - publication->path);
    assert(strncmp(path, publication->path, folder) == 0);
    return path + folder;
}

/* Two texts for each file: its name, and its hidden one. */
static void list_own_files(const hr_publication *publication, hr_buffer *names) {
    size_t count;
    const new_file *files = files_of(publication, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = name_within(publication, files[i].path);
        const char *from = name_within(publication, hr_staged_hidden_path(files[i].file));
        hr_buffer_append(names, name, strlen(name) + 1);
        hr_buffer_append(names, from, strlen(from) + 1);
    }
}

/* Each rank's run is padded with zeros. */
static hr_status gather_names(hr_team *team, hr_buffer *names, hr_error *err) {
    uint64_t longest = names->size + 1;
    HR_TRY(hr_team_reduce(team, &longest, 1, HR_GROUP_MAX, err));
    size_t missing = longest - names->size;
    void *padding = hr_buffer_extend(names, missing), *all;
    if (!padding) return hr_fail_memory(err);
    memset(padding, 0, missing);
    hr_status status = hr_team_gather(team, names->data, longest, &all, err);
    names->size = 0;
    if (status == HR_OK) hr_buffer_append(names, all, longest * (size_t)hr_group_size());
    free(all);
    return status == HR_OK && names->failed ? hr_fail_memory(err) : status;
}

static void add_renames(hr_renaming *list, const hr_buffer *names) {
    for (size_t at = 0; at < names->size; at++) {
        const char *name = (const char *)names->data + at;
        if (!name[0]) continue;
        const char *from = name + strlen(name) + 1;
        hr_buffer_append(&list->steps, &(hr_rename){.name = name, .from = from}, sizeof(hr_rename));
        at += strlen(name) + 1 + strlen(from);
    }
}

/* Each name once, and none that gets a new file. */
static hr_status add_removals(hr_renaming *list, const hr_publication *publication, hr_error *err) {
    size_t step_count, removal_count;
    const hr_rename *steps = hr_renaming_steps(list, &step_count);
    const removal *removals = removals_of(publication, &removal_count);
    json_t *listed = json_object();
    bool has_memory = listed && !publication->removals.failed;
    for (size_t i = 0; has_memory && i < step_count; i++)
        has_memory = json_object_set_new_nocheck(listed, steps[i].name, json_true()) == 0;
    for (size_t i = 0; has_memory && i < removal_count; i++) {
        hr_rename step = {.name = name_within(publication, removals[i].path), .from = ""};
        if (json_object_get(listed, step.name)) continue;
        has_memory = json_object_set_new_nocheck(listed, step.name, json_true()) == 0;
        hr_buffer_append(&list->steps, &step, sizeof step);
    }
    json_decref(listed);
    return has_memory && !list->steps.failed ? HR_OK : hr_fail_memory(err);
}

/* `*is_whole` says that the list may be found, whether or not this fails. */
static hr_status write_list(const hr_lock_file *lock, const hr_renaming *list, bool *is_whole,
                            hr_error *err) {
    hr_buffer bytes = {0};
    hr_renaming_encode(list, &bytes);
    hr_status status = bytes.failed ? hr_fail_memory(err) : hr_sync_folder_of(list->path, err);
    if (status == HR_OK) status = hr_write_at(lock->descriptor, list->path, 0, bytes.data, bytes.size, err);
    *is_whole = status == HR_OK;
    hr_buffer_free(&bytes);
    if (status == HR_OK && fsync(lock->descriptor) != 0) {
        status = hr_fail_errno(err, "%s: cannot write", list->path);
        *is_whole = ftruncate(lock->descriptor, 0) != 0;
    }
    return status;
}

static hr_status rename_lone_file(const hr_renaming *list, const hr_rename *step, bool *is_committed,
                                  hr_error *err) {
    const char *path = hr_path_beside(list->arena, list->path, step->name);
    const char *from = hr_path_beside(list->arena, list->path, step->from);
    if (!path || !from) return hr_fail_memory(err);
    if (rename(from, path) != 0) return hr_fail_errno(err, "%s: cannot publish", path);
    *is_committed = true;
    return hr_sync_folder_of(list->path, err);
}

static hr_status record_and_run(const hr_lock_file *lock, hr_renaming *list, bool *is_committed,
                                hr_error *err) {
    size_t count;
    const hr_rename *steps = hr_renaming_steps(list, &count);
    if (count == 0) return HR_OK;
    if (count == 1 && steps->from[0] && !strchr(steps->name, '/'))
        return rename_lone_file(list, steps, is_committed, err);
    HR_TRY(hr_renaming_mark(list, err));
    HR_TRY(write_list(lock, list, is_committed, err));
    hr_status status = hr_renaming_run(list, err);
    if (status == HR_OK) return HR_OK;
    return hr_renaming_complete(list, NULL) == HR_OK ? HR_OK : status;
}

static hr_status lead(hr_publication *publication, hr_renaming *list, hr_clearing_fn *survey, void *context,
                      bool *is_committed, hr_error *err) {
    hr_lock_file lock = {0};
    HR_TRY(hr_take_publishing_lock(&lock, list->path, err));
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    hr_status status = hr_end_watch(&watch, survey(context, publication, err), err);
    if (status == HR_OK) status = add_removals(list, publication, err);
    if (status == HR_OK) status = record_and_run(&lock, list, is_committed, err);
    if (status != HR_OK && *is_committed) {
        hr_error_append(err, "; the new %s is whole, and will be in place when Headrace next opens it",
                        publication->path);
        hr_lock_abandon(&lock);
    }
    (void)!hr_lock_remove(&lock, NULL); /* a list that stays has nothing left to do */
    return status;
}

static void let_files_go(const hr_publication *publication) {
    size_t count;
    const new_file *files = files_of(publication, &count);
    for (size_t i = 0; i < count; i++) hr_staged_keep(files[i].file);
}

static void remove_hidden_files(const hr_renaming *list) {
    size_t count;
    const hr_rename *steps = hr_renaming_steps(list, &count);
    for (size_t i = 0; i < count; i++)
        if (steps[i].from[0])
            (void)!hr_remove_file(hr_path_beside(list->arena, list->path, steps[i].from), NULL);
}

static hr_status commit_list(hr_publication *publication, hr_renaming *list, hr_buffer *names,
                             hr_clearing_fn *survey, void *context, hr_error *err) {
    hr_team *team = publication->team;
    list_own_files(publication, names);
    if (!list->path || names->failed) return hr_fail_memory(err);
    if (team) HR_TRY(gather_names(team, names, err));
    add_renames(list, names);
    /* A rank that loses its leader cannot know how far that got, so from here on the files are the leader's.
     */
    if (team) let_files_go(publication);
    hr_status status = hr_team_meet(team, HR_OK, err);
    if (hr_team_leads(team)) {
        bool is_committed = false;
        if (status == HR_OK) status = lead(publication, list, survey, context, &is_committed, err);
        if (is_committed) let_files_go(publication);
        if (!is_committed && team) remove_hidden_files(list);
    }
    return hr_team_meet(team, status, err);
}

static hr_status remove_objects(const hr_publication *publication, bool first, hr_error *err) {
    size_t count;
    const removal *removals = removals_of(publication, &count);
    if (publication->removals.failed) return hr_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (removals[i].comes_first == first) HR_TRY(hr_remove_file(removals[i].path, err));
    return HR_OK;
}

static hr_status upload(hr_publication *publication, hr_clearing_fn *survey, void *context, hr_error *err) {
    size_t count;
    const new_file *files = files_of(publication, &count);
    HR_TRY(hr_team_meet(publication->team, HR_OK, err));
    if (hr_team_leads(publication->team)) HR_TRY(survey(context, publication, err));
    HR_TRY(remove_objects(publication, true, err));
    HR_TRY(hr_team_meet(publication->team, HR_OK, err));
    size_t done = 0;
    hr_status status = HR_OK;
    while (done < count &&
           (status = hr_staged_publish(files[done].file, publication->replaces, err)) == HR_OK)
        done++;
    status = hr_team_meet(publication->team, status, err);
    if (status == HR_OK) return remove_objects(publication, false, err);
    while (publication->withdraws_on_failure && done > 0) (void)!hr_remove_file(files[--done].path, NULL);
    return status;
}

hr_status hr_publication_commit(hr_publication *publication, hr_clearing_fn *survey, void *context,
                                hr_error *err) {
    if (publication->files.failed) return hr_fail_memory(err);
    if (hr_is_url(publication->path)) return upload(publication, survey, context, err);
    hr_buffer names = {0};
    hr_renaming list = {.path = hr_path_beside(&publication->arena, publication->path, HR_PUBLISHING_NAME),
                        .arena = &publication->arena};
    hr_status status = commit_list(publication, &list, &names, survey, context, err);
    hr_buffer_free(&list.steps);
    hr_buffer_free(&names);
    return status;
}
