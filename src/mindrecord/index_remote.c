/* Reading the SQLite file of a shard in an object store, as far as a query needs it. */
#include "mindrecord/index.h"

#include <pthread.h>

typedef struct {
    sqlite3_file base;
    hr_file *file;
} borrowed_file;

static pthread_once_t is_registered = PTHREAD_ONCE_INIT;
static _Thread_local hr_file *being_opened; /* SQLite passes on only a name */

static int read_bytes(sqlite3_file *base, void *into, int size, sqlite3_int64 offset) {
    hr_file *file = ((borrowed_file *)base)->file;
    size_t present = HR_MIN((size_t)size, hr_file_size(file) - HR_MIN((uint64_t)offset, hr_file_size(file)));
    memset((uint8_t *)into + present, 0, (size_t)size - present);
    if (present && hr_file_read(file, (uint64_t)offset, present, into, NULL) != HR_OK)
        return SQLITE_IOERR_READ;
    return present == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int tell_size(sqlite3_file *base, sqlite3_int64 *out) {
    *out = (sqlite3_int64)hr_file_size(((borrowed_file *)base)->file);
    return SQLITE_OK;
}

static int leave_open(sqlite3_file *base) {
    (void)base;
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *base, int operation, void *argument) {
    (void)base;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

/* So SQLite neither locks the file nor looks for a journal. */
static int be_immutable(sqlite3_file *base) {
    (void)base;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int ignore_lock(sqlite3_file *base, int level) {
    (void)level;
    return leave_open(base);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *out, int flags, int *opened_as) {
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = leave_open,
                                               .xRead = read_bytes,
                                               .xFileSize = tell_size,
                                               .xLock = ignore_lock,
                                               .xUnlock = ignore_lock,
                                               .xFileControl = know_no_control,
                                               .xDeviceCharacteristics = be_immutable};
    if (!(flags & SQLITE_OPEN_MAIN_DB)) { /* a temporary file */
        sqlite3_vfs *usual = vfs->pAppData;
        return usual->xOpen(usual, name, out, flags, opened_as);
    }
    *(borrowed_file *)out = (borrowed_file){{&methods}, being_opened};
    if (opened_as) *opened_as = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static void register_vfs(void) {
    static sqlite3_vfs vfs;
    sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    if (!usual) return;
    vfs = *usual;
    vfs.zName = "headrace";
    vfs.pAppData = usual;
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}

static int open_remote(hr_file *remote, sqlite3 **out) {
    pthread_once(&is_registered, register_vfs);
    being_opened = remote;
    return sqlite3_open_v2("/headrace-remote-index", out, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                           "headrace");
}

/* Views, virtual tables and generated columns compute their values, at any cost that the file chooses. */
static void allow_only_stored_values(sqlite3 *database, uint64_t file_size) {
    enum { LONGEST_MESSAGE = 4096 }; /* SQLite holds its own texts to the same length */
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(database, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, (int)HR_CLAMP(file_size, LONGEST_MESSAGE, INT32_MAX));
}

int hr_index_open_to_read(const char *path, hr_file *remote, sqlite3 **out) {
    int result = remote ? open_remote(remote, out) : hr_index_open(path, SQLITE_OPEN_READONLY, out);
    if (result != SQLITE_OK) return result;
    struct stat local;
    if (!remote && stat(path, &local) != 0) return SQLITE_CANTOPEN;
    allow_only_stored_values(*out, remote ? hr_file_size(remote) : (uint64_t)local.st_size);
    return SQLITE_OK;
}

static bool read_starts(sqlite3_stmt *query, const hr_record_group *group, uint32_t *starts) {
    sqlite3_bind_int64(query, 1, (sqlite3_int64)group->first_row);
    int64_t end = 0, size = group->runs[HR_RECORD_BLOB].size;
    for (size_t i = 0; i < group->rows; i++) {
        if (sqlite3_step(query) != SQLITE_ROW || sqlite3_column_int64(query, 0) != end) return false;
        starts[i] = (uint32_t)end;
        end = sqlite3_column_int64(query, 1);
        if (end < (int64_t)starts[i] + HR_RECORD_PREFIX || end > size) return false;
    }
    starts[group->rows] = (uint32_t)end;
    return end == size;
}

bool hr_index_blob_starts(hr_file *remote, const hr_record_group *group, uint32_t *starts) {
    const char *sql =
        "SELECT PAGE_OFFSET_BLOB, PAGE_OFFSET_BLOB_END FROM INDEXES WHERE ROW_ID >= ? ORDER BY ROW_ID";
    sqlite3 *database;
    sqlite3_stmt *query = NULL;
    bool fits = hr_index_open_to_read(hr_file_path(remote), remote, &database) == SQLITE_OK &&
                sqlite3_prepare_v2(database, sql, -1, &query, NULL) == SQLITE_OK &&
                read_starts(query, group, starts);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return fits;
}
