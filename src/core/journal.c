/* The journal is ".NAME.checkpoint", and its files are ".NAME.checkpoint-N". It holds a first line, then each
 * value after its size, then a digest of all that. */
#include "core/journal.h"

#include "core/bytes.h"
#include "core/file.h"
#include "core/hidden_files.h"
#include "core/path.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const char first_line[] = "headrace checkpoint 1\n";
static const size_t largest_journal = (size_t)1 << 32;

typedef struct {
    uint64_t number; /* 0: there is no file */
    uint64_t size;
} file_entry;

struct hr_journal {
    hr_arena arena;
    const char *path;
    bool has_checkpoint, is_loading;
    uint64_t last_number;

    /* While saving or loading. */
    hr_arena scratch;
    hr_buffer saved;
    hr_cursor loaded;
    hr_buffer files; /* of pointers to those that were passed */
};

/* 0 unless `name` is that of one of the journal's files. */
static uint64_t number_in(const hr_journal *journal, const char *name) {
    const char *own = hr_path_name(journal->path);
    size_t length = strlen(own);
    if (strncmp(name, own, length) != 0 || name[length] != '-') return 0;
    const char *digits = name + length + 1;
    return digits[strspn(digits, "0123456789")] == '\0' ? strtoull(digits, NULL, 10) : 0;
}

static uint64_t number_of(const hr_journal *journal, const hr_staged_file *file) {
    return number_in(journal, hr_path_name(hr_staged_hidden_path(file)));
}

static const char *path_of_number(hr_journal *journal, uint64_t number) {
    return hr_arena_printf(&journal->scratch, "%s-%" PRIu64, journal->path, number);
}

static hr_staged_file **passed_files(const hr_journal *journal, size_t *count) {
    *count = journal->files.size / sizeof(hr_staged_file *);
    return (hr_staged_file **)journal->files.data;
}

static bool was_passed(const hr_journal *journal, const char *name) {
    size_t count;
    hr_staged_file **files = passed_files(journal, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(hr_path_name(hr_staged_hidden_path(files[i])), name) == 0) return true;
    return false;
}

/* One that stays only takes room, until the next try. */
static void remove_other_files(hr_journal *journal) {
    hr_folder listing;
    const char *folder = hr_path_folder(&journal->scratch, journal->path);
    if (!folder || hr_list_folder(folder, &journal->scratch, &listing, NULL) != HR_OK) return;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (number_in(journal, name) == 0 || was_passed(journal, name)) continue;
        (void)!hr_remove_file(hr_path_beside(&journal->scratch, journal->path, name), NULL);
    }
}

hr_status hr_journal_open(const char *path, hr_journal **out, hr_error *err) {
    hr_journal *journal = *out = calloc(1, sizeof *journal);
    if (!journal) return hr_fail_memory(err);
    journal->path = hr_hidden_path(&journal->arena, path, "checkpoint");
    if (!journal->path) return hr_fail_memory(err);
    hr_path_kind kind;
    HR_TRY(hr_look_at_output(journal->path, &kind, err));
    journal->has_checkpoint = kind != HR_PATH_MISSING;
    return HR_OK;
}

void hr_journal_free(hr_journal *journal) {
    if (!journal) return;
    hr_buffer_free(&journal->saved);
    hr_buffer_free(&journal->files);
    hr_arena_free(&journal->scratch);
    hr_arena_free(&journal->arena);
    free(journal);
}

const char *hr_journal_path(const hr_journal *journal) {
    return journal->path;
}

bool hr_journal_has_checkpoint(const hr_journal *journal) {
    return journal->has_checkpoint;
}

static void begin(hr_journal *journal, bool is_loading) {
    journal->is_loading = is_loading;
    journal->saved.size = journal->files.size = 0;
    hr_arena_reset(&journal->scratch);
}

hr_status hr_journal_discard(hr_journal *journal, hr_error *err) {
    begin(journal, false);
    if (journal->has_checkpoint) {
        /* It must be gone for good before other files take the names of its own. */
        HR_TRY(hr_remove_file(journal->path, err));
        HR_TRY(hr_sync_folder_of(journal->path, err));
    }
    journal->has_checkpoint = false;
    remove_other_files(journal);
    return HR_OK;
}

hr_status hr_journal_retire(const hr_journal *journal, hr_publication *publication, hr_error *err) {
    if (!journal || !journal->has_checkpoint) return HR_OK;
    hr_arena *arena = &publication->arena;
    hr_folder listing;
    const char *folder = hr_path_folder(arena, journal->path);
    HR_TRY(folder ? hr_list_folder(folder, arena, &listing, err) : hr_fail_memory(err));
    for (size_t i = 0; i < listing.count; i++) {
        if (number_in(journal, listing.entries[i].name) == 0) continue;
        const char *path = hr_path_beside(arena, journal->path, listing.entries[i].name);
        if (!path || !hr_publication_renames(publication, path))
            hr_publication_remove_last(publication, path);
    }
    hr_publication_remove_last(publication, journal->path);
    return HR_OK;
}

static hr_digest digest_of(const uint8_t *data, size_t size) {
    hr_digest digest = {0};
    hr_digest_add(&digest, data, size);
    return digest;
}

hr_status hr_journal_begin_loading(hr_journal *journal, hr_error *err) {
    begin(journal, true);
    hr_span bytes;
    HR_TRY(hr_read_whole_file(journal->path, largest_journal, &journal->scratch, &bytes, err));
    if (bytes.size < strlen(first_line) + sizeof(hr_digest)) return hr_fail_journal(err);
    if (!hr_span_starts_with(bytes, first_line))
        return hr_fail(err, HR_ERR_CORRUPT, "it is of another version of Headrace");
    journal->loaded = (hr_cursor){bytes.data, bytes.size - sizeof(hr_digest), strlen(first_line), false};
    hr_digest digest = digest_of(bytes.data, journal->loaded.size);
    bool is_intact = memcmp(&digest, bytes.data + journal->loaded.size, sizeof digest) == 0;
    return is_intact ? HR_OK : hr_fail_journal(err);
}

void hr_journal_begin_saving(hr_journal *journal) {
    begin(journal, false);
    hr_buffer_append(&journal->saved, first_line, strlen(first_line));
}

bool hr_journal_is_loading(const hr_journal *journal) {
    return journal->is_loading;
}

static hr_status save_value(hr_journal *journal, const void *value, uint64_t size, hr_error *err) {
    hr_buffer_append(&journal->saved, &size, sizeof size);
    hr_buffer_append(&journal->saved, value, size);
    return journal->saved.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status load_value(hr_journal *journal, hr_span *out, hr_error *err) {
    out->size = hr_read_u64le(&journal->loaded);
    out->data = hr_read_bytes(&journal->loaded, out->size);
    return out->data ? HR_OK : hr_fail_journal(err);
}

hr_status hr_journal_bytes(hr_journal *journal, void *value, size_t size, hr_error *err) {
    if (!journal->is_loading) return save_value(journal, value, size, err);
    hr_span stored;
    HR_TRY(load_value(journal, &stored, err));
    if (stored.size != size) return hr_fail_journal(err);
    memcpy(value, stored.data, size);
    return HR_OK;
}

hr_status hr_journal_match(hr_journal *journal, hr_digest present, const char *cause, hr_error *err) {
    hr_digest stored = present;
    HR_TRY(HR_JOURNAL_VALUE(journal, stored, err));
    bool is_same = stored.low == present.low && stored.high == present.high;
    return is_same ? HR_OK : hr_fail(err, HR_ERR_CORRUPT, "%s", cause);
}

hr_status hr_journal_buffer(hr_journal *journal, hr_buffer *buffer, hr_error *err) {
    if (!journal->is_loading) return save_value(journal, buffer->data, buffer->size, err);
    hr_span stored;
    HR_TRY(load_value(journal, &stored, err));
    hr_buffer_append(buffer, stored.data, stored.size);
    return buffer->failed ? hr_fail_memory(err) : HR_OK;
}

/* The new name keeps it from being removed with the files of dead processes. */
static hr_status take_in(hr_journal *journal, hr_staged_file *file, file_entry *out, hr_error *err) {
    out->number = number_of(journal, file);
    if (out->number == 0) {
        out->number = ++journal->last_number;
        const char *path = path_of_number(journal, out->number);
        HR_TRY(path ? hr_staged_rename_hidden(file, path, err) : hr_fail_memory(err));
    }
    HR_TRY(hr_staged_sync(file, err));
    struct stat info;
    if (stat(hr_staged_hidden_path(file), &info) != 0)
        return hr_fail_errno(err, "%s", hr_staged_hidden_path(file));
    out->size = (uint64_t)info.st_size;
    return HR_OK;
}

static hr_status give_back(hr_journal *journal, file_entry entry, const char *path, hr_staged_file **out,
                           hr_error *err) {
    const char *hidden = path_of_number(journal, entry.number);
    if (!hidden) return hr_fail_memory(err);
    struct stat info;
    bool is_there = lstat(hidden, &info) == 0;
    if (!is_there && errno != ENOENT) return hr_fail_errno(err, "%s", hidden);
    if (!is_there || !S_ISREG(info.st_mode) || (uint64_t)info.st_size < entry.size)
        return hr_fail(err, HR_ERR_CORRUPT, "its file %s is missing or cut off", hidden);
    journal->last_number = HR_MAX(journal->last_number, entry.number);
    return hr_staged_adopt(path, hidden, out, err);
}

hr_status hr_journal_file(hr_journal *journal, hr_staged_file **file, const char *path, hr_error *err) {
    file_entry entry = {0};
    if (!journal->is_loading && *file) HR_TRY(take_in(journal, *file, &entry, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, entry, err));
    if (entry.number == 0) return HR_OK;
    if (journal->is_loading) HR_TRY(give_back(journal, entry, path, file, err));
    hr_buffer_append(&journal->files, file, sizeof(hr_staged_file *));
    return journal->files.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status write_journal(hr_journal *journal, hr_staged_file **staged, hr_error *err) {
    hr_buffer *saved = &journal->saved;
    hr_digest digest = digest_of(saved->data, saved->size);
    hr_buffer_append(saved, &digest, sizeof digest);
    if (saved->failed) return hr_fail_memory(err);
    HR_TRY(hr_staged_create(journal->path, staged, err));
    HR_TRY(hr_staged_write(*staged, 0, saved->data, saved->size, err));
    HR_TRY(hr_staged_finish(*staged, err));
    HR_TRY(hr_sync_folder_of(journal->path, err)); /* for the names of its files */
    HR_TRY(hr_staged_publish(*staged, true, err));
    journal->has_checkpoint = true;
    size_t count;
    hr_staged_file **files = passed_files(journal, &count);
    for (size_t i = 0; i < count; i++) hr_staged_keep(files[i]);
    return hr_sync_folder_of(journal->path, err);
}

hr_status hr_journal_end(hr_journal *journal, hr_error *err) {
    hr_staged_file *staged = NULL;
    hr_status status = HR_OK;
    if (!journal->is_loading)
        status = write_journal(journal, &staged, err);
    else if (hr_cursor_left(&journal->loaded) > 0)
        status = hr_fail_journal(err);
    hr_staged_free(staged);
    if (status == HR_OK) remove_other_files(journal);
    return status;
}
