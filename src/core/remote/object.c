#include "core/remote/object.h"

#include "core/remote/fetcher.h"

#include <stdlib.h>

static hr_status prepare(hr_object *object, const char *url, hr_error *err) {
    if (object->info.kind == HR_PATH_MISSING) return hr_fail(err, HR_ERR_IO, "there is no such object");
    if (object->info.kind != HR_PATH_FILE) return hr_fail(err, HR_ERR_IO, "this is a folder, not an object");
    HR_TRY(hr_address_resolve(url, &object->address, err));
    object->identity = object->info.version;
    hr_digest_add_text(&object->identity, object->address.identity);
    hr_digest_add_number(&object->identity, object->info.size);
    object->chunk_count = HR_CEIL_DIV(object->info.size, HR_CHUNK_SIZE);
    object->chunks = calloc(object->chunk_count + 1, sizeof *object->chunks);
    return object->chunks ? hr_chunk_cache_open(&object->cache, err) : hr_fail_memory(err);
}

hr_status hr_object_open(const char *url, hr_object **out, hr_error *err) {
    hr_remote_info info;
    *out = NULL;
    HR_TRY(hr_remote_look_up(url, &info, err));
    hr_object *object = calloc(1, sizeof *object);
    if (!object) return hr_fail_memory(err);
    object->info = info;
    hr_status status = prepare(object, url, err);
    if (status == HR_OK) {
        *out = object;
        return HR_OK;
    }
    hr_error_prefix(err, "%s", url);
    hr_object_close(object);
    return status;
}

void hr_object_close(hr_object *object) {
    if (!object) return;
    hr_fetcher_drop(object);
    hr_arena_free(&object->address.arena);
    free(object->chunks);
    free(object);
}

hr_chunk_place hr_object_find_chunk(hr_object *object, size_t chunk) {
    hr_chunk_place place = hr_chunk_cache_find(object->cache, hr_chunk_name(object, chunk));
    if (place) atomic_store(&object->chunks[chunk].place, place);
    return place;
}

static hr_status check_unchanged(const hr_object *object, const hr_http_request *request,
                                 const hr_http_response *response, hr_error *err) {
    if (response->code == 404)
        return hr_fail(err, HR_ERR_STORE, "the object was deleted while it was being read");
    hr_remote_info now = {0};
    if (response->code != 416) { /* which says that it has shrunk */
        HR_TRY(hr_address_check(&object->address, response, err));
        HR_TRY(hr_remote_info_of(response, request->offset, &now, err));
    }
    if (now.size != object->info.size || memcmp(&now.version, &object->info.version, sizeof now.version) != 0)
        return hr_fail(err, HR_ERR_STORE, "the object changed while it was being read");
    if (response->body.size == request->size) return HR_OK;
    return hr_fail(err, HR_ERR_STORE, "the server gave fewer bytes than were asked for");
}

hr_status hr_object_download(hr_object *object, size_t first, size_t count, hr_http_response *response,
                             hr_error *err) {
    hr_http_request request = {.offset = first * HR_CHUNK_SIZE};
    request.size = HR_MIN(count * HR_CHUNK_SIZE, object->info.size - request.offset);
    HR_TRY(hr_address_send(&object->address, request, response, err));
    HR_TRY(check_unchanged(object, &request, response, err));
    for (size_t i = 0; i < count; i++) {
        size_t start = i * HR_CHUNK_SIZE;
        hr_span chunk = {response->body.data + start, HR_MIN(HR_CHUNK_SIZE, request.size - start)};
        hr_chunk_place place;
        HR_TRY(hr_chunk_cache_write(object->cache, hr_chunk_name(object, first + i), chunk, &place, err));
        atomic_store(&object->chunks[first + i].place, place);
    }
    return HR_OK;
}

static bool read_at(hr_object *object, size_t chunk, hr_chunk_place place, hr_range part) {
    return place && hr_chunk_cache_read(object->cache, place, hr_chunk_name(object, chunk), part);
}

/* What it downloads it takes from memory, so that a read ends however small or damaged the cache is. */
static hr_status read_missing(hr_object *object, size_t chunk, hr_range part, hr_error *err) {
    hr_fetch fetch = {.object = object, .first = chunk, .count = 1};
    HR_TRY(hr_fetch_begin(&fetch, err));
    hr_http_response response = {0};
    hr_status status = HR_OK;
    if (!read_at(object, chunk, hr_object_find_chunk(object, chunk), part)) {
        status = hr_object_download(object, chunk, 1, &response, err);
        if (status == HR_OK) memcpy(part.into, response.body.data + part.offset, part.size);
    }
    hr_fetch_end(&fetch);
    hr_buffer_free(&response.body);
    return status;
}

/* The piece of a range that lies in the chunk where it starts. */
static hr_range part_in_chunk(uint64_t offset, uint64_t end) {
    return (hr_range){offset % HR_CHUNK_SIZE, HR_MIN(end - offset, HR_CHUNK_SIZE - offset % HR_CHUNK_SIZE),
                      NULL};
}

hr_status hr_object_read(hr_object *object, hr_range range, hr_error *err) {
    enum { MOST_AHEAD = 32 << 20 };
    for (uint64_t offset = range.offset, end = offset + range.size; offset < end;) {
        size_t chunk = offset / HR_CHUNK_SIZE;
        hr_range part = part_in_chunk(offset, end);
        part.into = (uint8_t *)range.into + (offset - range.offset);
        offset += part.size;
        if (read_at(object, chunk, atomic_load(&object->chunks[chunk].place), part)) continue;
        hr_object_prefetch(object, offset, HR_MIN(end - offset, MOST_AHEAD));
        HR_TRY(read_missing(object, chunk, part, err));
    }
    return HR_OK;
}

void hr_object_prefetch(hr_object *object, uint64_t offset, uint64_t size) {
    for (uint64_t end = offset + size; offset < end;) {
        size_t chunk = offset / HR_CHUNK_SIZE;
        hr_range part = part_in_chunk(offset, end);
        offset += part.size;
        if (atomic_load(&object->chunks[chunk].is_queued)) continue;
        hr_chunk_place place = atomic_load(&object->chunks[chunk].place);
        if (!hr_chunk_cache_may_hold(object->cache, place)) place = hr_object_find_chunk(object, chunk);
        if (place)
            hr_chunk_cache_prefetch(object->cache, place, part);
        else
            hr_fetcher_add(object, chunk);
    }
}
