#include "core/params.h"

#include "core/json.h"
#include "core/nearest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_list(hr_param_type type) {
    return type == HR_PARAM_INTS || type == HR_PARAM_NUMBERS || type == HR_PARAM_TEXTS;
}

static bool is_bounded(const hr_param *param) {
    return param->min != 0 || param->max != 0;
}

hr_param_text hr_param_expectation(const hr_param *param) {
    static const char *const kinds[] = {
        [HR_PARAM_BOOL] = "true or false", [HR_PARAM_INT] = "a whole number",
        [HR_PARAM_NUMBER] = "a number",    [HR_PARAM_TEXT] = "a string",
        [HR_PARAM_CHOICE] = "one of",      [HR_PARAM_INTS] = "a whole number",
        [HR_PARAM_NUMBERS] = "a number",   [HR_PARAM_TEXTS] = "a string",
        [HR_PARAM_OBJECT] = "an object",   [HR_PARAM_LIST] = "a list",
    };
    hr_error words;
    if (is_list(param->type) && param->min_count > 1)
        hr_error_set(&words, "a list of %zu, each %s", param->min_count, kinds[param->type]);
    else
        hr_error_set(&words, "%s", kinds[param->type]);
    for (size_t i = 0; param->choices && param->choices[i]; i++)
        hr_error_append(&words, "%s \"%s\"", i ? "," : "", param->choices[i]);
    if (is_bounded(param) && isinf(param->max))
        hr_error_append(&words, " of at least %.15g", param->min);
    else if (is_bounded(param))
        hr_error_append(&words, " from %.15g to %.15g", param->min, param->max);
    if (is_list(param->type) && param->min_count <= 1) {
        hr_error_append(&words, ", or a list of them");
        if (param->max_count) hr_error_append(&words, " (at most %zu)", param->max_count);
    }
    hr_param_text out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)sizeof out.text - 1, words.message);
    return out;
}

static hr_status refuse(const hr_param *param, const json_t *value, hr_error *err) {
    char *given = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    hr_error_set(err, "\"%s\" must be %s, not %.80s", param->name, hr_param_expectation(param).text,
                 given ? given : "this value");
    free(given);
    return HR_ERR_INVALID;
}

static bool read_number(const hr_param *param, const json_t *value, double *out) {
    if (!json_is_number(value)) return false;
    *out = json_number_value(value);
    return !is_bounded(param) || (*out >= param->min && *out <= param->max);
}

/* 224.0 is as good as 224: many programs write every number that way. */
static bool read_int(const hr_param *param, const json_t *value, int64_t *out) {
    double number;
    if (!read_number(param, value, &number)) return false;
    if (json_is_real(value) && (number != floor(number) || fabs(number) > 0x1p53)) return false;
    *out = json_is_integer(value) ? json_integer_value(value) : (int64_t)number;
    return true;
}

/* Returns HR_ERR_INVALID or HR_ERR_MEMORY without a message: the caller knows the whole value. */
static hr_status read_element(const hr_param *param, const json_t *value, hr_arena *arena, void *out) {
    if (param->type == HR_PARAM_INT || param->type == HR_PARAM_INTS)
        return read_int(param, value, out) ? HR_OK : HR_ERR_INVALID;
    if (param->type == HR_PARAM_NUMBER || param->type == HR_PARAM_NUMBERS)
        return read_number(param, value, out) ? HR_OK : HR_ERR_INVALID;
    if (!json_is_string(value)) return HR_ERR_INVALID;
    const char *copy = hr_arena_text(arena, json_string_value(value));
    *(const char **)out = copy;
    return copy ? HR_OK : HR_ERR_MEMORY;
}

static hr_status read_list(const hr_param *param, const json_t *value, hr_arena *arena, void *out) {
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (count < param->min_count || (param->max_count && count > param->max_count)) return HR_ERR_INVALID;
    static_assert(sizeof(double) == sizeof(int64_t) && sizeof(char *) == sizeof(int64_t), "one element size");
    uint8_t *values = hr_arena_array(arena, count, sizeof(int64_t));
    if (!values) return HR_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const json_t *element = json_is_array(value) ? json_array_get(value, i) : value;
        HR_TRY(read_element(param, element, arena, values + i * sizeof(int64_t)));
    }
    if (param->type == HR_PARAM_INTS) *(hr_int_list *)out = (hr_int_list){(void *)values, count};
    if (param->type == HR_PARAM_NUMBERS) *(hr_number_list *)out = (hr_number_list){(void *)values, count};
    if (param->type == HR_PARAM_TEXTS) *(hr_text_list *)out = (hr_text_list){(void *)values, count};
    return HR_OK;
}

static hr_status read_choice(const hr_param *param, const json_t *value, int *out) {
    for (int i = 0; json_is_string(value) && param->choices[i]; i++) {
        if (strcmp(param->choices[i], json_string_value(value)) != 0) continue;
        *out = i;
        return HR_OK;
    }
    return HR_ERR_INVALID;
}

static hr_status read_value(const hr_param *param, json_t *value, hr_arena *arena, void *field) {
    switch (param->type) {
    case HR_PARAM_BOOL:
        *(bool *)field = json_is_true(value);
        return json_is_boolean(value) ? HR_OK : HR_ERR_INVALID;
    case HR_PARAM_CHOICE: return read_choice(param, value, field);
    case HR_PARAM_OBJECT: *(json_t **)field = value; return json_is_object(value) ? HR_OK : HR_ERR_INVALID;
    case HR_PARAM_LIST: *(json_t **)field = value; return json_is_array(value) ? HR_OK : HR_ERR_INVALID;
    default:
        if (is_list(param->type)) return read_list(param, value, arena, field);
        return read_element(param, value, arena, field);
    }
}

static hr_status bind_param(const hr_param *param, json_t *value, hr_arena *arena, void *params,
                            hr_error *err) {
    json_t *fallback = NULL;
    if (!value || json_is_null(value)) {
        if (!param->fallback)
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" is missing; it must be %s", param->name,
                           hr_param_expectation(param).text);
        if (strcmp(param->fallback, "null") == 0) return HR_OK;
        value = fallback = json_loads(param->fallback, JSON_DECODE_ANY, NULL);
        if (!fallback) return hr_fail_memory(err);
    }
    hr_status status = read_value(param, value, arena, (uint8_t *)params + param->offset);
    if (status == HR_ERR_MEMORY) status = hr_fail_memory(err);
    if (status == HR_ERR_INVALID) status = refuse(param, value, err);
    json_decref(fallback);
    return status;
}

static hr_status check_key(const hr_descriptor *descriptor, const char *key, hr_error *err) {
    for (size_t i = 0; i < descriptor->param_count; i++)
        if (strcmp(descriptor->params[i].name, key) == 0) return HR_OK;
    hr_nearest nearest = {.wanted = key};
    for (size_t i = 0; i < descriptor->param_count; i++)
        hr_nearest_offer(&nearest, descriptor->params[i].name);
    return hr_fail_unknown(err, "key", &nearest);
}

static hr_status bind(const hr_descriptor *descriptor, json_t *object, bool has_op, hr_arena *arena,
                      void *params, hr_error *err) {
    if (object && !json_is_object(object))
        return hr_fail(err, HR_ERR_INVALID, "expected an object, not %s", hr_json_kind(object));
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!has_op || strcmp(key, "op") != 0) HR_TRY(check_key(descriptor, key, err));
    }
    memset(params, 0, descriptor->params_size);
    for (size_t i = 0; i < descriptor->param_count; i++) {
        const hr_param *param = &descriptor->params[i];
        HR_TRY(bind_param(param, json_object_get(object, param->name), arena, params, err));
    }
    return descriptor->check ? descriptor->check(params, err) : HR_OK;
}

hr_status hr_params_bind(const hr_descriptor *descriptor, json_t *object, hr_arena *arena, void *params,
                         hr_error *err) {
    return bind(descriptor, object, false, arena, params, err);
}

hr_status hr_params_bind_args(const hr_descriptor *descriptor, const hr_arg *args, hr_arena *arena,
                              void *params, hr_error *err) {
    json_t *object;
    HR_TRY(hr_json_from_args(NULL, args, &object, err));
    hr_status status = hr_params_bind(descriptor, object, arena, params, err);
    json_decref(object);
    return status;
}

hr_status hr_registry_find(const hr_registry *registry, const char *name, const hr_descriptor **out,
                           hr_error *err) {
    for (size_t i = 0; i < registry->count; i++) {
        *out = registry->entries[i];
        if (strcmp((*out)->name, name) == 0) return HR_OK;
    }
    hr_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < registry->count; i++) hr_nearest_offer(&nearest, registry->entries[i]->name);
    return hr_fail_unknown(err, registry->kind, &nearest);
}

hr_status hr_registry_bind(const hr_registry *registry, json_t *object, hr_arena *arena,
                           const hr_descriptor **descriptor, void **params, hr_error *err) {
    const char *name = json_string_value(json_object_get(object, "op"));
    if (!name)
        return hr_fail(err, HR_ERR_INVALID, "a %s must be an object whose \"op\" is a name", registry->kind);
    HR_TRY(hr_registry_find(registry, name, descriptor, err));
    *params = hr_arena_alloc(arena, (*descriptor)->params_size);
    if (!*params) return hr_fail_memory(err);
    hr_status status = bind(*descriptor, object, true, arena, *params, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", name);
    return status;
}
