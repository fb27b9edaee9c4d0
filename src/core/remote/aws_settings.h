/* The AWS_* variables and the two files of the AWS tools. Nothing else is ever asked for credentials. */
#ifndef HR_CORE_REMOTE_AWS_SETTINGS_H
#define HR_CORE_REMOTE_AWS_SETTINGS_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/tensor.h"

typedef struct {
    const char *id, *secret, *token; /* without an id, requests are not signed */
} hr_aws_keys;

/* What is not set is NULL, but for the profile and the region. */
typedef struct {
    const char *profile, *credentials_file, *config_file;
    const char *endpoint, *region, *ca_bundle, *max_attempts;
    hr_aws_keys keys; /* those of the variables */
} hr_aws_settings;

HR_MUST_USE hr_status hr_aws_settings_read(hr_arena *arena, hr_aws_settings *out, hr_error *err);

/* The files are read again each time, so that a long run follows keys that are rotated. */
HR_MUST_USE hr_status hr_aws_current_keys(const hr_aws_settings *settings, hr_arena *arena, hr_aws_keys *out,
                                          hr_error *err);

/* The URL of a bucket, to which "/" and a key are added. NULL when memory is short. */
const char *hr_aws_bucket_url(const hr_aws_settings *settings, const char *bucket, hr_arena *arena);

/* The value of `key` in a section of such a file, or NULL. A NULL key finds any section that is there. */
const char *hr_aws_file_value(hr_span file, const char *section, const char *key, hr_arena *arena);

/* NULL also if it is empty. */
const char *hr_copy_variable(hr_arena *arena, const char *name);

#endif
