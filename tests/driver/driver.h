/* A program that runs pipelines for Python tests; tests/support/pipeline_driver.py gives the protocol.
 * Every value is int64 or a string. A fault of the test itself aborts. */
#ifndef TESTS_DRIVER_DRIVER_H
#define TESTS_DRIVER_DRIVER_H

#include "core/arena.h"
#include "core/error.h"
#include "headrace/headrace.h"

#include <jansson.h>

static inline int64_t driver_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static inline const char *driver_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline bool driver_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

/* values.c: tensors as nested lists */
hr_tensor driver_read_tensor(const json_t *value, const hr_column *column, hr_arena *arena);
json_t *driver_write_tensor(const hr_tensor *tensor);

/* From a list of {"name", "shape"}. A shape of null is one string. */
hr_column *driver_read_columns(const json_t *list, hr_arena *arena);

/* functions.c: each takes the stage's description as its context */
hr_status driver_transform(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err);
hr_status driver_predicate(void *context, const hr_tensor *inputs, bool *keep, hr_error *err);

/* tables.c: sources whose rows are in their description */
void driver_add_callback(hr_pipeline *pipeline, const json_t *source, hr_arena *arena);
void driver_add_arrays(hr_pipeline *pipeline, const json_t *source, hr_arena *arena);

/* build.c: the description and the arena must outlive the pipeline */
hr_pipeline *driver_build(json_t *description, hr_arena *arena);

#endif
