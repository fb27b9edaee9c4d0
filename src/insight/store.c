#include "insight/store.h"

#include "core/cpu.h"
#include "core/json.h"
#include "core/path.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* A search that took long is repeated that much more rarely. */
enum { FEWEST_BUCKETS = 16, MOST_NOTES = 20, REST_AFTER_SEARCH = 10 };

hr_status store_open(const char *folder, insight_store *out, hr_error *err) {
    *out = (insight_store){.by_name = json_object(), .notes = json_array(), .most_buckets = MOST_BUCKETS};
    HR_TRY(insight_root_open(folder, &out->root, err));
    return out->by_name && out->notes ? HR_OK : hr_fail_memory(err);
}

static void drop_search(folder_search *search) {
    if (search->listing) closedir(search->listing);
    hr_arena_free(&search->names);
    hr_buffer_free(&search->folders);
    json_decref(search->found);
    json_decref(search->notes);
    *search = (folder_search){0};
}

void store_close(insight_store *store) {
    drop_search(&store->search);
    for (size_t i = 0; i < store_run_count(store); i++) run_free(store_run(store, i));
    hr_buffer_free(&store->runs);
    json_decref(store->by_name);
    json_decref(store->notes);
    insight_root_close(&store->root);
}

insight_run *store_find(const insight_store *store, const char *name) {
    const json_t *number = json_object_get(store->by_name, name);
    return number ? store_run(store, (size_t)json_integer_value(number)) : NULL;
}

static hr_status name_run(insight_store *store, size_t number, hr_error *err) {
    json_t *value = json_integer((json_int_t)number);
    return json_object_set_new(store->by_name, store_run(store, number)->name, value) == 0
               ? HR_OK
               : hr_fail_memory(err);
}

static hr_status found_run(insight_store *store, const char *folder, hr_error *err) {
    insight_run *run = run_new(&store->root, folder);
    if (!run) return hr_fail_memory(err);
    bool is_new = !store_find(store, run->name);
    bool is_short = json_object_set_new(store->search.found, run->name, json_true()) != 0;
    if (is_new && !is_short) hr_buffer_append(&store->runs, &run, sizeof(insight_run *));
    is_short |= store->runs.failed;
    if (!is_new || is_short) {
        run_free(run);
        return is_short ? hr_fail_memory(err) : HR_OK;
    }
    run->revision = (uint64_t)time(NULL) * 1000; /* unlike any that a page has from an earlier server */
    HR_TRY(name_run(store, store_run_count(store) - 1, err));
    return run_look(run, err);
}

static void note(folder_search *search, const char *path, const char *cause) {
    if (!path || json_array_size(search->notes) >= MOST_NOTES) return;
    const char *text = hr_arena_printf(&search->names, "%s is left out: %s.", path, cause);
    if (text) json_array_append_new(search->notes, hr_json_text(text));
}

static unsigned char type_of(DIR *listing, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return entry->d_type;
    return IFTODT(status.st_mode);
}

static bool names_a_folder(DIR *listing, const char *name) {
    struct stat status;
    return fstatat(dirfd(listing), name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* A link to a folder within is not followed either, since that folder is found under its own name. */
static hr_status visit(insight_store *store, const char *folder, const struct dirent *entry, hr_error *err) {
    folder_search *search = &store->search;
    const char *name = entry->d_name;
    if (name[0] == '.') return HR_OK;
    unsigned char type = type_of(search->listing, entry);
    if (type == DT_DIR) {
        bool is_top = strcmp(folder, ".") == 0;
        const char *path =
            is_top ? hr_arena_text(&search->names, name) : hr_path_join(&search->names, folder, name);
        if (path) hr_buffer_append(&search->folders, &path, sizeof path);
        return path && !search->folders.failed ? HR_OK : hr_fail_memory(err);
    }
    if (type == DT_LNK && (is_run_file(name) || names_a_folder(search->listing, name)) &&
        insight_root_leads_out(&store->root, folder, name)) {
        note(search, hr_path_join(&search->names, folder, name), "it is a link that leads out of the folder");
        return HR_OK;
    }
    return is_run_file(name) ? found_run(store, folder, err) : HR_OK;
}

static void open_listing(insight_store *store, const char *folder) {
    struct stat status;
    int descriptor = insight_root_get(&store->root, folder, ".", S_IFDIR, &status);
    store->search.listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (store->search.listing) return;
    if (errno != ENOENT) note(&store->search, folder, strerror(errno));
    if (descriptor >= 0) close(descriptor);
}

static hr_status begin_search(folder_search *search, hr_error *err) {
    const char *top = ".";
    *search = (folder_search){.found = json_object(), .notes = json_array(), .is_going = true};
    hr_buffer_append(&search->folders, &top, sizeof top);
    if (search->found && search->notes && !search->folders.failed) return HR_OK;
    drop_search(search);
    return hr_fail_memory(err);
}

/* Drops the runs that are gone. */
static hr_status end_search(insight_store *store, hr_error *err) {
    size_t kept = 0;
    for (size_t i = 0; i < store_run_count(store); i++) {
        insight_run *run = store_run(store, i);
        if (json_object_get(store->search.found, run->name))
            RUN_ITEMS(insight_run *, store->runs)[kept++] = run;
        else
            run_free(run);
    }
    store->runs.size = kept * sizeof(insight_run *);
    json_decref(store->notes);
    store->notes = json_incref(store->search.notes);
    double next_start = hr_seconds() + REST_AFTER_SEARCH * store->search.seconds;
    drop_search(&store->search);
    store->search.next_start = next_start;
    store->has_searched = true;
    json_object_clear(store->by_name);
    for (size_t i = 0; i < kept; i++) HR_TRY(name_run(store, i, err));
    return HR_OK;
}

static hr_status search_until(insight_store *store, double deadline, hr_error *err) {
    folder_search *search = &store->search;
    double start = hr_seconds();
    if (!search->is_going && start < search->next_start) return HR_OK;
    if (!search->is_going) HR_TRY(begin_search(search, err));
    bool is_done = false;
    do {
        const char **folders = RUN_ITEMS(const char *, search->folders);
        const struct dirent *entry = search->listing ? readdir(search->listing) : NULL;
        if (entry) {
            HR_TRY(visit(store, folders[search->next - 1], entry, err));
            continue;
        }
        if (search->listing) closedir(search->listing);
        search->listing = NULL;
        is_done = search->next == RUN_COUNT(const char *, search->folders);
        if (!is_done) open_listing(store, folders[search->next++]);
    } while (!is_done && hr_seconds() < deadline);
    search->seconds += hr_seconds() - start;
    return is_done ? end_search(store, err) : HR_OK;
}

static hr_status look_until(insight_store *store, double deadline, hr_error *err) {
    size_t count = store_run_count(store);
    for (size_t i = 0; i < count && (i == 0 || hr_seconds() < deadline); i++)
        HR_TRY(run_look(store_run(store, store->next_to_look++ % count), err));
    return HR_OK;
}

static void keep_to_budget(insight_store *store) {
    while (store->most_buckets > FEWEST_BUCKETS) {
        size_t bytes = 0;
        for (size_t i = 0; i < store_run_count(store); i++) bytes += run_memory(store_run(store, i));
        if (bytes <= STORE_MEMORY) return;
        store->most_buckets /= 2;
        for (size_t i = 0; i < store_run_count(store); i++)
            run_shrink(store_run(store, i), store->most_buckets);
    }
}

/* Runs take turns, so that a huge one does not hold up the others. */
static hr_status read_until(insight_store *store, double deadline, hr_error *err) {
    size_t count = store_run_count(store);
    for (size_t i = 0; i < count; i++) {
        insight_run *run = store_run(store, store->next_to_read++ % count);
        if (run_unread_bytes(run) == 0) continue;
        HR_TRY(run_read(run, deadline, store->most_buckets, err));
        if (hr_seconds() > deadline) break;
    }
    keep_to_budget(store);
    return HR_OK;
}

hr_status store_advance(insight_store *store, double seconds, hr_error *err) {
    double start = hr_seconds();
    HR_TRY(look_until(store, start + seconds / 4, err));
    HR_TRY(search_until(store, start + seconds / 2, err));
    return read_until(store, start + seconds, err);
}

store_progress store_progress_of(const insight_store *store) {
    store_progress progress = {.is_searching = !store->has_searched};
    for (size_t i = 0; i < store_run_count(store); i++) {
        progress.total_bytes += run_total_bytes(store_run(store, i));
        progress.unread_bytes += run_unread_bytes(store_run(store, i));
    }
    return progress;
}
