#include "core/remote/address.h"

#include "core/cpu.h"
#include "core/remote/process.h"
#include "core/remote/xml.h"
#include "core/url.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ATTEMPTS = 10, ATTEMPTS_AT_FIRST = 4, USUAL_TIMEOUT_SECONDS = 30, CODE_ROOM = 64 };

static const double first_pause_seconds = 0.1, longest_pause_seconds = 10;
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";

/* Until then a failure more likely means a wrong address than an outage, and should be told soon. */
static atomic_bool was_ever_answered;

static hr_status read_count(const char *name, const char *text, long *out, hr_error *err) {
    if (!text) return HR_OK;
    char *end;
    *out = strtol(text, &end, 10);
    if (!*end && *out >= 1 && *out <= 100000) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s must be a whole number from 1 to 100000, not \"%s\"", name, text);
}

static hr_status resolve_s3(const char *url, hr_address *out, hr_error *err) {
    hr_arena *arena = &out->arena;
    const char *name = url + strlen("s3://"), *end = strchrnul(name, '/');
    if (end == name || name + strspn(name, name_characters) != end)
        return hr_fail(
            err, HR_ERR_INVALID,
            "write s3://BUCKET/KEY, with only letters, digits, dots and hyphens in the bucket's name");
    HR_TRY(hr_aws_settings_read(arena, &out->aws, err));
    const char *bucket = hr_arena_printf(arena, "%.*s", (int)(end - name), name);
    out->key = hr_arena_text(arena, *end ? end + 1 : end);
    out->bucket_url = bucket ? hr_aws_bucket_url(&out->aws, bucket, arena) : NULL;
    const char *escaped = hr_url_escape(arena, out->key, true);
    if (out->bucket_url && escaped)
        out->identity = out->url = hr_arena_printf(arena, "%s/%s", out->bucket_url, escaped);
    return HR_OK;
}

static hr_status resolve_web(const char *url, hr_address *out, hr_error *err) {
    hr_arena *arena = &out->arena;
    hr_web_url web;
    if (!hr_url_reveal(arena, url, &web)) return hr_fail_memory(err);
    const char *host = strstr(web.plain, "://") + strlen("://");
    out->url =
        hr_arena_printf(arena, "%.*s%s%s%s", (int)(host - web.plain), web.plain, web.user, host, web.query);
    /* A query that is signed changes from run to run. Any other may choose the object. */
    bool is_signed = strcasestr(web.query, "signature=") || strstr(web.query, "&sig=");
    out->identity = is_signed ? web.plain : hr_arena_printf(arena, "%s%s", web.plain, web.query);
    out->aws.max_attempts = hr_copy_variable(arena, "AWS_MAX_ATTEMPTS");
    return HR_OK;
}

hr_status hr_address_resolve(const char *url, hr_address *out, hr_error *err) {
    static const char timeout_variable[] = "HEADRACE_STORE_TIMEOUT";
    *out = (hr_address){.timeout_seconds = USUAL_TIMEOUT_SECONDS};
    HR_TRY(hr_is_s3_url(url) ? resolve_s3(url, out, err) : resolve_web(url, out, err));
    if (!out->url || !out->identity) return hr_fail_memory(err);
    if (!out->aws.ca_bundle) out->aws.ca_bundle = hr_copy_variable(&out->arena, "SSL_CERT_FILE");
    HR_TRY(read_count("AWS_MAX_ATTEMPTS", out->aws.max_attempts, &out->attempts, err));
    return read_count(timeout_variable, hr_copy_variable(&out->arena, timeout_variable),
                      &out->timeout_seconds, err);
}

/* Only the code is ever shown: the rest of S3's document may repeat the key's id or the signature. */
static void find_error_code(const hr_http_response *response, char code[CODE_ROOM]) {
    if (!hr_xml_find(&response->body, "Code", code, CODE_ROOM) || code[strspn(code, name_characters)])
        code[0] = '\0';
}

static const char *cause_of(const hr_address *address, long status, const char *code) {
    static const char *const causes[][2] = {
        {"InvalidAccessKeyId", "the store does not know the access key"},
        {"SignatureDoesNotMatch", "the signature is refused, so the secret key is probably wrong"},
        {"ExpiredToken", "the credentials have expired"},
        {"RequestTimeTooSkewed", "this machine's clock is too far from the store's"},
        {"NoSuchBucket", "there is no such bucket"},
        {"AuthorizationHeaderMalformed", "the bucket is probably in another region; set AWS_REGION"},
    };
    for (size_t i = 0; i < HR_COUNTOF(causes); i++)
        if (strcmp(code, causes[i][0]) == 0) return causes[i][1];
    if (status == 404) return "there is no such object";
    if (status != 401 && status != 403) return status >= 500 ? "the server is failing" : "the server refuses";
    hr_arena arena = {0};
    hr_aws_keys keys;
    bool lacks_keys =
        address->key && hr_aws_current_keys(&address->aws, &arena, &keys, NULL) == HR_OK && !keys.id;
    hr_arena_free(&arena);
    return lacks_keys ? "access is denied, and the AWS_* variables and files hold no keys"
                      : "access is denied";
}

static void describe(const hr_address *address, const hr_http_response *response, hr_error *err) {
    char code[CODE_ROOM];
    find_error_code(response, code);
    const char *region = response->bucket_region;
    if (address->key && region[0] && strcmp(region, address->aws.region) != 0 && response->code < 403)
        hr_error_set(err, "the bucket is in another region; set AWS_REGION to %.*s",
                     (int)strspn(region, name_characters), region);
    else
        hr_error_set(err, "%s", cause_of(address, response->code, code));
    hr_error_append(err, " (HTTP %ld%s%s)", response->code, code[0] ? " " : "", code);
}

hr_status hr_address_check(const hr_address *address, const hr_http_response *response, hr_error *err) {
    if (response->code / 100 == 2) return HR_OK;
    describe(address, response, err);
    return HR_ERR_STORE;
}

static bool may_pass(const hr_http_request *request, const hr_http_response *response) {
    long status = response->code;
    if (status == 408 || status == 429 || (status >= 500 && status != 501)) return true;
    /* S3 sends 200 before it has joined an upload's parts, and any failure after that. */
    bool is_post = request->method && strcmp(request->method, "POST") == 0;
    if (status != 400 && !(status == 200 && is_post)) return false;
    char code[CODE_ROOM];
    find_error_code(response, code);
    return status == 200 ? code[0] != '\0' : strcmp(code, "RequestTimeout") == 0;
}

static hr_status attempt(const hr_address *address, hr_http_request request, hr_http_response *response,
                         hr_error *err) {
    hr_arena arena = {0};
    hr_status status = address->key ? hr_aws_current_keys(&address->aws, &arena, &request.keys, err) : HR_OK;
    if (status == HR_OK) status = hr_http_send(&request, response, err);
    hr_arena_free(&arena);
    if (status != HR_OK) return status;
    atomic_store(&was_ever_answered, true);
    if (may_pass(&request, response)) {
        describe(address, response, err);
        return HR_ERR_IO;
    }
    bool is_short = response->code == 206 && response->body.size < request.size && !response->is_too_long;
    /* An object that has shrunk gives a short range too, but then the header agrees with the body. */
    const char *dash = strchr(response->content_range, '-');
    if (is_short && (!dash || strtoull(dash + 1, NULL, 10) + 1 != request.offset + response->body.size))
        return hr_fail(err, HR_ERR_IO, "the server's answer was cut short");
    return HR_OK;
}

/* From half to all of a span that doubles, so that many ranks do not come back at once. */
static double pause_after(long failures) {
    double span = HR_MIN(ldexp(first_pause_seconds, (int)HR_MIN(failures - 1, 30)), longest_pause_seconds);
    double scatter = fmod(hr_seconds() * 1e6, 1);
    return span * (1 + scatter) / 2;
}

hr_status hr_address_send(const hr_address *address, hr_http_request request, hr_http_response *response,
                          hr_error *err) {
    if (!request.url) request.url = address->url;
    request.region = address->aws.region;
    request.ca_bundle = address->aws.ca_bundle;
    request.follows_redirects = !address->key;
    request.timeout_seconds = address->timeout_seconds;
    for (long attempts = 1;; attempts++) {
        hr_status status = attempt(address, request, response, err);
        if (status != HR_ERR_IO) return status;
        long usual = was_ever_answered ? USUAL_ATTEMPTS : ATTEMPTS_AT_FIRST;
        if (attempts >= (address->attempts ? address->attempts : usual)) {
            hr_error_append(err, "; gave up after %ld attempt%s", attempts, attempts == 1 ? "" : "s");
            return HR_ERR_STORE;
        }
        HR_TRY(hr_remote_sleep(pause_after(attempts), err));
    }
}
