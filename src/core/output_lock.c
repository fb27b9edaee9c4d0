#include "core/output_lock.h"

#include "core/publishing_lock.h"
#include "core/staged_file.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *path;
    const hr_observer *observer;
    bool has_told;
} waiter;

static hr_status keep_waiting(void *context, hr_error *err) {
    waiter *self = context;
    if (!self->has_told) hr_notice(self->observer, "%s: waiting for another writer to finish", self->path);
    self->has_told = true;
    return hr_progress(self->observer, "waiting for another writer", 0, 0, err);
}

static hr_status inherit(hr_output_lock *lock, hr_error *err) {
    hr_lock_note note = {0};
    ssize_t size = pread(lock->file.descriptor, &note, sizeof note, 0);
    if (size < 0) return hr_fail_errno(err, "%s", lock->file.path);
    note.owner.text[sizeof note.owner.text - 1] = note.remark[sizeof note.remark - 1] = '\0';
    if (size > 0) lock->predecessor = note;
    return HR_OK;
}

static hr_status write_note(const hr_output_lock *lock, const char *remark, hr_error *err) {
    hr_lock_note note = {0};
    snprintf(note.owner.text, sizeof note.owner.text, "%s", hr_this_owner().text);
    snprintf(note.remark, sizeof note.remark, "%s", remark);
    return hr_write_at(lock->file.descriptor, lock->file.path, 0, &note, sizeof note, err);
}

hr_status hr_output_lock_take(hr_output_lock *lock, const char *path, const hr_observer *observer,
                              hr_error *err) {
    const char *lock_path = hr_hidden_path(&lock->arena, path, "lock");
    if (!lock_path) return hr_fail_memory(err);
    hr_lock_options options = {.wait = keep_waiting, .context = &(waiter){path, observer, false}};
    for (;;) {
        HR_TRY(hr_lock_take(&lock->file, lock_path, options, err));
        if (lock->file.is_leftover) HR_TRY(inherit(lock, err));
        HR_TRY(hr_publication_settle(path, true, err));
        if (!lock->file.is_leftover) break;
        hr_remove_abandoned_files(path, &lock->predecessor.owner);
        HR_TRY(hr_lock_remove(&lock->file, err));
    }
    /* The note only helps to clear up, and a full disk must not keep a checkpoint from being discarded. */
    (void)!write_note(lock, "", NULL);
    return HR_OK;
}

hr_status hr_output_lock_remark(hr_output_lock *lock, const char *remark, hr_error *err) {
    HR_TRY(write_note(lock, remark, err));
    return fsync(lock->file.descriptor) == 0 ? HR_OK
                                             : hr_fail_errno(err, "%s: cannot write", lock->file.path);
}

void hr_output_lock_release(hr_output_lock *lock, bool leaves_remark) {
    if (lock->file.is_leftover) hr_lock_abandon(&lock->file); /* its note is still to be acted on */
    /* This process lives on, so its other files must not be taken for a dead one's. */
    if (leaves_remark && lock->file.path &&
        hr_write_at(lock->file.descriptor, lock->file.path, 0, "", 1, NULL) == HR_OK)
        hr_lock_abandon(&lock->file);
    (void)!hr_lock_remove(&lock->file, NULL);
    hr_arena_free(&lock->arena);
}
