#include "core/hidden_files.h"

#include "core/digest.h"
#include "core/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_NAME = 100, MARK_DIGITS = 8, ABANDONED_SECONDS = 30 * 24 * 3600, REMEMBERED_FOLDERS = 64 };

static const char partial_ending[] = ".partial";

static int folder_length(const char *path) {
    return (int)(hr_path_name(path) - path);
}

const char *hr_path_beside(hr_arena *arena, const char *path, const char *name) {
    return hr_arena_printf(arena, "%.*s%s", folder_length(path), path, name);
}

const char *hr_hidden_path(hr_arena *arena, const char *path, const char *suffix) {
    const char *name = hr_path_name(path);
    hr_digest digest = {0};
    hr_digest_add_text(&digest, name);
    return hr_arena_printf(arena, "%.*s.%.*s%.*s.%s", folder_length(path), path, LONGEST_NAME, name,
                           strlen(name) > LONGEST_NAME ? 2 * MARK_DIGITS : 0, hr_digest_format(digest).text,
                           suffix);
}

/* An owner is these two and a process number. Process numbers mean the same wherever `machine` is equal, and
 * `start` differs when one is used again. */
static hr_digest_text machine, start;
static pthread_once_t marks_are_made = PTHREAD_ONCE_INIT;

static void make_marks(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    hr_digest moment = {0}, place = {0};
    hr_digest_add(&moment, &now, sizeof now);
    start = hr_digest_format(moment);

    char boot[64] = "", space[64] = "";
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool is_known = file >= 0 && read(file, boot, sizeof boot - 1) > 0 &&
                    readlink("/proc/self/ns/pid", space, sizeof space - 1) > 0;
    if (file >= 0) close(file);
    hr_digest_add_text(&place, boot);
    hr_digest_add_text(&place, space);
    machine = is_known ? hr_digest_format(place) : start;
}

hr_file_owner hr_this_owner(void) {
    pthread_once(&marks_are_made, make_marks);
    hr_file_owner owner;
    snprintf(owner.text, sizeof owner.text, "%.*s%.*s-%d", MARK_DIGITS, machine.text, MARK_DIGITS, start.text,
             (int)getpid());
    return owner;
}

const char *hr_partial_path(hr_arena *arena, const char *path) {
    static atomic_uint serial;
    return hr_arena_printf(arena, "%.*s.%.*s.%s-%u%s", folder_length(path), path, LONGEST_NAME,
                           hr_path_name(path), hr_this_owner().text, atomic_fetch_add(&serial, 1),
                           partial_ending);
}

static const char *skip_number(const char *text) {
    size_t digits = text && *text == '-' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 && digits <= 10 ? text + 1 + digits : NULL;
}

/* False unless hr_partial_path() could have given this name. */
static bool find_owner(const char *name, hr_file_owner *out) {
    if (name[0] != '.' || !hr_path_has_suffix(name, partial_ending)) return false;
    const char *ending = name + strlen(name) - strlen(partial_ending);
    const char *dot = memrchr(name, '.', (size_t)(ending - name));
    if (!dot || strspn(dot + 1, "0123456789abcdef") != 2 * (size_t)MARK_DIGITS) return false;
    const char *serial = skip_number(dot + 1 + 2 * (size_t)MARK_DIGITS);
    if (skip_number(serial) != ending) return false;
    snprintf(out->text, sizeof out->text, "%.*s", (int)(serial - dot - 1), dot + 1);
    return true;
}

bool hr_is_partial_name(const char *name) {
    hr_file_owner owner;
    return find_owner(name, &owner);
}

static bool has_ended_here(const hr_file_owner *owner) {
    if (strncmp(owner->text, hr_this_owner().text, MARK_DIGITS) != 0) return false;
    long process = strtol(owner->text + 2 * (size_t)MARK_DIGITS + 1, NULL, 10);
    return process <= INT_MAX && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

static bool is_abandoned(int folder, const char *name, const hr_file_owner *dead) {
    hr_file_owner owner;
    if (!find_owner(name, &owner) || strcmp(owner.text, hr_this_owner().text) == 0) return false;
    if ((dead && strcmp(owner.text, dead->text) == 0) || has_ended_here(&owner)) return true;
    struct stat info;
    return fstatat(folder, name, &info, 0) == 0 && time(NULL) - info.st_mtime > ABANDONED_SECONDS;
}

static bool may_be_publishing(int folder) {
    struct stat info;
    return fstatat(folder, HR_PUBLISHING_NAME, &info, 0) == 0 || errno != ENOENT;
}

void hr_remove_abandoned_files(const char *path, const hr_file_owner *dead) {
    char folder_path[PATH_MAX];
    if (snprintf(folder_path, sizeof folder_path, "%.*s.", folder_length(path), path) >= PATH_MAX) return;
    DIR *folder = opendir(folder_path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_abandoned(dirfd(folder), entry->d_name, dead)) continue;
        /* The file may be part of a set that is whole. Asked second, since its owner could begin to publish
         * until it died. */
        if (may_be_publishing(dirfd(folder))) break;
        unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

void hr_remove_abandoned_files_once(const char *path) {
    static _Atomic uint64_t swept[REMEMBERED_FOLDERS];
    hr_digest folder = {0};
    hr_digest_add(&folder, path, (size_t)folder_length(path));
    if (atomic_exchange(&swept[folder.low % REMEMBERED_FOLDERS], folder.high) != folder.high)
        hr_remove_abandoned_files(path, NULL);
}
