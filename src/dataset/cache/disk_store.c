#include "dataset/cache/disk_store.h"

#include "dataset/cache/encoding.h"
#include "dataset/cache/write_queue.h"

#include <stdlib.h>
#include <string.h>

/* Each is told once. */
typedef enum { CANNOT_READ, CANNOT_WRITE, BAD_VALUE, LARGE_VALUE, TROUBLE_COUNT } trouble;

struct hr_disk_store {
    char *folder;
    const hr_observer *observer;
    hr_database *database; /* NULL if the folder has none and cannot get one */
    hr_write_queue *queue;
    hr_compressor *compressor;
    atomic_bool has_had[TROUBLE_COUNT];
};

static void report(hr_disk_store *store, trouble kind, const hr_error *cause) {
    static const char *const formats[TROUBLE_COUNT] = {
        [CANNOT_READ] = "%s: cannot read the cache: %s; computing the values instead",
        [CANNOT_WRITE] = "%s: cannot write the cache: %s; going on with what it holds",
        [BAD_VALUE] = "%s: a cached value is damaged: %s; it and any others like it are computed again",
        [LARGE_VALUE] = "%s: not every value is cached: %s",
    };
    if (atomic_exchange(&store->has_had[kind], true)) return;
    hr_notice(store->observer, formats[kind], store->folder, cause->message);
}

static bool can_write(const hr_disk_store *store) {
    return store->database && hr_database_is_writable(store->database) && !store->has_had[CANNOT_WRITE];
}

typedef struct {
    hr_span key;
    const hr_column *column;
    hr_arena *scratch;
    hr_tensor *out;
    bool *found;
} lookup;

static hr_status decode(hr_disk_store *store, const lookup *wanted, hr_span encoded, hr_error *err) {
    if (!encoded.data) return HR_OK;
    hr_error cause;
    hr_status status = hr_decode_cache_value(store->compressor, wanted->key, encoded, wanted->column,
                                             wanted->scratch, wanted->out, &cause);
    if (status == HR_ERR_MEMORY) return hr_fail_memory(err);
    if (status != HR_OK) report(store, BAD_VALUE, &cause);
    *wanted->found = status == HR_OK;
    return HR_OK;
}

static hr_status look_in_database(hr_disk_store *store, const lookup *wanted, hr_error *err) {
    hr_span encoded;
    hr_error cause;
    if (hr_database_get(store->database, wanted->key, wanted->scratch, &encoded, &cause) == HR_OK)
        return decode(store, wanted, encoded, err);
    report(store, CANNOT_READ, &cause);
    return HR_OK;
}

static hr_status look_in_queue(hr_disk_store *store, const lookup *wanted, hr_error *err) {
    HR_TRY(decode(store, wanted, hr_write_queue_find(store->queue, wanted->key, wanted->scratch), err));
    /* After the first epoch no more values come to push the last batch out. */
    hr_error cause;
    if (*wanted->found && hr_write_queue_flush_if_old(store->queue, &cause) != HR_OK)
        report(store, CANNOT_WRITE, &cause);
    return HR_OK;
}

hr_status hr_disk_store_get(hr_disk_store *store, const hr_cache_key *key, const hr_column *column,
                            hr_arena *scratch, hr_tensor *out, bool *found, hr_error *err) {
    *found = false;
    if (!store->database) return HR_OK;
    uint8_t room[HR_LONGEST_ENCODED_KEY];
    lookup wanted = {hr_encode_cache_key(key, room), column, scratch, out, found};
    uint64_t departures = hr_write_queue_departures(store->queue);
    HR_TRY(look_in_database(store, &wanted, err));
    if (*found || !can_write(store)) return HR_OK;
    HR_TRY(look_in_queue(store, &wanted, err));
    if (*found || hr_write_queue_departures(store->queue) == departures) return HR_OK;
    return look_in_database(store, &wanted, err); /* it may have moved there between the two looks */
}

hr_status hr_disk_store_put(hr_disk_store *store, const hr_cache_key *key, const hr_tensor *value,
                            hr_arena *scratch, hr_error *err) {
    if (!can_write(store)) return HR_OK;
    uint8_t room[HR_LONGEST_ENCODED_KEY];
    hr_stored_pair pair = {.key = hr_encode_cache_key(key, room)};
    hr_error cause;
    hr_status status =
        hr_encode_cache_value(store->compressor, pair.key, value, scratch, &pair.value, &cause);
    if (status == HR_ERR_MEMORY) return hr_fail_memory(err);
    if (status != HR_OK)
        report(store, LARGE_VALUE, &cause);
    else if (hr_write_queue_add(store->queue, pair, &cause) != HR_OK)
        report(store, CANNOT_WRITE, &cause);
    return HR_OK;
}

static hr_status open_parts(hr_disk_store *store, const char *folder, hr_budget *budget, hr_error *err) {
    store->folder = strdup(folder);
    store->compressor = hr_compressor_new();
    if (!store->folder || !store->compressor) return hr_fail_memory(err);
    HR_TRY(hr_database_open(folder, store->observer, &store->database, err));
    store->queue = hr_write_queue_new(store->database, budget);
    return store->queue ? HR_OK : hr_fail_memory(err);
}

hr_status hr_disk_store_open(const char *folder, hr_budget *budget, const hr_observer *observer,
                             hr_disk_store **out, hr_error *err) {
    hr_disk_store *store = calloc(1, sizeof *store);
    if (!store) return hr_fail_memory(err);
    store->observer = observer;
    hr_status status = open_parts(store, folder, budget, err);
    if (status == HR_OK)
        *out = store;
    else
        hr_disk_store_close(store);
    return status;
}

void hr_disk_store_close(hr_disk_store *store) {
    hr_error cause;
    if (store->queue && can_write(store) && hr_write_queue_flush(store->queue, &cause) != HR_OK)
        report(store, CANNOT_WRITE, &cause);
    hr_write_queue_free(store->queue);
    hr_database_close(store->database);
    hr_compressor_free(store->compressor);
    free(store->folder);
    free(store);
}
