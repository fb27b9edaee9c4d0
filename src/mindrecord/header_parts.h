/* The three large parts of a header, to and from JSON. The encoders give NULL when memory is short. */
#ifndef HR_MINDRECORD_HEADER_PARTS_H
#define HR_MINDRECORD_HEADER_PARTS_H

#include "mindrecord/header.h"

#include <jansson.h>

#define hr_fail_header(err, ...) hr_fail(err, HR_ERR_CORRUPT, "the header is damaged: " __VA_ARGS__)

/* "schema": the fields as MindSpore sees them. Decoding gives each as a column of its own name and type. */
json_t *hr_fields_to_json(const hr_record_mapping *mapping);
HR_MUST_USE hr_status hr_fields_from_json(json_t *json, hr_arena *arena, hr_record_mapping *out,
                                          hr_error *err);

/* "page": where the row groups lie. Decoding needs the header's geometry, and fills in its groups. */
json_t *hr_pages_to_json(const hr_record_header *header);
HR_MUST_USE hr_status hr_pages_from_json(json_t *json, hr_arena *arena, hr_record_header *header,
                                         hr_error *err);

/* "headrace": the true columns. Decoding needs the header's plain mapping; it replaces that, and fills in the
 * set's identifier. */
json_t *hr_extension_to_json(const hr_record_header *header);
HR_MUST_USE hr_status hr_extension_from_json(json_t *json, hr_arena *arena, hr_record_header *header,
                                             hr_error *err);

json_t *hr_shape_to_json(const hr_shape *shape);
HR_MUST_USE hr_status hr_shape_from_json(json_t *json, hr_shape *out, hr_error *err);

/* Takes over both values. Gives the list, or NULL if either is NULL or memory is short. */
static inline json_t *hr_json_push(json_t *list, json_t *element) {
    if (json_array_append_new(list, element) == 0) return list;
    json_decref(list);
    return NULL;
}

/* The same, for a key of an object. */
static inline json_t *hr_json_put(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

/* MindSpore writes null for most empty lists. */
static inline json_t *hr_json_null_if_empty(json_t *list) {
    if (!list || json_array_size(list) > 0) return list;
    json_decref(list);
    return json_null();
}

/* The value under `key`, which must be a whole number from 0 to `limit`. */
static inline hr_status hr_header_count(json_t *object, const char *key, uint64_t limit, uint64_t *out,
                                        hr_error *err) {
    json_t *value = json_object_get(object, key);
    *out = (uint64_t)json_integer_value(value);
    if (json_is_integer(value) && *out <= limit) return HR_OK;
    return hr_fail_header(err, "\"%s\" is not a whole number from 0 to %" PRIu64, key, limit);
}

/* The text of a string; "" for anything else. */
static inline const char *hr_header_text(json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

#endif
