/* Which files a run has. */
#include "insight/run.h"

#include "core/json.h"
#include "core/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

const char *const run_documents[RUN_DOCUMENT_COUNT] = {"run.json",     "graph.json",   "pipeline.json",
                                                       "samples.json", "profile.json", "trace.json"};

static bool is_event_file(const char *name) {
    return name[0] != '.' && strstr(name, "tfevents") && !hr_path_has_suffix(name, ".profile-empty");
}

bool is_run_file(const char *name) {
    return is_event_file(name) || strcmp(name, "run.json") == 0;
}

insight_run *run_new(const insight_root *root, const char *folder) {
    insight_run *run = calloc(1, sizeof *run);
    if (!run) return NULL;
    json_t *name = hr_json_text(folder);
    run->root = root;
    run->folder = strdup(folder);
    run->name = name ? strdup(json_string_value(name)) : NULL;
    run->tag_numbers = json_object();
    json_decref(name);
    if (run->folder && run->name && run->tag_numbers) return run;
    run_free(run);
    return NULL;
}

static void free_files(hr_buffer *files) {
    for (size_t i = 0; i < RUN_COUNT(event_file, *files); i++) free(RUN_ITEMS(event_file, *files)[i].name);
    hr_buffer_free(files);
}

void run_free(insight_run *run) {
    run_forget(run);
    free_files(&run->files);
    hr_buffer_free(&run->restarts);
    json_decref(run->tag_numbers);
    free(run->folder);
    free(run->name);
    free(run);
}

static bool examine(insight_run *run, const char *name, struct stat *status) {
    int descriptor = insight_root_get(run->root, run->folder, name, S_IFREG, status);
    if (descriptor < 0) return false;
    close(descriptor);
    run->modified =
        HR_MAX(run->modified, (double)status->st_mtim.tv_sec + (double)status->st_mtim.tv_nsec / 1e9);
    return true;
}

static void note_document(insight_run *run, const char *name, uint64_t stamps[RUN_DOCUMENT_COUNT]) {
    struct stat status;
    for (size_t i = 0; i < RUN_DOCUMENT_COUNT; i++) {
        if (strcmp(name, run_documents[i]) != 0 || !examine(run, name, &status)) continue;
        uint64_t nanoseconds =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        stamps[i] = (nanoseconds + status.st_ino + (uint64_t)status.st_size) % UINT32_MAX + 1;
    }
}

static void note_event_file(insight_run *run, const char *name, hr_buffer *files) {
    event_file file = {.name = strdup(name)};
    struct stat status;
    if (examine(run, name, &status)) {
        file.inode = status.st_ino;
        file.size = HR_MIN((uint64_t)status.st_size, ((uint64_t)1 << OFFSET_BITS) - 1);
    } else {
        file.error = errno;
    }
    files->failed |= !file.name;
    hr_buffer_append(files, &file, sizeof file);
    if (files->failed) free(file.name);
}

static void list_files(insight_run *run, hr_buffer *files, uint64_t stamps[RUN_DOCUMENT_COUNT]) {
    struct stat status;
    int descriptor = insight_root_get(run->root, run->folder, ".", S_IFDIR, &status);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing && descriptor >= 0) close(descriptor);
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type == DT_DIR) continue;
        note_document(run, entry->d_name, stamps);
        if (is_event_file(entry->d_name)) note_event_file(run, entry->d_name, files);
    }
    closedir(listing);
    if (files->size) qsort(files->data, RUN_COUNT(event_file, *files), sizeof(event_file), hr_compare_texts);
}

uint64_t end_mark_at(int descriptor, uint64_t offset) {
    uint64_t mark = 0;
    if (offset < sizeof mark || pread(descriptor, &mark, sizeof mark, (off_t)(offset - sizeof mark)) < 0)
        return 0;
    return mark;
}

/* A copy onto a file keeps its inode, and may well be longer. */
static bool was_overwritten(const insight_run *run, const event_file *file) {
    struct stat status;
    int descriptor = insight_root_get(run->root, run->folder, file->name, S_IFREG, &status);
    if (descriptor < 0) return false;
    uint64_t mark = end_mark_at(descriptor, file->offset);
    close(descriptor);
    return mark != file->end_mark;
}

/* Whether what has been read still stands: files have only grown, and new ones come after them. */
static bool only_grew(const insight_run *run, const hr_buffer *now) {
    const hr_buffer *before = &run->files;
    if (now->size < before->size) return false;
    for (size_t i = 0; i < RUN_COUNT(event_file, *before); i++) {
        const event_file *old = &RUN_ITEMS(event_file, *before)[i], *new = &RUN_ITEMS(event_file, *now)[i];
        if (strcmp(old->name, new->name) != 0 || old->inode != new->inode || old->size > new->size)
            return false;
        if (was_overwritten(run, old)) return false;
    }
    return true;
}

static void keep_progress(const hr_buffer *before, hr_buffer *now) {
    for (size_t i = 0; i < RUN_COUNT(event_file, *before); i++) {
        event_file kept = RUN_ITEMS(event_file, *before)[i], *new = &RUN_ITEMS(event_file, *now)[i];
        if (kept.size != new->size) kept.error = 0;
        kept.name = new->name;
        kept.size = new->size;
        *new = kept;
    }
}

hr_status run_look(insight_run *run, hr_error *err) {
    hr_buffer files = {0};
    uint64_t stamps[RUN_DOCUMENT_COUNT] = {0};
    list_files(run, &files, stamps);
    if (files.failed) {
        free_files(&files);
        return hr_fail_memory(err);
    }
    bool stands = only_grew(run, &files);
    if (stands) {
        keep_progress(&run->files, &files);
    } else {
        run_forget(run);
        hr_buffer_free(&run->restarts);
    }
    if (!stands || files.size != run->files.size || memcmp(stamps, run->stamps, sizeof stamps) != 0)
        run->revision++;
    memcpy(run->stamps, stamps, sizeof stamps);
    free_files(&run->files);
    run->files = files;
    return HR_OK;
}

uint64_t run_total_bytes(const insight_run *run) {
    uint64_t total = 0;
    for (size_t i = 0; i < RUN_COUNT(event_file, run->files); i++)
        total += RUN_ITEMS(event_file, run->files)[i].size;
    return total;
}

uint64_t run_unread_bytes(const insight_run *run) {
    uint64_t unread = 0;
    for (size_t i = 0; i < RUN_COUNT(event_file, run->files); i++) {
        const event_file *file = &RUN_ITEMS(event_file, run->files)[i];
        if (file->size != file->size_at_end) unread += HR_MAX(file->size - file->offset, 1);
    }
    return unread;
}
