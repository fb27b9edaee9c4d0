#include "core/json.h"

#include "core/buffer.h"
#include "core/limits.h"
#include "core/text_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The position of the quote that ends the string which begins at `start`; `size` or more if none does. */
static size_t end_of_string(const char *text, size_t size, size_t start) {
    size_t at = start + 1;
    while (at < size && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return at;
}

hr_status hr_json_check_nesting(const char *text, size_t size, hr_error *err) {
    uint64_t depth = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            i = end_of_string(text, size, i);
        else if ((text[i] == ']' || text[i] == '}') && depth > 0)
            depth--;
        else if ((text[i] == '[' || text[i] == '{') && hr_is_past_limit(HR_LIMIT_NESTING, ++depth))
            return hr_fail_limit(err, HR_LIMIT_NESTING, "the JSON is nested too deeply at byte %zu", i);
    }
    return HR_OK;
}

uint64_t hr_json_count_members(const char *text, size_t size) {
    uint64_t members = 0;
    for (size_t i = 1, depth = 1; i < size && depth > 0; i++) {
        if (text[i] == '"')
            i = end_of_string(text, size, i);
        else if (text[i] == '{')
            depth++;
        else if (text[i] == '}')
            depth--;
        else if (text[i] == ':' && depth == 1)
            members++;
    }
    return members;
}

static hr_status load(const char *path, hr_arena *arena, json_t **out, hr_error *err) {
    hr_span text;
    HR_TRY(hr_read_text_within(path, HR_LIMIT_SETTINGS_BYTES, arena, &text, err));
    hr_status status = hr_json_check_nesting((const char *)text.data, text.size, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    HR_TRY(status);
    json_error_t syntax;
    *out = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &syntax);
    if (*out) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: line %d, column %d: not valid JSON: %s", path, syntax.line,
                   syntax.column, syntax.text);
}

hr_status hr_json_load_file(const char *path, json_t **out, hr_error *err) {
    hr_arena arena = {0};
    *out = NULL;
    hr_status status = load(path, &arena, out, err);
    hr_arena_free(&arena);
    return status;
}

/* Strings go unchecked because paths need not be UTF-8. */
static json_t *list_from_arg(const hr_arg *arg) {
    json_t *list = json_array();
    for (int64_t i = 0; list && i < arg->integer; i++) {
        json_t *element = arg->kind == HR_ARG_NUMBERS
                              ? json_real(((const double *)arg->pointer)[i])
                              : json_string_nocheck(((const char *const *)arg->pointer)[i]);
        if (json_array_append_new(list, element) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *parse_arg(const hr_arg *arg, json_error_t *syntax) {
    return json_loads(arg->pointer, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, syntax);
}

static hr_status check_syntax(const hr_arg *arg, hr_error *err) {
    HR_TRY(hr_json_check_nesting(arg->pointer, strlen(arg->pointer), err));
    json_error_t syntax;
    json_t *value = parse_arg(arg, &syntax);
    bool is_valid = value != NULL;
    json_decref(value);
    return is_valid ? HR_OK
                    : hr_fail(err, HR_ERR_INVALID, "\"%s\" is not valid JSON: %s", arg->name, syntax.text);
}

static json_t *value_from_arg(const hr_arg *arg) {
    switch (arg->kind) {
    case HR_ARG_BOOL: return json_boolean(arg->integer);
    case HR_ARG_INT: return json_integer(arg->integer);
    case HR_ARG_NUMBER: return json_real(arg->number);
    case HR_ARG_TEXT: return arg->pointer ? json_string_nocheck(arg->pointer) : json_null();
    case HR_ARG_JSON: return arg->pointer ? parse_arg(arg, NULL) : json_null();
    default: return arg->pointer ? list_from_arg(arg) : json_null();
    }
}

static hr_status check_arg(const hr_arg *arg, const json_t *earlier, hr_error *err) {
    if (json_object_get(earlier, arg->name))
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is given twice", arg->name);
    if (arg->kind < HR_ARG_BOOL || arg->kind > HR_ARG_JSON)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is of the unknown kind %d", arg->name, arg->kind);
    if (arg->kind == HR_ARG_JSON && arg->pointer) return check_syntax(arg, err);
    bool usable = arg->kind != HR_ARG_NUMBER || isfinite(arg->number);
    for (int64_t i = 0; arg->pointer && i < arg->integer; i++) {
        if (arg->kind == HR_ARG_NUMBERS) usable &= isfinite(((const double *)arg->pointer)[i]) != 0;
        if (arg->kind == HR_ARG_TEXTS) usable &= ((const char *const *)arg->pointer)[i] != NULL;
    }
    return usable ? HR_OK : hr_fail(err, HR_ERR_INVALID, "\"%s\" holds NaN, infinity or NULL", arg->name);
}

static hr_status add_args(json_t *object, const char *op, const hr_arg *args, hr_error *err) {
    if (op && json_object_set_new(object, "op", json_string_nocheck(op)) != 0) return hr_fail_memory(err);
    for (const hr_arg *arg = args; arg && arg->name; arg++) {
        HR_TRY(check_arg(arg, object, err));
        if (json_object_set_new_nocheck(object, arg->name, value_from_arg(arg)) != 0)
            return hr_fail_memory(err);
    }
    return HR_OK;
}

hr_status hr_json_from_args(const char *op, const hr_arg *args, json_t **out, hr_error *err) {
    *out = json_object();
    hr_status status = *out ? add_args(*out, op, args, err) : hr_fail_memory(err);
    if (status == HR_OK) return HR_OK;
    json_decref(*out);
    *out = NULL;
    return status;
}

json_t *hr_json_text(const char *text) {
    json_t *string = json_string(text);
    if (string) return string;
    hr_buffer escaped = {0};
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        char spelt[5];
        hr_buffer_append(&escaped, spelt,
                         (size_t)snprintf(spelt, sizeof spelt, *byte < 0x80 ? "%c" : "\\x%02x", *byte));
    }
    if (!escaped.failed) string = json_stringn((const char *)escaped.data, escaped.size);
    hr_buffer_free(&escaped);
    return string;
}

hr_status hr_json_append(json_t *list, json_t *value, hr_error *err) {
    return json_array_append_new(list, value) == 0 ? HR_OK : hr_fail_memory(err);
}

hr_status hr_digest_take_json(hr_digest *digest, json_t *value, hr_error *err) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(value);
    if (!text) return hr_fail_memory(err);
    hr_digest_add_text(digest, text);
    free(text);
    return HR_OK;
}

const char *hr_json_kind(const json_t *value) {
    if (json_is_object(value)) return "an object";
    if (json_is_array(value)) return "a list";
    if (json_is_string(value)) return "a string";
    if (json_is_number(value)) return "a number";
    return json_is_boolean(value) ? "true or false" : "null";
}

bool hr_json_count(json_t *counts, const char *key) {
    json_t *text = hr_json_text(key);
    if (!text) return false;
    json_int_t so_far = json_integer_value(json_object_get(counts, json_string_value(text)));
    bool is_counted = json_object_set_new(counts, json_string_value(text), json_integer(so_far + 1)) == 0;
    json_decref(text);
    return is_counted;
}

void hr_error_append_keys(hr_error *err, json_t *object) {
    const char *separator = "";
    for (void *entry = json_object_iter(object); entry; entry = json_object_iter_next(object, entry)) {
        hr_error_append(err, "%s%s", separator, json_object_iter_key(entry));
        separator = ", ";
    }
}
