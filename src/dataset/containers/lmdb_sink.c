#include "dataset/containers/container_sink.h"
#include "dataset/containers/datum.h"
#include "dataset/containers/example.h"

#include <errno.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TRANSACTION_BYTES = 16 << 20,
    BYTES_PER_ENTRY = 64, /* beside its value */
    WORST_GROWTH = 4,     /* of values in their pages */
    MAP_STEP = 1 << 20,
};

typedef struct {
    MDB_env *env;
    MDB_txn *transaction;
    MDB_dbi table;
    size_t room; /* what the transaction may still take */
} lmdb_shard;

static hr_status prepare(const hr_schema *schema, hr_arena *arena, const void **plan, hr_error *err) {
    hr_datum_columns *columns = hr_arena_alloc(arena, sizeof *columns);
    if (!columns) return hr_fail_memory(err);
    *plan = columns;
    HR_TRY(hr_example_check_names(schema, err));
    return hr_datum_columns_of(schema, arena, columns, err);
}

static hr_status encode(const hr_row_to_encode *row, hr_buffer *out, hr_error *err) {
    const hr_datum_columns *columns = row->plan;
    if (columns->image < 0) return hr_example_write(row->schema, NULL, row->values, row->scratch, out, err);
    int64_t label = columns->label < 0 ? 0 : hr_tensor_integer(&row->values[columns->label], 0);
    hr_datum_write(&row->values[columns->image], label, out);
    if (!columns->has_others) return HR_OK;
    hr_buffer others = {0};
    hr_status status =
        hr_example_write(row->schema, columns->others, row->values, row->scratch, &others, err);
    hr_proto_put_bytes(out, HR_PROTO_OTHER_COLUMNS, (hr_span){others.data, others.size});
    hr_buffer_free(&others);
    return status;
}

/* LMDB reports a write that was cut short as EIO. Writing on from there gives the true cause. */
static hr_status find_cause(const hr_container_shard *shard, hr_error *err) {
    static const uint8_t page[4096];
    struct stat info;
    if (stat(hr_staged_hidden_path(shard->file), &info) != 0) return HR_OK;
    return hr_staged_write(shard->file, (uint64_t)info.st_size, page, sizeof page, err);
}

static hr_status check_code(const hr_container_shard *shard, int code, hr_error *err) {
    if (code == 0) return HR_OK;
    if (code == EIO) HR_TRY(find_cause(shard, err));
    return hr_fail(err, HR_ERR_IO, "%s: cannot write: %s", shard->path, mdb_strerror(code));
}

/* Nobody else knows the hidden file, so it needs no lock; and it is synced once, at the end. */
static hr_status begin(hr_container_shard *shard, hr_error *err) {
    lmdb_shard *lmdb = shard->state = calloc(1, sizeof *lmdb);
    if (!lmdb) return hr_fail_memory(err);
    int code = mdb_env_create(&lmdb->env);
    unsigned flags = MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC;
    if (code == 0) code = mdb_env_open(lmdb->env, hr_staged_hidden_path(shard->file), flags, 0666);
    return check_code(shard, code, err);
}

static int commit_transaction(lmdb_shard *lmdb) {
    MDB_txn *transaction = lmdb->transaction;
    lmdb->transaction = NULL;
    return transaction ? mdb_txn_commit(transaction) : 0;
}

/* The map can grow only between transactions. */
static int make_room(lmdb_shard *lmdb, size_t size) {
    int code = commit_transaction(lmdb);
    if (code != 0) return code;
    MDB_envinfo info;
    MDB_stat stat;
    mdb_env_info(lmdb->env, &info);
    mdb_env_stat(lmdb->env, &stat);
    lmdb->room = HR_MAX(size, TRANSACTION_BYTES);
    size_t needed = (info.me_last_pgno + 1) * stat.ms_psize + WORST_GROWTH * lmdb->room;
    code = mdb_env_set_mapsize(lmdb->env, HR_ROUND_UP(needed, MAP_STEP));
    if (code == 0) code = mdb_txn_begin(lmdb->env, NULL, 0, &lmdb->transaction);
    return code == 0 ? mdb_dbi_open(lmdb->transaction, NULL, 0, &lmdb->table) : code;
}

/* The key is the row's number, so that the order of the keys is that of the rows. */
static hr_status put(hr_container_shard *shard, hr_span encoded, hr_error *err) {
    lmdb_shard *lmdb = shard->state;
    size_t cost = encoded.size + BYTES_PER_ENTRY;
    if (cost > lmdb->room) HR_TRY(check_code(shard, make_room(lmdb, cost), err));
    lmdb->room -= cost;
    char number[24];
    snprintf(number, sizeof number, "%012" PRIu64, shard->first_row + shard->rows);
    MDB_val key = {strlen(number), number}, value = {encoded.size, (void *)encoded.data};
    return check_code(shard, mdb_put(lmdb->transaction, lmdb->table, &key, &value, MDB_APPEND), err);
}

static void release(void *state) {
    lmdb_shard *lmdb = state;
    if (lmdb->transaction) mdb_txn_abort(lmdb->transaction);
    if (lmdb->env) mdb_env_close(lmdb->env);
    free(lmdb);
}

static hr_status end(hr_container_shard *shard, hr_error *err) {
    return check_code(shard, commit_transaction(shard->state), err);
}

const hr_container_format hr_lmdb_format = {.file_in_folder = "data.mdb",
                                            .first_row_has_schema = true,
                                            .prepare = prepare,
                                            .encode = encode,
                                            .begin = begin,
                                            .add = put,
                                            .end = end,
                                            .release = release};
