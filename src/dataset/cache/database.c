#include "dataset/cache/database.h"

#include "core/bytes.h"
#include "core/path.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name of our own, so that nothing else in the folder is touched, not even another LMDB database. */
#define FILE_NAME "headrace-cache.mdb"

enum { FORMAT_VERSION = 1 };

/* Shorter than any key of a value. */
static const hr_span version_key = {(const uint8_t *)"headrace", 8};

struct hr_database {
    hr_database *next;
    size_t users;
    hr_arena arena;
    const char *folder, *path, *lock_path; /* absolute */
    struct stat identity;                  /* of the file at `path` when it was opened */
    hr_environment *environment;
    int why_read_only; /* 0 if it is not */
    bool is_inherited; /* through a fork, after which LMDB allows no use of it */
    atomic_bool is_damaged;
};

/* LMDB's locks belong to the process, and closing a second handle would drop them. So all users share one. */
static hr_database *open_databases;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER; /* guards `next` and `users` too */

static void lock_list(void) {
    pthread_mutex_lock(&list_lock);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&list_lock);
}

static void disown_databases(void) {
    for (hr_database *database = open_databases; database; database = database->next)
        database->is_inherited = true;
    unlock_list();
}

static void watch_forks(void) {
    pthread_atfork(lock_list, unlock_list, disown_databases);
}

/* LMDB may fail to open while another process opens or closes, so processes take turns. Returns what to close
 * to end the turn, or -1. */
static int lock_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR) continue;
    return descriptor;
}

static void unlock_folder(int descriptor) {
    if (descriptor >= 0) close(descriptor);
}

static const char *words_for(int code) {
    if (code == EIO) return "an input/output error, or a full disk"; /* LMDB's code for a short write */
    if (code == ENOMEM) return "out of memory or of address space";
    if (code == MDB_INVALID) return "the file is damaged or cut off";
    return mdb_strerror(code);
}

static bool means_damage(int code) {
    return code == MDB_INVALID || code == MDB_CORRUPTED || code == MDB_PAGE_NOTFOUND ||
           code == MDB_CURSOR_FULL;
}

static bool is_file_of(const hr_database *database, const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_dev == database->identity.st_dev &&
           info.st_ino == database->identity.st_ino;
}

/* Gives MDB_INCOMPATIBLE for a database of something else, and MDB_VERSION_MISMATCH for one of another
 * version. */
static int check_version(hr_database *database, bool to_write, uint32_t *version) {
    uint32_t record[2] = {sizeof record, FORMAT_VERSION};
    if (hr_environment_was_empty(database->environment)) {
        hr_stored_pair pair = {version_key, {(const uint8_t *)record, sizeof record}};
        return to_write ? hr_environment_put(database->environment, &pair, 1) : ENOENT;
    }
    hr_span found;
    int code = hr_environment_get(database->environment, version_key, &database->arena, &found);
    if (code == MDB_NOTFOUND) return MDB_INCOMPATIBLE;
    if (code != 0) return code;
    if (found.size < sizeof record) return MDB_CORRUPTED;
    *version = hr_load_u32le(found.data + sizeof record[0]);
    return *version == FORMAT_VERSION ? 0 : MDB_VERSION_MISMATCH;
}

static int attach(hr_database *database, bool to_write, uint32_t *version) {
    /* A lock file without its data may still serve a process that has the removed file open. */
    if (to_write && hr_path_kind_of(database->path) == HR_PATH_MISSING && errno == ENOENT)
        unlink(database->lock_path);
    int code = hr_environment_open(database->path, database->lock_path, to_write, &database->environment);
    if (code == 0) code = check_version(database, to_write, version);
    if (code == 0 && stat(database->path, &database->identity) != 0) code = errno;
    if (code == 0) return 0;
    hr_environment_close(database->environment);
    database->environment = NULL;
    return code;
}

static bool is_refusal(int code) {
    return code == MDB_INCOMPATIBLE || code == MDB_VERSION_MISMATCH;
}

/* Leaves `environment` NULL if there is nothing to read. */
static hr_status attach_somehow(hr_database *database, bool *was_replaced, hr_error *err) {
    uint32_t version = 0;
    int code = attach(database, true, &version);
    *was_replaced = means_damage(code) && unlink(database->path) == 0;
    if (*was_replaced) code = attach(database, true, &version);
    database->why_read_only = code;
    if (code != 0 && !is_refusal(code)) code = attach(database, false, &version);

    if (!is_refusal(code)) return HR_OK;
    if (code == MDB_INCOMPATIBLE)
        return hr_fail(err, HR_ERR_INVALID,
                       FILE_NAME " is not a Headrace cache; remove it, or choose another folder");
    if (version == 0)
        hr_error_set(err, "the cache is of another version of LMDB");
    else
        hr_error_set(err, "the cache has the format version %" PRIu32 ", but this Headrace knows only %d",
                     version, FORMAT_VERSION);
    hr_error_append(err, "; remove " FILE_NAME ", or choose another folder");
    return HR_ERR_UNSUPPORTED;
}

static void free_database(hr_database *database) {
    hr_arena_free(&database->arena);
    free(database);
}

static hr_status name_files(hr_database *database, const char *folder, hr_error *err) {
    char *absolute = realpath(folder, NULL);
    if (!absolute) return hr_fail_errno(err, "%s", folder);
    database->folder = hr_arena_text(&database->arena, absolute);
    database->path = hr_path_join(&database->arena, absolute, FILE_NAME);
    database->lock_path = hr_path_join(&database->arena, absolute, FILE_NAME "-lock");
    free(absolute);
    return database->folder && database->path && database->lock_path ? HR_OK : hr_fail_memory(err);
}

/* The caller holds the list's lock. *out is `fresh`, or one that was open already, or NULL. */
static hr_status share_or_attach(hr_database *fresh, hr_database **out, bool *was_replaced, hr_error *err) {
    for (*out = open_databases; *out; *out = (*out)->next) {
        if ((*out)->is_inherited || !is_file_of(*out, fresh->path)) continue;
        (*out)->users++;
        return HR_OK;
    }
    int turn = lock_folder(fresh->folder);
    hr_status status = attach_somehow(fresh, was_replaced, err);
    unlock_folder(turn);
    if (!fresh->environment) return status;
    fresh->users = 1;
    fresh->next = open_databases;
    *out = open_databases = fresh;
    return HR_OK;
}

static hr_status open_in(hr_database *fresh, const char *folder, const hr_observer *observer,
                         hr_database **out, hr_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    HR_TRY(name_files(fresh, folder, err));
    bool was_replaced = false;
    lock_list();
    hr_status status = share_or_attach(fresh, out, &was_replaced, err);
    unlock_list();
    if (status != HR_OK) {
        hr_error_prefix(err, "%s", folder);
        return status;
    }
    if (was_replaced) hr_notice(observer, "%s: the cache was damaged, and starts again empty", folder);
    if (!*out)
        hr_notice(observer, "%s: cannot write the cache: %s; going on without it", folder,
                  words_for(fresh->why_read_only));
    else if ((*out)->why_read_only)
        hr_notice(observer, "%s: cannot write the cache: %s; going on with what it holds", folder,
                  words_for((*out)->why_read_only));
    return HR_OK;
}

hr_status hr_database_open(const char *folder, const hr_observer *observer, hr_database **out,
                           hr_error *err) {
    *out = NULL;
    if (!folder[0]) return hr_fail(err, HR_ERR_INVALID, "the name of the cache's folder is empty");
    hr_error cause;
    hr_status status = hr_make_folders(folder, &cause);
    if (status == HR_ERR_MEMORY) return hr_fail_memory(err);
    if (status != HR_OK) {
        /* A file in the way is a mistake in the path, not a lack of rights or room. */
        if (hr_path_kind_of(folder) != HR_PATH_MISSING || errno == ENOTDIR)
            return hr_fail(err, HR_ERR_IO, "%s: a cache needs a folder, but a file is in the way", folder);
        hr_notice(observer, "%s; going on without the cache in %s", cause.message, folder);
        return HR_OK;
    }
    hr_database *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return hr_fail_memory(err);
    status = open_in(fresh, folder, observer, out, err);
    if (*out != fresh) free_database(fresh);
    return status;
}

/* The caller holds the list's lock. */
static void detach(hr_database *database) {
    hr_database **link = &open_databases;
    while (*link != database) link = &(*link)->next;
    *link = database->next;
    int turn = lock_folder(database->folder);
    if (database->is_damaged && is_file_of(database, database->path)) unlink(database->path);
    hr_environment_close(database->environment);
    unlock_folder(turn);
    free_database(database);
}

void hr_database_close(hr_database *database) {
    if (!database || database->is_inherited) return;
    lock_list();
    if (--database->users == 0) detach(database);
    unlock_list();
}

bool hr_database_is_writable(const hr_database *database) {
    return database->why_read_only == 0 && !database->is_inherited;
}

/* LMDB trusts its pages, so after one bad page no other is read. */
static hr_status status_of(hr_database *database, int code, hr_error *err) {
    if (code == 0 || code == MDB_NOTFOUND) return HR_OK;
    if (!means_damage(code)) return hr_fail(err, HR_ERR_IO, "%s", words_for(code));
    database->is_damaged = true;
    return hr_fail(err, HR_ERR_CORRUPT, FILE_NAME " is damaged, and is removed at the end if it can be");
}

hr_status hr_database_get(hr_database *database, hr_span key, hr_arena *scratch, hr_span *out,
                          hr_error *err) {
    *out = (hr_span){0};
    if (database->is_inherited) return HR_OK;
    if (database->is_damaged) return status_of(database, MDB_CORRUPTED, err);
    return status_of(database, hr_environment_get(database->environment, key, scratch, out), err);
}

hr_status hr_database_put(hr_database *database, const hr_stored_pair *pairs, size_t count, hr_error *err) {
    if (database->is_inherited) return HR_OK;
    if (database->is_damaged) return status_of(database, MDB_CORRUPTED, err);
    return status_of(database, hr_environment_put(database->environment, pairs, count), err);
}
