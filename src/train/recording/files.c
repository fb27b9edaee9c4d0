#include "train/recording/files.h"

#include "core/bytes.h"
#include "core/failure_watch.h"
#include "core/file.h"
#include "core/path.h"
#include "core/staged_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { FORMAT_VERSION = 1, SIGNIFICANT_DIGITS = 15 };

#define EVENTS_PREFIX "events.out.tfevents."
#define EVENTS_SUFFIX ".headrace"

/* The run's own file comes last, so that a folder is known as ours until all the rest has moved. */
static const char *const names[] = {HR_SHEETS_FOLDER, HR_GRAPH_FILE, HR_PIPELINE_FILE, HR_SAMPLES_FILE,
                                    HR_PROFILE_FILE,  HR_TRACE_FILE, HR_RUN_FILE};

static bool is_our_json(const char *path) {
    static const char mark[] = "{\"headrace\":";
    uint8_t start[sizeof mark];
    return path && hr_span_starts_with((hr_span){start, hr_peek_file(path, start, sizeof start)}, mark);
}

/* A power cut can leave one of ours so. */
static bool is_empty_file(const char *path) {
    struct stat info;
    return path && stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 0;
}

static bool has_foreign_file(const char *folder, hr_arena *arena) {
    for (size_t i = 0; i < HR_COUNTOF(names); i++) {
        if (hr_path_kind_within(folder, names[i]) == HR_PATH_MISSING) continue;
        const char *witness = strcmp(names[i], HR_SHEETS_FOLDER) == 0 ? HR_RUN_FILE : names[i];
        const char *path = hr_path_join(arena, folder, witness);
        if (!is_our_json(path) && !is_empty_file(path)) return true;
    }
    return false;
}

hr_status hr_recording_choose_folder(const char *path, hr_arena *arena, const char **out, hr_error *err) {
    *out = hr_arena_text(arena, path);
    while (*out && has_foreign_file(*out, arena)) *out = hr_path_join(arena, *out, "recording");
    return *out ? hr_make_folders(*out, err) : hr_fail_memory(err);
}

hr_status hr_make_numbered_folder(const char *folder, const char *stem, hr_arena *arena, const char **out,
                                  hr_error *err) {
    for (unsigned number = 1;; number++) {
        *out = hr_arena_printf(arena, "%s/%s.%u", folder, stem, number);
        if (!*out) return hr_fail_memory(err);
        if (mkdir(*out, 0777) == 0) return HR_OK;
        if (errno != EEXIST) return hr_fail_errno(err, "%s: cannot create", *out);
    }
}

static bool is_our_event_file(const char *name) {
    return strncmp(name, EVENTS_PREFIX, strlen(EVENTS_PREFIX)) == 0 &&
           hr_path_has_suffix(name, EVENTS_SUFFIX);
}

static hr_status move_aside(const char *folder, const char *name, hr_arena *arena, const char **aside,
                            hr_error *err) {
    if (hr_path_kind_within(folder, name) == HR_PATH_MISSING) return HR_OK;
    if (!*aside) HR_TRY(hr_make_numbered_folder(folder, "earlier", arena, aside, err));
    const char *from = hr_path_join(arena, folder, name), *to = hr_path_join(arena, *aside, name);
    if (!from || !to) return hr_fail_memory(err);
    return rename(from, to) == 0 ? HR_OK : hr_fail_errno(err, "%s: cannot rename it to %s", from, to);
}

hr_status hr_recording_set_aside(const char *folder, hr_arena *arena, const char **out, hr_error *err) {
    *out = NULL;
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    for (size_t i = 0; i < listing.count; i++)
        if (is_our_event_file(listing.entries[i].name))
            HR_TRY(move_aside(folder, listing.entries[i].name, arena, out, err));
    for (size_t i = 0; i < HR_COUNTOF(names); i++) HR_TRY(move_aside(folder, names[i], arena, out, err));
    return HR_OK;
}

hr_status hr_recording_name_events(const char *folder, hr_arena *arena, const char **out, hr_error *err) {
    hr_folder listing;
    HR_TRY(hr_list_folder(folder, arena, &listing, err));
    unsigned long long seconds = (unsigned long long)time(NULL);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (!is_our_event_file(name)) continue;
        unsigned long long taken = strtoull(name + strlen(EVENTS_PREFIX), NULL, 10);
        seconds = HR_MAX(seconds, taken + 1);
    }
    *out = hr_arena_printf(arena, "%s/" EVENTS_PREFIX "%010llu" EVENTS_SUFFIX, folder, seconds);
    return *out ? HR_OK : hr_fail_memory(err);
}

hr_status hr_recording_write(const char *folder, const char *name, const void *data, size_t size,
                             hr_error *err) {
    hr_arena arena = {0};
    hr_staged_file *file = NULL;
    const char *path = hr_path_join(&arena, folder, name);
    hr_status status = path ? hr_staged_create(path, &file, err) : hr_fail_memory(err);
    if (status == HR_OK) status = hr_staged_write(file, 0, data, size, err);
    if (status == HR_OK) status = hr_staged_commit_unsynced(file, true, err);
    hr_staged_free(file);
    hr_arena_free(&arena);
    return status;
}

static void cut(char *from, const char *to) {
    memmove(from, to, strlen(to) + 1);
}

/* In JSON text a URL ends at a space, at the end of its string, or at an escape. */
static void remove_credentials(char *text) {
    for (char *host = strstr(text, "://"); host; host = strstr(host, "://")) {
        host += strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/? \"\\"));
        if (at) cut(host, at + 1);
        char *query = host + strcspn(host, "? \"\\");
        if (*query == '?') cut(query, query + strcspn(query, " \"\\"));
    }
}

hr_status hr_recording_write_json(const char *folder, const char *name, json_t *object, hr_error *err) {
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    json_t *whole = json_pack("{s:s, s:i}", "headrace", hr_version(), "version", FORMAT_VERSION);
    char *text = NULL;
    if (json_object_update_missing(whole, object) == 0)
        text = json_dumps(whole, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    json_decref(whole);
    json_decref(object);
    hr_status status = hr_end_watch(&watch, text ? HR_OK : hr_fail_memory(err), err);
    if (text) remove_credentials(text);
    if (text && status == HR_OK) status = hr_recording_write(folder, name, text, strlen(text), err);
    free(text);
    return status;
}

json_t *hr_recording_read_json(const char *folder, const char *name) {
    hr_arena arena = {0};
    const char *path = hr_path_join(&arena, folder, name);
    json_t *object = is_our_json(path) ? json_load_file(path, JSON_ALLOW_NUL, NULL) : NULL;
    hr_arena_free(&arena);
    if (json_integer_value(json_object_get(object, "version")) == FORMAT_VERSION) return object;
    json_decref(object);
    return NULL;
}
