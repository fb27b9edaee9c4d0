/* Getting JSON from files that people write, and from C arguments. Release results with json_decref(). */
#ifndef HR_CORE_JSON_H
#define HR_CORE_JSON_H

#include "core/digest.h"
#include "core/error.h"

#include <jansson.h>

/* Takes UTF-8, or UTF-16 with a byte-order mark. Bad syntax or a repeated key is HR_ERR_INVALID, with the
 * file, line and column. */
HR_MUST_USE hr_status hr_json_load_file(const char *path, json_t **out, hr_error *err);

/* HR_LIMIT_NESTING, for text that is about to be parsed. Its syntax is not checked. */
HR_MUST_USE hr_status hr_json_check_nesting(const char *text, size_t size, hr_error *err);

/* How many members the object has that `text` begins with, without parsing it or checking its syntax. */
uint64_t hr_json_count_members(const char *text, size_t size);

/* An object of the arguments, with "op" as well unless that is NULL. */
HR_MUST_USE hr_status hr_json_from_args(const char *op, const hr_arg *args, json_t **out, hr_error *err);

/* A string of any text. If that is not UTF-8, its bytes above 127 are written as \xNN. NULL when memory is
 * short. */
json_t *hr_json_text(const char *text);

/* Hands a value over to a list. NULL stands for a lack of memory. */
HR_MUST_USE hr_status hr_json_append(json_t *list, json_t *value, hr_error *err);

/* Adds 1 to the number under `key`, which may be any text. False when memory is short. */
bool hr_json_count(json_t *counts, const char *key);

/* Adds an object's keys to a message, with commas between them. */
void hr_error_append_keys(hr_error *err, json_t *object);

/* Adds a value to a digest, and releases it. NULL stands for a lack of memory. */
HR_MUST_USE hr_status hr_digest_take_json(hr_digest *digest, json_t *value, hr_error *err);

/* For messages: "a list", "a string" and so on. */
const char *hr_json_kind(const json_t *value);

#endif
