#include "dataset/cache/environment.h"

#include "core/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READER_COUNT = 48,       /* growing holds the lock of each, and ThreadSanitizer can follow 64 */
    LOCK_TABLE_SLOTS = 8192, /* for the readers of all processes */
    LOCK_FILE_SIZE = LOCK_TABLE_SLOTS * 64 + 4096,
    MAP_STEP = 16 << 20,
    SPARE_ADDRESSES = 64 << 20, /* left for the rest of the process, where its addresses are limited */
};

/* Threads borrow these, so that any number of them need few slots in the lock table. */
typedef struct {
    alignas(64) pthread_mutex_t lock;
    MDB_txn *transaction; /* reset between uses, so that it holds no pages back; or NULL */
} reader;

struct hr_environment {
    reader readers[READER_COUNT];
    pthread_mutex_t writing; /* taken before any reader's lock */
    MDB_env *env;
    MDB_dbi table;
    size_t page_size;
    bool was_empty;
    /* These change only under every lock, so any one is enough to read them. */
    size_t map_size;
    bool has_lost_map;
};

static MDB_val value_of(hr_span span) {
    return (MDB_val){span.size, (void *)span.data};
}

static size_t used_bytes(hr_environment *environment) {
    MDB_envinfo info;
    MDB_stat stat;
    mdb_env_info(environment->env, &info);
    mdb_env_stat(environment->env, &stat);
    return (info.me_last_pgno + 1) * stat.ms_psize;
}

static bool has_addresses_for(size_t size) {
    size += SPARE_ADDRESSES;
    void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe != MAP_FAILED) munmap(probe, size);
    return probe != MAP_FAILED;
}

/* The caller holds `writing`. */
static int grow_map(hr_environment *environment) {
    if (environment->has_lost_map) return ENOMEM;
    size_t used = used_bytes(environment); /* another process may have written beyond our map */
    size_t least = HR_ROUND_UP(HR_MAX(used, environment->map_size) + MAP_STEP, MAP_STEP);
    size_t size = HR_ROUND_UP(least + least / 2, MAP_STEP);
    /* LMDB drops the old map before it makes the new one, so a failure would end reading too. */
    if (!has_addresses_for(size - environment->map_size)) size = least;
    if (!has_addresses_for(size - environment->map_size)) return ENOMEM;

    for (size_t i = 0; i < READER_COUNT; i++) pthread_mutex_lock(&environment->readers[i].lock);
    int code = mdb_env_set_mapsize(environment->env, size);
    environment->map_size = size;
    environment->has_lost_map = code != 0;
    for (size_t i = 0; i < READER_COUNT; i++) pthread_mutex_unlock(&environment->readers[i].lock);
    return code;
}

static int grow_map_beyond(hr_environment *environment, size_t too_small) {
    pthread_mutex_lock(&environment->writing);
    int code = environment->map_size > too_small ? 0 : grow_map(environment);
    pthread_mutex_unlock(&environment->writing);
    return code;
}

static reader *borrow_reader(hr_environment *environment) {
    size_t first = (unsigned)sched_getcpu() % READER_COUNT;
    for (size_t i = 0; i < READER_COUNT; i++) {
        reader *candidate = &environment->readers[(first + i) % READER_COUNT];
        if (pthread_mutex_trylock(&candidate->lock) == 0) return candidate;
    }
    pthread_mutex_lock(&environment->readers[first].lock);
    return &environment->readers[first];
}

static int start_transaction(hr_environment *environment, reader *borrowed) {
    if (environment->has_lost_map) return ENOMEM;
    if (borrowed->transaction) return mdb_txn_renew(borrowed->transaction);
    int code = mdb_txn_begin(environment->env, NULL, MDB_RDONLY, &borrowed->transaction);
    if (code != MDB_READERS_FULL) return code;
    mdb_reader_check(environment->env, NULL);
    return mdb_txn_begin(environment->env, NULL, MDB_RDONLY, &borrowed->transaction);
}

static int begin_reading(hr_environment *environment, reader **out) {
    for (;;) {
        *out = borrow_reader(environment);
        int code = start_transaction(environment, *out);
        if (code == 0) return 0;
        size_t map_size = environment->map_size;
        pthread_mutex_unlock(&(*out)->lock);
        if (code == MDB_MAP_RESIZED) code = grow_map_beyond(environment, map_size);
        if (code != 0) return code;
    }
}

static void end_reading(reader *borrowed) {
    mdb_txn_reset(borrowed->transaction);
    pthread_mutex_unlock(&borrowed->lock);
}

static int copy_value(const hr_environment *environment, MDB_val value, hr_arena *scratch, hr_span *out) {
    if (value.mv_size < sizeof(uint32_t) || hr_load_u32le(value.mv_data) != value.mv_size) value.mv_size = 0;
    /* Rows come in any order, so the kernel does not read ahead; it is asked for a large value in one piece.
     */
    if (value.mv_size > 4 * environment->page_size) {
        size_t into_page = (uintptr_t)value.mv_data % environment->page_size;
        madvise((uint8_t *)value.mv_data - into_page, into_page + value.mv_size, MADV_WILLNEED);
    }
    *out = (hr_span){hr_arena_copy(scratch, value.mv_data, value.mv_size), value.mv_size};
    return out->data ? 0 : ENOMEM;
}

int hr_environment_get(hr_environment *environment, hr_span key, hr_arena *scratch, hr_span *out) {
    reader *borrowed;
    int code = begin_reading(environment, &borrowed);
    if (code != 0) return code;
    MDB_val wanted = value_of(key), value;
    code = mdb_get(borrowed->transaction, environment->table, &wanted, &value);
    if (code == 0) code = copy_value(environment, value, scratch, out);
    end_reading(borrowed);
    return code;
}

/* Processes that fill a cache together bring many of the same values, which need not be written again. */
static int put_unless_there(MDB_txn *transaction, MDB_dbi table, const hr_stored_pair *pair) {
    MDB_val key = value_of(pair->key), value = value_of(pair->value), present = value;
    int code = mdb_put(transaction, table, &key, &present, MDB_NOOVERWRITE);
    if (code != MDB_KEYEXIST) return code;
    if (present.mv_size == value.mv_size && memcmp(present.mv_data, value.mv_data, value.mv_size) == 0)
        return 0;
    return mdb_put(transaction, table, &key, &value, 0);
}

/* LMDB does not write a last page that it freed again, and the file would then look cut off. */
static void cover_last_page(hr_environment *environment) {
    int descriptor;
    mdb_env_get_fd(environment->env, &descriptor);
    off_t used = (off_t)used_bytes(environment);
    struct stat info;
    if (fstat(descriptor, &info) == 0 && info.st_size < used) fallocate(descriptor, 0, used - 1, 1);
}

static int write_pairs(hr_environment *environment, const hr_stored_pair *pairs, size_t count) {
    if (environment->has_lost_map) return ENOMEM;
    /* a reader that was killed would keep pages from being reused */
    mdb_reader_check(environment->env, NULL);
    MDB_txn *transaction;
    int code = mdb_txn_begin(environment->env, NULL, 0, &transaction);
    if (code != 0) return code;
    for (size_t i = 0; i < count && code == 0; i++)
        code = put_unless_there(transaction, environment->table, &pairs[i]);
    if (code != 0) {
        mdb_txn_abort(transaction);
        return code;
    }
    code = mdb_txn_commit(transaction);
    if (code == 0) cover_last_page(environment);
    return code;
}

int hr_environment_put(hr_environment *environment, const hr_stored_pair *pairs, size_t count) {
    pthread_mutex_lock(&environment->writing);
    int code = write_pairs(environment, pairs, count);
    while (code == MDB_MAP_FULL || code == MDB_MAP_RESIZED) {
        code = grow_map(environment);
        if (code == 0) code = write_pairs(environment, pairs, count);
    }
    pthread_mutex_unlock(&environment->writing);
    return code;
}

/* LMDB would leave holes in it, and writing to a mapped hole on a full disk is a SIGBUS. */
static int allocate_lock_file(const char *path) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) return errno;
    struct stat info;
    bool is_whole = fstat(descriptor, &info) == 0 && info.st_size >= LOCK_FILE_SIZE;
    int code = is_whole ? 0 : posix_fallocate(descriptor, 0, LOCK_FILE_SIZE);
    close(descriptor);
    return code;
}

/* Reading a mapped page that the file lacks would be a SIGBUS too. */
static int check_length(hr_environment *environment) {
    size_t used = used_bytes(environment); /* first, since another process may be adding to both */
    int descriptor;
    mdb_env_get_fd(environment->env, &descriptor);
    struct stat info;
    if (fstat(descriptor, &info) != 0) return errno;
    return (size_t)info.st_size < used ? MDB_INVALID : 0;
}

static int open_table(hr_environment *environment) {
    reader *borrowed;
    int code = begin_reading(environment, &borrowed);
    if (code != 0) return code;
    MDB_stat stat;
    code = mdb_dbi_open(borrowed->transaction, NULL, 0, &environment->table);
    if (code == 0) code = mdb_stat(borrowed->transaction, environment->table, &stat);
    environment->was_empty = code == 0 && stat.ms_entries == 0;
    end_reading(borrowed);
    return code;
}

static int open_files(hr_environment *environment, const char *path, const char *lock_path, bool to_write) {
    /* Without its sync of the first page, a power cut may undo the last transaction but cannot tear it. */
    unsigned flags = MDB_NOSUBDIR | MDB_NOTLS | MDB_NORDAHEAD | (to_write ? MDB_NOMETASYNC : MDB_RDONLY);
    int code = allocate_lock_file(lock_path);
    if (code != 0 && to_write) return code;
    if (code != 0) flags |= MDB_NOLOCK;

    code = mdb_env_create(&environment->env);
    if (code == 0) code = mdb_env_set_maxreaders(environment->env, LOCK_TABLE_SLOTS);
    if (code == 0)
        code = mdb_env_set_mapsize(environment->env, MAP_STEP); /* LMDB raises it to what is used */
    if (code == 0) code = mdb_env_open(environment->env, path, flags, 0666);
    if (code == 0) code = check_length(environment);
    if (code != 0) return code;

    MDB_envinfo info;
    mdb_env_info(environment->env, &info);
    environment->map_size = info.me_mapsize;
    mdb_reader_check(environment->env, NULL);
    return open_table(environment);
}

int hr_environment_open(const char *path, const char *lock_path, bool to_write, hr_environment **out) {
    *out = NULL;
    hr_environment *environment = aligned_alloc(alignof(hr_environment), sizeof *environment);
    if (!environment) return ENOMEM;
    *environment = (hr_environment){.page_size = (size_t)sysconf(_SC_PAGESIZE)};
    pthread_mutex_init(&environment->writing, NULL);
    for (size_t i = 0; i < READER_COUNT; i++) pthread_mutex_init(&environment->readers[i].lock, NULL);
    int code = open_files(environment, path, lock_path, to_write);
    if (code == 0)
        *out = environment;
    else
        hr_environment_close(environment);
    return code;
}

void hr_environment_close(hr_environment *environment) {
    if (!environment) return;
    for (size_t i = 0; i < READER_COUNT; i++) {
        if (environment->readers[i].transaction) mdb_txn_abort(environment->readers[i].transaction);
        pthread_mutex_destroy(&environment->readers[i].lock);
    }
    if (environment->env) mdb_env_close(environment->env);
    pthread_mutex_destroy(&environment->writing);
    free(environment);
}

bool hr_environment_was_empty(const hr_environment *environment) {
    return environment->was_empty;
}
