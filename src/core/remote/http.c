#include "core/remote/http.h"

#include "core/library.h"
#include "core/remote/process.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    OLDEST_CURL = 0x075700, /* 7.87, the first whose signatures take S3's x-amz-content-sha256 */
    LARGEST_DOCUMENT = 64 << 20,
    RECEIVE_BUFFER = 256 << 10,
    LONGEST_CONNECT_SECONDS = 10,
    SLOWEST_BYTES_A_SECOND = 100,
};

/* clang-format off */
#define EACH_FUNCTION(DO) \
    DO(curl_global_init) DO(curl_version_info) DO(curl_easy_init) DO(curl_easy_reset) DO(curl_easy_cleanup) \
    DO(curl_easy_setopt) DO(curl_easy_getinfo) DO(curl_easy_header) DO(curl_easy_strerror) \
    DO(curl_multi_init) DO(curl_multi_cleanup) DO(curl_multi_add_handle) DO(curl_multi_remove_handle) \
    DO(curl_multi_perform) DO(curl_multi_poll) DO(curl_multi_info_read)
/* clang-format on */

/* The header wraps these in macros that check types, which a call through a pointer cannot use. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

#define DECLARE(name) __typeof__(name) *(name);
#define LIST(name) HR_SYMBOL(curl, name),

static struct { EACH_FUNCTION(DECLARE) } curl;

typedef struct connection {
    struct connection *next;
    CURLM *multi; /* it holds the socket between requests, and lets a wait be cut short */
    CURL *easy;
    unsigned generation;
} connection;

/* Guarded by HR_LOCK_TABLES. A child never touches its parent's: closing one would end its TLS session. */
static connection *idle_connections;

static pthread_once_t is_started = PTHREAD_ONCE_INIT;
static bool is_usable;
static atomic_bool is_exiting;

/* The TLS library frees its tables at exit, when threads that read ahead may still be at work. */
static void leave_curl_alone(void) {
    atomic_store(&is_exiting, true);
    hr_remote_await_library_calls();
}

static void start_curl(void) {
    is_usable = curl.curl_version_info(CURLVERSION_FIRST)->version_num >= OLDEST_CURL &&
                curl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    atexit(leave_curl_alone);
}

static hr_status load_curl(hr_error *err) {
    static const hr_symbol symbols[] = {EACH_FUNCTION(LIST)};
    static hr_library library = {"libcurl.so.4", "libcurl4", symbols, HR_COUNTOF(symbols), false};
    hr_status status = hr_library_load(&library, err);
    if (status == HR_OK) pthread_once(&is_started, start_curl);
    if (status == HR_OK && is_usable) return HR_OK;
    if (status == HR_OK) hr_error_set(err, "the system's libcurl cannot be used");
    hr_error_append(err, "; URLs need libcurl 7.87 or later");
    return HR_ERR_STORE;
}

static connection *take_connection(void) {
    hr_remote_lock(HR_LOCK_TABLES);
    connection *taken = idle_connections;
    if (taken && taken->generation != hr_remote_generation()) taken = NULL;
    if (taken) idle_connections = taken->next;
    hr_remote_unlock(HR_LOCK_TABLES);
    if (taken || !(taken = malloc(sizeof *taken))) return taken;
    *taken = (connection){NULL, curl.curl_multi_init(), curl.curl_easy_init(), hr_remote_generation()};
    if (taken->multi && taken->easy) return taken;
    curl.curl_easy_cleanup(taken->easy);
    curl.curl_multi_cleanup(taken->multi);
    free(taken);
    return NULL;
}

static void return_connection(connection *used) {
    if (!is_exiting) {
        curl.curl_multi_remove_handle(used->multi, used->easy);
        curl.curl_easy_reset(used->easy);
    }
    hr_remote_lock(HR_LOCK_TABLES);
    used->next = idle_connections;
    idle_connections = used;
    hr_remote_unlock(HR_LOCK_TABLES);
}

typedef struct {
    const hr_http_request *request;
    hr_http_response *response;
    CURL *easy;
    hr_arena arena;
    struct curl_slist *headers;
    bool has_failed; /* to set an option */
} transfer;

static size_t on_data(char *data, size_t one, size_t size, void *context) {
    (void)one;
    transfer *work = context;
    hr_http_response *response = work->response;
    curl.curl_easy_getinfo(work->easy, CURLINFO_RESPONSE_CODE, &response->code);
    size_t limit = work->request->size && response->code < 300 ? work->request->size : LARGEST_DOCUMENT;
    response->is_too_long = size > limit - response->body.size;
    if (!response->is_too_long) hr_buffer_append(&response->body, data, size);
    return response->is_too_long || response->body.failed ? 0 : size;
}

#define SET(work, option, value)                                                                             \
    ((work)->has_failed |= curl.curl_easy_setopt((work)->easy, option, value) != CURLE_OK)

static char *needed(transfer *work, char *text) {
    work->has_failed |= !text;
    return text;
}

static void add_header(transfer *work, const char *line) {
    struct curl_slist added = {needed(work, line ? hr_arena_text(&work->arena, line) : NULL), work->headers};
    work->headers = hr_arena_copy(&work->arena, &added, sizeof added);
    work->has_failed |= !work->headers;
}

/* This libcurl signs the URL as it stands, so callers escape it and sort its query. */
static void sign(transfer *work) {
    const hr_http_request *request = work->request;
    SET(work, CURLOPT_AWS_SIGV4,
        needed(work, hr_arena_printf(&work->arena, "aws:amz:%s:s3", request->region)));
    SET(work, CURLOPT_USERNAME, request->keys.id);
    SET(work, CURLOPT_PASSWORD, request->keys.secret);
    add_header(work, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (request->keys.token)
        add_header(work, hr_arena_printf(&work->arena, "x-amz-security-token: %s", request->keys.token));
}

static void set_method(transfer *work) {
    const hr_http_request *request = work->request;
    if (request->size) {
        uint64_t last = request->offset + request->size - 1;
        SET(work, CURLOPT_RANGE,
            needed(work, hr_arena_printf(&work->arena, "%" PRIu64 "-%" PRIu64, request->offset, last)));
    }
    if (!request->method) return;
    SET(work, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "DELETE") == 0) return;
    SET(work, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
    SET(work, CURLOPT_POSTFIELDS, request->body.size ? (const char *)request->body.data : "");
    add_header(work, "content-type: application/octet-stream");
}

static void set_options(transfer *work) {
    const hr_http_request *request = work->request;
    SET(work, CURLOPT_URL, request->url);
    SET(work, CURLOPT_PATH_AS_IS, 1L);
    SET(work, CURLOPT_NOSIGNAL, 1L);
    SET(work, CURLOPT_USERAGENT, "headrace");
    SET(work, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(work, CURLOPT_PROTOCOLS_STR, "https,http");
    SET(work, CURLOPT_REDIR_PROTOCOLS_STR, strncmp(request->url, "https:", 6) == 0 ? "https" : "https,http");
    SET(work, CURLOPT_FOLLOWLOCATION, (long)request->follows_redirects);
    SET(work, CURLOPT_MAXREDIRS, 8L);
    SET(work, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    SET(work, CURLOPT_CONNECTTIMEOUT, HR_MIN(request->timeout_seconds, (long)LONGEST_CONNECT_SECONDS));
    SET(work, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_A_SECOND);
    SET(work, CURLOPT_LOW_SPEED_TIME, request->timeout_seconds);
    SET(work, CURLOPT_WRITEFUNCTION, on_data);
    SET(work, CURLOPT_WRITEDATA, work);
    if (request->ca_bundle) SET(work, CURLOPT_CAINFO, request->ca_bundle);
    set_method(work);
    if (request->keys.id) sign(work);
    for (size_t i = 0; i < HR_COUNTOF(request->headers); i++)
        if (request->headers[i]) add_header(work, request->headers[i]);
    SET(work, CURLOPT_HTTPHEADER, work->headers);
}

static void copy_header(CURL *easy, const char *name, char into[HR_HEADER_ROOM]) {
    struct curl_header *header;
    bool is_there = curl.curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    snprintf(into, HR_HEADER_ROOM, "%s", is_there ? header->value : "");
}

/* In libcurl's general words, since its detailed ones name the server. */
static hr_status explain(CURL *easy, CURLcode result, hr_error *err) {
    long system_error = 0;
    curl.curl_easy_getinfo(easy, CURLINFO_OS_ERRNO, &system_error);
    errno = (int)system_error;
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return hr_fail(err, HR_ERR_STORE,
                       "the server's TLS certificate is not trusted, or is for another name");
    case CURLE_OPERATION_TIMEDOUT: return hr_fail(err, HR_ERR_IO, "the server did not answer in time");
    case CURLE_PARTIAL_FILE: return hr_fail(err, HR_ERR_IO, "the server's answer was cut short");
    case CURLE_COULDNT_CONNECT: return hr_fail_errno(err, "cannot connect to the server");
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_TOO_MANY_REDIRECTS: return hr_fail(err, HR_ERR_STORE, "%s", curl.curl_easy_strerror(result));
    default: return hr_fail(err, HR_ERR_IO, "the connection failed: %s", curl.curl_easy_strerror(result));
    }
}

static hr_status conclude(const connection *line, hr_http_response *response, hr_error *err) {
    int left;
    const CURLMsg *message = curl.curl_multi_info_read(line->multi, &left);
    if (!message || response->body.failed) return hr_fail_memory(err);
    if (message->data.result != CURLE_OK && !response->is_too_long)
        return explain(line->easy, message->data.result, err);
    curl.curl_easy_getinfo(line->easy, CURLINFO_RESPONSE_CODE, &response->code);
    copy_header(line->easy, "etag", response->etag);
    copy_header(line->easy, "last-modified", response->last_modified);
    copy_header(line->easy, "content-range", response->content_range);
    copy_header(line->easy, "x-amz-bucket-region", response->bucket_region);
    copy_header(line->easy, HR_UPLOAD_MARK, response->upload_mark);
    return HR_OK;
}

static hr_status perform(const connection *line, transfer *work, hr_error *err) {
    set_options(work);
    if (work->has_failed || curl.curl_multi_add_handle(line->multi, line->easy) != CURLM_OK)
        return hr_fail(err, HR_ERR_STORE, "libcurl refuses the request's options, or is out of memory");
    for (;;) {
        int running;
        if (curl.curl_multi_perform(line->multi, &running) != CURLM_OK) return hr_fail_memory(err);
        if (!running) return conclude(line, work->response, err);
        hr_remote_allow_forks();
        curl.curl_multi_poll(line->multi, NULL, 0, HR_POLL_MILLISECONDS, NULL);
        hr_status status = hr_remote_check_interruption(err);
        hr_remote_delay_forks();
        if (status != HR_OK) return status;
        if (is_exiting) return hr_fail(err, HR_ERR_CANCELLED, "the program is ending");
    }
}

hr_status hr_http_send(const hr_http_request *request, hr_http_response *response, hr_error *err) {
    *response = (hr_http_response){.body = response->body};
    response->body.size = 0;
    hr_remote_delay_forks();
    hr_status status = is_exiting ? hr_fail(err, HR_ERR_CANCELLED, "the program is ending") : load_curl(err);
    connection *line = status == HR_OK ? take_connection() : NULL;
    if (line) {
        transfer work = {request, response, .easy = line->easy};
        status = perform(line, &work, err);
        return_connection(line);
        hr_arena_free(&work.arena);
    }
    hr_remote_allow_forks();
    return status == HR_OK && !line ? hr_fail_memory(err) : status;
}
