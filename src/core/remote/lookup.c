#include "core/remote/lookup.h"

#include "core/cpu.h"
#include "core/remote/process.h"
#include "core/remote/xml.h"
#include "core/url.h"

#include <jansson.h>
#include <stdlib.h>

enum { REMEMBERED_SECONDS = 60 };

/* By URL, under HR_LOCK_TABLES. An answer is an hr_remote_info in a string of bytes. A listing, whose URL
 * ends in a slash, is an object of answers by name. */
static json_t *answers, *listings;
static double remembered_since;

static void forget(void) {
    json_decref(answers);
    json_decref(listings);
    answers = json_object();
    listings = json_object();
    remembered_since = hr_seconds();
}

void hr_remote_forget(void) {
    hr_remote_lock(HR_LOCK_TABLES);
    forget();
    hr_remote_unlock(HR_LOCK_TABLES);
}

static void lock_memory(void) {
    hr_remote_lock(HR_LOCK_TABLES);
    if (!answers || hr_seconds() - remembered_since > REMEMBERED_SECONDS) forget();
}

static bool put_answer(json_t *table, const char *name, const hr_remote_info *info) {
    return json_object_set_new_nocheck(table, name, json_stringn_nocheck((const char *)info, sizeof *info)) ==
           0;
}

static hr_remote_info answer_in(const json_t *stored) {
    hr_remote_info info = {.kind = HR_PATH_MISSING};
    if (stored) memcpy(&info, json_string_value(stored), sizeof info);
    return info;
}

/* Listings and headers differ in whether they quote a tag. */
static hr_digest version_of(const char *tag) {
    hr_digest version = {0};
    tag += strspn(tag, "\"");
    size_t length = strlen(tag);
    hr_digest_add(&version, tag, length - (length > 0 && tag[length - 1] == '"'));
    return version;
}

hr_status hr_remote_info_of(const hr_http_response *response, uint64_t offset, hr_remote_info *out,
                            hr_error *err) {
    const char *tag = response->etag[0] ? response->etag : response->last_modified;
    *out = (hr_remote_info){HR_PATH_FILE, response->body.size, version_of(tag)};
    bool is_whole = response->code == 200 && offset == 0 && !response->is_too_long;
    if (!is_whole) {
        const char *range = response->content_range, *slash = strchr(range, '/');
        char *end = NULL;
        if (slash) out->size = strtoull(slash + 1, &end, 10);
        bool fits = strncmp(range, "bytes ", 6) == 0 && strtoull(range + 6, NULL, 10) == offset;
        if (response->code != 206 || response->is_too_long || !fits || !end || *end || out->size > INT64_MAX)
            return hr_fail(err, HR_ERR_STORE, "the server does not answer requests for ranges");
    }
    if (tag[0] || out->size == 0) return HR_OK;
    return hr_fail(err, HR_ERR_STORE,
                   "the server gives neither ETag nor Last-Modified, so a change would go unseen");
}

typedef struct {
    const char *prefix;
    json_t *found;
    hr_arena arena;
    const char *key, *next_page;
    hr_remote_info info;
    bool is_listing, is_truncated, has_failed;
} listing;

static void add_entry(listing *list, hr_remote_info info) {
    size_t skipped = strlen(list->prefix);
    if (!list->key || strncmp(list->key, list->prefix, skipped) != 0) return;
    const char *name = list->key + skipped;
    name = hr_arena_printf(&list->arena, "%.*s", (int)strcspn(name, "/"), name);
    list->key = NULL;
    if (name && !name[0]) return; /* the empty object that some tools make for a folder */
    bool is_hidden_by_file = name && info.kind == HR_PATH_FOLDER && json_object_get(list->found, name);
    if (!is_hidden_by_file) list->has_failed |= !name || !put_answer(list->found, name, &info);
}

static const char *keep_text(listing *list, const char *text) {
    const char *copy = hr_arena_text(&list->arena, text);
    list->has_failed |= !copy;
    return copy;
}

static void on_element(void *context, int depth, const char *name, const char *text) {
    listing *list = context;
    if (depth == 1) list->is_listing = strcmp(name, "ListBucketResult") == 0;
    if (depth == 2) {
        if (strcmp(name, "Contents") == 0) add_entry(list, list->info);
        if (strcmp(name, "CommonPrefixes") == 0) add_entry(list, (hr_remote_info){.kind = HR_PATH_FOLDER});
        if (strcmp(name, "IsTruncated") == 0) list->is_truncated = strcmp(text, "true") == 0;
        if (strcmp(name, "NextContinuationToken") == 0) list->next_page = keep_text(list, text);
    } else if (depth == 3) {
        if (strcmp(name, "Key") == 0 || strcmp(name, "Prefix") == 0) list->key = keep_text(list, text);
        if (strcmp(name, "Size") == 0) list->info.size = HR_MIN(strtoull(text, NULL, 10), INT64_MAX);
        if (strcmp(name, "ETag") == 0) list->info.version = version_of(text);
    }
}

static hr_status read_page(const hr_address *address, listing *list, hr_http_response *response,
                           hr_error *err) {
    const char *page = list->next_page ? list->next_page : "";
    const char *token = hr_url_escape(&list->arena, page, false);
    const char *prefix = hr_url_escape(&list->arena, list->prefix, false);
    if (!token || !prefix) return hr_fail_memory(err);
    const char *url =
        hr_arena_printf(&list->arena, "%s/?%s%s%sdelimiter=%%2F&list-type=2&prefix=%s", address->bucket_url,
                        page[0] ? "continuation-token=" : "", token, page[0] ? "&" : "", prefix);
    if (!url) return hr_fail_memory(err);
    HR_TRY(hr_address_send(address, (hr_http_request){.url = url}, response, err));
    HR_TRY(hr_address_check(address, response, err));
    list->next_page = NULL;
    list->is_truncated = false;
    HR_TRY(hr_xml_visit(&response->body, on_element, list, err));
    if (list->has_failed) return hr_fail_memory(err);
    bool is_stuck =
        list->is_truncated && (!list->next_page || !list->next_page[0] || strcmp(list->next_page, page) == 0);
    if (list->is_listing && !is_stuck) return HR_OK;
    return hr_fail(err, HR_ERR_STORE, "the server's answer is not a listing that can be followed to its end");
}

static hr_status fetch_listing(const char *folder_url, json_t **out, hr_error *err) {
    hr_address address;
    hr_http_response response = {0};
    hr_status status = hr_address_resolve(folder_url, &address, err);
    listing list = {address.key, *out = json_object(), .info.kind = HR_PATH_FILE, .is_truncated = true};
    if (!list.found) status = hr_fail_memory(err);
    while (status == HR_OK && list.is_truncated) status = read_page(&address, &list, &response, err);
    hr_arena_free(&list.arena);
    hr_buffer_free(&response.body);
    hr_arena_free(&address.arena);
    return status;
}

static hr_status copy_entries(json_t *found, hr_arena *arena, hr_folder *out, hr_error *err) {
    hr_folder_entry *entries = hr_arena_array(arena, json_object_size(found), sizeof *entries);
    if (!entries) return hr_fail_memory(err);
    *out = (hr_folder){entries, 0};
    for (void *next = json_object_iter(found); next; next = json_object_iter_next(found, next)) {
        const char *name = hr_arena_text(arena, json_object_iter_key(next));
        if (!name) return hr_fail_memory(err);
        entries[out->count++] = (hr_folder_entry){name, answer_in(json_object_iter_value(next)).kind};
    }
    qsort(entries, out->count, sizeof *entries, hr_compare_texts);
    return HR_OK;
}

static hr_status list_folder(const char *url, hr_arena *arena, hr_folder *out, hr_error *err) {
    if (!hr_is_s3_url(url))
        return hr_fail(err, HR_ERR_UNSUPPORTED,
                       "a web server cannot be listed; name the files, or use {0..9}");
    const char *folder_url = hr_path_join(arena, url, "");
    if (!folder_url) return hr_fail_memory(err);
    lock_memory();
    json_t *found = json_object_get(listings, folder_url);
    hr_status status = found ? copy_entries(found, arena, out, err) : HR_OK;
    hr_remote_unlock(HR_LOCK_TABLES);
    if (found) return status;
    status = fetch_listing(folder_url, &found, err);
    if (status == HR_OK) status = copy_entries(found, arena, out, err);
    lock_memory();
    if (status == HR_OK) json_object_set_nocheck(listings, folder_url, found);
    json_decref(found);
    hr_remote_unlock(HR_LOCK_TABLES);
    return status;
}

hr_status hr_remote_list(const char *url, hr_arena *arena, hr_folder *out, hr_error *err) {
    hr_status status = list_folder(url, arena, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", url);
    return status;
}

static bool recall(const char *url, hr_remote_info *out) {
    const char *name = hr_path_name(url);
    lock_memory();
    const json_t *siblings = name[0] ? json_object_getn(listings, url, (size_t)(name - url)) : NULL;
    const json_t *stored = siblings ? json_object_get(siblings, name) : json_object_get(answers, url);
    *out = answer_in(stored);
    hr_remote_unlock(HR_LOCK_TABLES);
    return siblings || stored;
}

/* HEAD would not do: a presigned URL allows only GET, and only a body says why a request is refused. */
static hr_status ask(const char *url, hr_address *address, hr_http_response *response, hr_remote_info *out,
                     hr_error *err) {
    HR_TRY(hr_address_resolve(url, address, err));
    *out = (hr_remote_info){.kind = HR_PATH_MISSING};
    bool is_bucket = address->key && !address->key[0];
    if (!is_bucket && !hr_path_has_suffix(url, "/")) {
        HR_TRY(hr_address_send(address, (hr_http_request){.size = 1}, response, err));
        if (response->code == 416) { /* it has no first byte */
            out->kind = HR_PATH_FILE;
            return HR_OK;
        }
        if (response->code != 404) HR_TRY(hr_address_check(address, response, err));
        /* Some stores answer for a folder as for an empty object. */
        if (response->code != 404) HR_TRY(hr_remote_info_of(response, 0, out, err));
    }
    if (!address->key || out->size > 0) return HR_OK;
    hr_folder folder;
    HR_TRY(list_folder(url, &address->arena, &folder, err));
    if (is_bucket || folder.count > 0) out->kind = HR_PATH_FOLDER;
    return HR_OK;
}

hr_status hr_remote_look_up(const char *url, hr_remote_info *out, hr_error *err) {
    if (recall(url, out)) return HR_OK;
    hr_address address;
    hr_http_response response = {0};
    hr_status status = ask(url, &address, &response, out, err);
    hr_buffer_free(&response.body);
    hr_arena_free(&address.arena);
    if (status != HR_OK) {
        hr_error_prefix(err, "%s", url);
        return status;
    }
    lock_memory();
    put_answer(answers, url, out);
    hr_remote_unlock(HR_LOCK_TABLES);
    return HR_OK;
}
