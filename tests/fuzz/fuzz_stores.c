/* What comes from an object store and its settings, and the file that caches its bytes. Nothing is sent: this
 * file stands in for the HTTP client. */
#include "choices.h"
#include "core/remote/lookup.h"
#include "core/remote/xml.h"
#include "core/url.h"
#include "fuzz.h"

#include <stdio.h>

/* The source, because a process otherwise opens its cache only once. */
#include "core/remote/chunk_cache.c" // NOLINT(bugprone-suspicious-include)

static hr_span pages_to_come;

hr_status hr_http_send(const hr_http_request *request, hr_http_response *response, hr_error *err) {
    (void)request, (void)err;
    hr_span page = fuzz_next_part(&pages_to_come);
    response->code = 200;
    response->body.size = 0;
    hr_buffer_append(&response->body, page.data, page.size);
    return HR_OK;
}

static void set_up(void) {
    static bool is_done;
    if (is_done) return;
    is_done = true;
    setenv("HOME", fuzz_folder(), 1);
    setenv("AWS_ENDPOINT_URL_S3", "http://store.invalid", 1);
    setenv("HEADRACE_STORE_CACHE", fuzz_folder(), 1);
    unsetenv("HEADRACE_STORE_CACHE_SIZE");
}

/* A URL, an AWS file, a Content-Range header and an error document. */
static void read_texts(hr_span text, hr_arena *arena) {
    hr_aws_file_value(text, "a", "b", arena);
    char *url = hr_arena_printf(arena, "https://%.*s", (int)text.size, (const char *)text.data);
    hr_web_url parts;
    if (url && hr_url_reveal(arena, url, &parts)) hr_scrub_urls(url);
    hr_http_response response = {.code = 206, .etag = "\""};
    snprintf(response.content_range, sizeof response.content_range, "%.*s", (int)text.size,
             (const char *)text.data);
    hr_remote_info info;
    (void)!hr_remote_info_of(&response, 0, &info, NULL);
    hr_buffer document = {0};
    hr_buffer_append(&document, text.data, text.size);
    char code[16];
    hr_xml_find(&document, "Code", code, sizeof code);
    hr_buffer_free(&document);
}

/* Whatever is listed must be found again, as what it was listed as. */
static void read_listing(hr_span pages, hr_arena *arena) {
    pages_to_come = pages;
    hr_remote_forget();
    hr_folder folder;
    hr_error err = {0};
    if (hr_remote_list("s3://b/p", arena, &folder, &err) != HR_OK) {
        if (!err.message[0]) abort();
        return;
    }
    for (const hr_folder_entry *listed = folder.entries; listed < folder.entries + folder.count; listed++) {
        hr_remote_info info;
        if (!listed->name[0] || strchr(listed->name, '/')) abort();
        if (hr_remote_look_up(hr_arena_printf(arena, "s3://b/p/%s", listed->name), &info, NULL) != HR_OK)
            abort();
        if (info.kind != listed->kind || info.size > INT64_MAX) abort();
    }
}

/* The input is the number of slots, the latest write, and the directory. The head gets a right checksum. */
static void write_cache_file(hr_span input) {
    hr_cursor cursor = {.data = input.data, .size = input.size};
    file_head head = new_head(hr_read_u64le(&cursor));
    head.latest = hr_read_u64le(&cursor);
    uint8_t first_page[PAGE] = {0};
    memcpy(first_page, &head, sizeof head);
    hr_buffer file = {0};
    hr_buffer_append(&file, first_page, sizeof first_page);
    hr_buffer_append(&file, input.data + cursor.position, input.size - cursor.position);
    fuzz_write("headrace.chunks", (hr_span){file.data, file.size});
    hr_buffer_free(&file);
}

/* Whatever the file held, a chunk that is written must come back. */
static void read_cache(hr_span input, hr_arena *arena) {
    (void)arena;
    static const uint8_t chunk[] = "a chunk";
    const hr_digest name = {1, 1}, absent = {2, 2};
    uint8_t read_back[sizeof chunk];
    hr_range range = {0, sizeof chunk, read_back};
    write_cache_file(input);
    hr_chunk_cache *cache;
    if (hr_chunk_cache_open(&cache, NULL) != HR_OK) abort();
    hr_chunk_place place = hr_chunk_cache_find(cache, absent);
    if (place && hr_chunk_cache_read(cache, place, absent, range))
        fuzz_touch(&(hr_tensor){HR_U8, {1, {sizeof chunk}}, read_back});
    if (hr_chunk_cache_write(cache, name, (hr_span){chunk, sizeof chunk}, &place, NULL) != HR_OK) {
        if (errno != EFBIG) abort(); /* the file system may allow less than the head says */
    } else {
        if (!hr_chunk_cache_may_hold(cache, place) || hr_chunk_cache_find(cache, name) != place) abort();
        if (!hr_chunk_cache_read(cache, place, name, range) || memcmp(read_back, chunk, sizeof chunk) != 0)
            abort();
    }
    close(cache->descriptor);
    free(cache);
    open_caches = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const readers[])(hr_span, hr_arena *) = {read_texts, read_listing, read_cache};
    set_up();
    hr_span rest = {data, size};
    hr_arena arena = {0};
    size_t reader = fuzz_choose(&rest, HR_COUNTOF(readers));
    readers[reader](rest, &arena);
    hr_arena_free(&arena);
    return 0;
}
