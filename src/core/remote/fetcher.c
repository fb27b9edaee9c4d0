#include "core/remote/fetcher.h"

#include "core/cpu.h"
#include "core/remote/process.h"

enum {
    MOST_THREADS = 48,    /* at 50 ms a request, they bring 500 MB/s in single chunks */
    MOST_CHUNKS = 4,      /* in one request */
    QUEUE_ROOM = 1 << 14, /* 8 GiB */
    IDLE_MILLISECONDS = 2000,
};

static const double claim_poll_seconds = 0.002;

typedef struct {
    hr_object *object; /* NULL if it was dropped */
    size_t chunk;
} hint;

/* All under HR_LOCK_FETCHES. */
static hint queue[QUEUE_ROOM];
static size_t added, taken, threads, idle_threads;
static hr_fetch *running;
static unsigned generation;

static void lock_fetches(void) {
    hr_remote_lock(HR_LOCK_FETCHES);
    if (generation == hr_remote_generation()) return;
    /* After a fork, the hints and the fetches are the parent's. */
    generation = hr_remote_generation();
    for (; taken < added; taken++) {
        hint old = queue[taken % QUEUE_ROOM];
        if (old.object) old.object->chunks[old.chunk].is_queued = false;
    }
    threads = idle_threads = 0;
    running = NULL;
}

/* The same object may be open twice. */
static bool is_being_fetched(const hr_object *object, size_t chunk) {
    for (const hr_fetch *fetch = running; fetch; fetch = fetch->next)
        if (chunk - fetch->first < fetch->count &&
            memcmp(&fetch->object->identity, &object->identity, sizeof object->identity) == 0)
            return true;
    return false;
}

static void enlist(hr_fetch *fetch) {
    fetch->next = running;
    running = fetch;
}

static void delist(const hr_fetch *fetch) {
    lock_fetches();
    hr_fetch **link = &running;
    while (*link && *link != fetch) link = &(*link)->next;
    if (*link) *link = fetch->next;
    hr_remote_wake_all(HR_SIGNAL_DONE);
    hr_remote_unlock(HR_LOCK_FETCHES);
}

void hr_fetch_end(hr_fetch *fetch) {
    for (size_t i = 0; i < fetch->count; i++)
        hr_chunk_cache_release(fetch->object->cache, hr_chunk_name(fetch->object, fetch->first + i));
    delist(fetch);
}

/* Another process's claim is honoured for as long as a request may take. */
static hr_status await_claim(hr_object *object, size_t chunk, hr_error *err) {
    double end = hr_seconds() + (double)object->address.timeout_seconds;
    while (!hr_chunk_cache_claim(object->cache, hr_chunk_name(object, chunk)) && hr_seconds() < end)
        HR_TRY(hr_remote_sleep(claim_poll_seconds, err));
    return HR_OK;
}

hr_status hr_fetch_begin(hr_fetch *fetch, hr_error *err) {
    lock_fetches();
    while (is_being_fetched(fetch->object, fetch->first)) {
        hr_remote_wait(HR_SIGNAL_DONE, HR_POLL_MILLISECONDS);
        hr_remote_unlock(HR_LOCK_FETCHES);
        HR_TRY(hr_remote_check_interruption(err));
        lock_fetches();
    }
    fetch->object->chunks[fetch->first].is_queued = false;
    enlist(fetch);
    hr_remote_unlock(HR_LOCK_FETCHES);
    hr_status status = await_claim(fetch->object, fetch->first, err);
    if (status != HR_OK) delist(fetch);
    return status;
}

static bool take_if_queued(hr_object *object, size_t chunk) {
    return chunk < object->chunk_count && atomic_exchange(&object->chunks[chunk].is_queued, false) &&
           !is_being_fetched(object, chunk);
}

/* The oldest hint, with the queued chunks that follow its own. */
static bool take_hint(hr_fetch *out) {
    while (taken < added) {
        hint next = queue[taken++ % QUEUE_ROOM];
        if (!next.object || !take_if_queued(next.object, next.chunk)) continue;
        *out = (hr_fetch){.object = next.object, .first = next.chunk, .count = 1};
        while (out->count < MOST_CHUNKS && take_if_queued(next.object, next.chunk + out->count)) out->count++;
        return true;
    }
    return false;
}

/* What another process has fetched meanwhile, or is fetching, is left out. */
static void fetch_missing(const hr_fetch *fetch, hr_http_response *response) {
    hr_object *object = fetch->object;
    for (size_t first = fetch->first, end = first + fetch->count; first < end;) {
        size_t next = first;
        while (next < end && hr_chunk_cache_claim(object->cache, hr_chunk_name(object, next)) &&
               !hr_object_find_chunk(object, next))
            next++;
        if (next > first && hr_object_download(object, first, next - first, response, NULL) != HR_OK) return;
        first = next + 1;
    }
}

static bool wait_for_hint(hr_fetch *out) {
    bool was_woken = true;
    while (!take_hint(out)) {
        if (!was_woken) return false;
        idle_threads++;
        was_woken = hr_remote_wait(HR_SIGNAL_WORK, IDLE_MILLISECONDS);
        idle_threads--;
    }
    return true;
}

static void *fetch_until_idle(void *unused) {
    hr_http_response response = {0};
    hr_fetch fetch;
    lock_fetches();
    while (wait_for_hint(&fetch)) {
        enlist(&fetch);
        hr_remote_unlock(HR_LOCK_FETCHES);
        hr_remote_interrupt_by((hr_interruption){.stop = &fetch.object->is_closing});
        fetch_missing(&fetch, &response);
        hr_fetch_end(&fetch);
        lock_fetches();
    }
    threads--;
    hr_remote_unlock(HR_LOCK_FETCHES);
    hr_buffer_free(&response.body);
    return unused;
}

void hr_fetcher_add(hr_object *object, size_t chunk) {
    lock_fetches();
    if (added - taken < QUEUE_ROOM && !is_being_fetched(object, chunk) &&
        !atomic_exchange(&object->chunks[chunk].is_queued, true)) {
        queue[added++ % QUEUE_ROOM] = (hint){object, chunk};
        pthread_t thread;
        if (added - taken > idle_threads && threads < MOST_THREADS &&
            hr_remote_start_thread(&thread, fetch_until_idle, NULL)) {
            pthread_detach(thread);
            threads++;
        }
        hr_remote_wake_one(HR_SIGNAL_WORK);
    }
    hr_remote_unlock(HR_LOCK_FETCHES);
}

static bool has_running_fetch(const hr_object *object) {
    for (const hr_fetch *fetch = running; fetch; fetch = fetch->next)
        if (fetch->object == object) return true;
    return false;
}

void hr_fetcher_drop(hr_object *object) {
    atomic_store(&object->is_closing, true);
    lock_fetches();
    for (size_t i = taken; i < added; i++)
        if (queue[i % QUEUE_ROOM].object == object) queue[i % QUEUE_ROOM].object = NULL;
    while (has_running_fetch(object)) hr_remote_wait(HR_SIGNAL_DONE, HR_POLL_MILLISECONDS);
    hr_remote_unlock(HR_LOCK_FETCHES);
}
