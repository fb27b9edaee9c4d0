/* Reading the list of descriptors that hr_describe() gives. */
#ifndef HR_CLI_DESCRIPTORS_H
#define HR_CLI_DESCRIPTORS_H

#include "command.h"

#include <jansson.h>
#include <string.h>

static inline const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline bool is_operator(const json_t *entry) {
    return strcmp(text_of(entry, "kind"), "operator") == 0;
}

/* Those called `name`, or all for NULL. On failure *out is NULL. */
hr_status load_descriptors(const char *name, json_t **out, hr_error *err);

void print_default(const json_t *param);
void print_entry_as_markdown(const json_t *entry);

#endif
