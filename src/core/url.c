#include "core/url.h"

#include "core/buffer.h"
#include "core/remote/process.h"

#include <stdio.h>
#include <stdlib.h>

static const char spaces[] = " \t\n";

/* Guarded by HR_LOCK_TABLES. They last as long as the process, since any path may refer to them. */
static hr_buffer secrets; /* of hr_web_url, without `plain` */
static hr_arena secret_texts;

bool hr_is_s3_url(const char *path) {
    return strncmp(path, "s3://", strlen("s3://")) == 0;
}

static bool is_web_url(const char *path) {
    return strncmp(path, "https://", strlen("https://")) == 0 ||
           strncmp(path, "http://", strlen("http://")) == 0;
}

bool hr_is_url(const char *path) {
    return hr_is_s3_url(path) || is_web_url(path);
}

/* With its "@". */
static size_t user_length(const char *authority) {
    const char *at = memrchr(authority, '@', strcspn(authority, "/? \t\n"));
    return at ? (size_t)(at + 1 - authority) : 0;
}

static void recall_secrets(hr_web_url *url) {
    char *end;
    size_t number = url->user[0] == '~' ? strtoul(url->user + 1, &end, 10) : 0;
    if (number == 0 || *end != '@') return;
    hr_remote_lock(HR_LOCK_TABLES);
    if (number <= secrets.size / sizeof *url) {
        const hr_web_url *known = (const hr_web_url *)secrets.data + (number - 1);
        url->user = known->user;
        url->query = known->query;
    }
    hr_remote_unlock(HR_LOCK_TABLES);
}

bool hr_url_reveal(hr_arena *arena, const char *url, hr_web_url *out) {
    const char *authority = strstr(url, "://") + strlen("://");
    const char *host = authority + user_length(authority), *query = strchrnul(host, '?');
    out->plain = hr_arena_printf(arena, "%.*s%.*s", (int)(authority - url), url, (int)(query - host), host);
    out->user = hr_arena_printf(arena, "%.*s", (int)(host - authority), authority);
    out->query = hr_arena_text(arena, query);
    if (!out->plain || !out->user || !out->query) return false;
    recall_secrets(out);
    return true;
}

/* Counts from 1; 0 when memory is short. */
static size_t number_of(const hr_web_url *url) {
    const hr_web_url *known = (const hr_web_url *)secrets.data;
    size_t count = secrets.size / sizeof *known;
    for (size_t i = 0; i < count; i++)
        if (strcmp(known[i].query, url->query) == 0 && strcmp(known[i].user, url->user) == 0) return i + 1;
    hr_web_url copy = {NULL, hr_arena_text(&secret_texts, url->user),
                       hr_arena_text(&secret_texts, url->query)};
    if (!copy.user || !copy.query) return 0;
    hr_buffer_append(&secrets, &copy, sizeof copy);
    return secrets.failed ? 0 : count + 1;
}

const char *hr_url_conceal(hr_arena *arena, const char *path) {
    if (!is_web_url(path)) return path;
    hr_web_url url;
    if (!hr_url_reveal(arena, path, &url)) return NULL;
    if (!url.user[0] && !url.query[0]) return path;
    hr_remote_lock(HR_LOCK_TABLES);
    size_t number = number_of(&url);
    hr_remote_unlock(HR_LOCK_TABLES);
    const char *host = strstr(url.plain, "://") + strlen("://");
    return number ? hr_arena_printf(arena, "%.*s~%zu@%s", (int)(host - url.plain), url.plain, number, host)
                  : NULL;
}

static void cut(char *from, size_t length) {
    memmove(from, from + length, strlen(from + length) + 1);
}

void hr_scrub_urls(char *text) {
    for (char *mark = strstr(text, "://"); mark; mark = strstr(mark + 1, "://")) {
        char *authority = mark + strlen("://");
        cut(authority, user_length(authority));
        bool has_wildcards = mark - text >= 2 && hr_is_s3_url(mark - 2);
        char *query = memchr(authority, '?', strcspn(authority, spaces));
        if (!query || has_wildcards) continue;
        size_t length = strcspn(query, spaces);
        while (strchr(":;,\"'", query[length - 1])) length--; /* those belong to the sentence */
        cut(query, length);
    }
}

const char *hr_url_escape(hr_arena *arena, const char *text, bool keeps_slashes) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
    char *escaped = text ? hr_arena_array(arena, strlen("%00"), strlen(text) + 1) : NULL;
    for (char *end = escaped; end && *text; text++) {
        if (strchr(plain, *text) || (keeps_slashes && *text == '/'))
            *end++ = *text;
        else
            end += snprintf(end, sizeof "%00", "%%%02X", (unsigned char)*text);
    }
    return escaped;
}
