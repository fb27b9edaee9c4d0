#include "core/remote/aws_settings.h"

#include "core/path.h"
#include "core/text_file.h"
#include "core/url.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

const char *hr_copy_variable(hr_arena *arena, const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? hr_arena_text(arena, value) : NULL;
}

static hr_span trimmed(const uint8_t *start, const uint8_t *end) {
    while (start < end && isspace(*start)) start++;
    while (start < end && isspace(end[-1])) end--;
    return (hr_span){start, (size_t)(end - start)};
}

static bool equals(hr_span span, const char *text) {
    return span.size == strlen(text) && memcmp(span.data, text, span.size) == 0;
}

const char *hr_aws_file_value(hr_span file, const char *section, const char *key, hr_arena *arena) {
    bool is_inside = false;
    ptrdiff_t indent = PTRDIFF_MAX; /* of the section's first key: deeper ones belong to a nested table */
    for (size_t position = 0; position < file.size;) {
        const uint8_t *start = file.data + position, *end = memchr(start, '\n', file.size - position);
        if (!end) end = file.data + file.size;
        position = (size_t)(end - file.data) + 1;
        hr_span line = trimmed(start, end);
        if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';') continue;
        const uint8_t *bracket = memchr(line.data, ']', line.size), *sign = memchr(line.data, '=', line.size);
        if (line.data[0] == '[' && bracket) {
            is_inside = equals(trimmed(line.data + 1, bracket), section);
            if (is_inside && !key) return "";
            indent = PTRDIFF_MAX;
        } else if (is_inside && key && sign && line.data - start <= indent) {
            indent = line.data - start;
            hr_span value = trimmed(sign + 1, end);
            if (value.size && equals(trimmed(line.data, sign), key))
                return hr_arena_printf(arena, "%.*s", (int)value.size, (const char *)value.data);
        }
    }
    return NULL;
}

/* A profile's section in one of the files. */
typedef struct {
    hr_span file;
    const char *name;
    hr_arena *arena;
} section;

static const char *value_in(const section *part, const char *key) {
    return hr_aws_file_value(part->file, part->name, key, part->arena);
}

static hr_status read_section(const char *path, const char *name, hr_arena *arena, section *out,
                              hr_error *err) {
    *out = (section){.name = name, .arena = arena};
    if (!name) return hr_fail_memory(err);
    if (!path || hr_is_url(path) || hr_path_kind_of(path) != HR_PATH_FILE) return HR_OK;
    hr_status status = hr_read_text_within(path, HR_LIMIT_SETTINGS_BYTES, arena, &out->file, err);
    return status == HR_OK ? HR_OK : HR_ERR_STORE;
}

static hr_status read_config(const hr_aws_settings *settings, hr_arena *arena, section *out, hr_error *err) {
    const char *name = hr_arena_printf(arena, "profile %s", settings->profile);
    HR_TRY(read_section(settings->config_file, name, arena, out, err));
    if (strcmp(settings->profile, "default") == 0 && !value_in(out, NULL)) out->name = "default";
    return HR_OK;
}

static const char *file_path(hr_arena *arena, const char *variable, const char *name) {
    const char *given = hr_copy_variable(arena, variable), *home = getenv("HOME");
    if (given && strncmp(given, "~/", 2) == 0 && home) return hr_path_join(arena, home, given + 2);
    return given || !home ? given : hr_path_join(arena, home, name);
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static const char *setting(const section *config, const char *variable, const char *key) {
    return either(hr_copy_variable(config->arena, variable), value_in(config, key));
}

hr_status hr_aws_settings_read(hr_arena *arena, hr_aws_settings *out, hr_error *err) {
    *out = (hr_aws_settings){
        .profile = either(hr_copy_variable(arena, "AWS_PROFILE"), "default"),
        .credentials_file = file_path(arena, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        .config_file = file_path(arena, "AWS_CONFIG_FILE", ".aws/config"),
        .keys = {hr_copy_variable(arena, "AWS_ACCESS_KEY_ID"),
                 hr_copy_variable(arena, "AWS_SECRET_ACCESS_KEY"),
                 hr_copy_variable(arena, "AWS_SESSION_TOKEN")},
    };
    section config;
    HR_TRY(read_config(out, arena, &config, err));
    out->endpoint = either(hr_copy_variable(arena, "AWS_ENDPOINT_URL_S3"),
                           setting(&config, "AWS_ENDPOINT_URL", "endpoint_url"));
    out->region =
        either(hr_copy_variable(arena, "AWS_REGION"), setting(&config, "AWS_DEFAULT_REGION", "region"));
    out->region = either(out->region, "us-east-1");
    out->ca_bundle = setting(&config, "AWS_CA_BUNDLE", "ca_bundle");
    out->max_attempts = setting(&config, "AWS_MAX_ATTEMPTS", "max_attempts");
    if (out->region[strspn(out->region, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")])
        return hr_fail(err, HR_ERR_INVALID, "the region may hold only letters, digits and hyphens");
    if (out->endpoint && (!hr_is_url(out->endpoint) || hr_is_s3_url(out->endpoint)))
        return hr_fail(err, HR_ERR_INVALID, "the endpoint must begin with https:// or http://");
    if (!out->endpoint && value_in(&config, "services")) /* or its requests would go to Amazon */
        return hr_fail(err, HR_ERR_INVALID, "a profile's \"services\" are not read; set AWS_ENDPOINT_URL");
    return HR_OK;
}

static hr_aws_keys keys_in(const section *part) {
    return (hr_aws_keys){value_in(part, "aws_access_key_id"), value_in(part, "aws_secret_access_key"),
                         value_in(part, "aws_session_token")};
}

static hr_status read_keys(const hr_aws_settings *settings, hr_arena *arena, hr_aws_keys *out,
                           hr_error *err) {
    static const char *const other_ways[] = {"role_arn", "sso_session", "sso_start_url",
                                             "credential_process"};
    section credentials, config;
    HR_TRY(read_section(settings->credentials_file, settings->profile, arena, &credentials, err));
    *out = keys_in(&credentials);
    if (out->id) return HR_OK;
    HR_TRY(read_config(settings, arena, &config, err));
    *out = keys_in(&config);
    for (size_t i = 0; !out->id && i < HR_COUNTOF(other_ways); i++)
        if (value_in(&config, other_ways[i]))
            return hr_fail(err, HR_ERR_STORE,
                           "the profile uses \"%s\", which is not supported; export its keys instead",
                           other_ways[i]);
    if (strcmp(settings->profile, "default") != 0 && !value_in(&credentials, NULL) &&
        !value_in(&config, NULL))
        return hr_fail(err, HR_ERR_STORE, "the AWS files have no profile \"%s\"", settings->profile);
    return HR_OK;
}

hr_status hr_aws_current_keys(const hr_aws_settings *settings, hr_arena *arena, hr_aws_keys *out,
                              hr_error *err) {
    *out = settings->keys;
    if (!out->id && !out->secret) HR_TRY(read_keys(settings, arena, out, err));
    if (!out->id == !out->secret) return HR_OK;
    return hr_fail(err, HR_ERR_STORE, "only one of the access key's id and its secret is set");
}

const char *hr_aws_bucket_url(const hr_aws_settings *settings, const char *bucket, hr_arena *arena) {
    if (settings->endpoint) return hr_path_join(arena, settings->endpoint, bucket);
    const char *domain = strncmp(settings->region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    bool fits_certificate = !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    return fits_certificate ? hr_arena_printf(arena, "https://%s.s3.%s.%s", bucket, settings->region, domain)
                            : hr_arena_printf(arena, "https://s3.%s.%s/%s", settings->region, domain, bucket);
}
