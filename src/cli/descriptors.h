/* Reading the list of descriptors that hr_describe() gives. */
#ifndef HR_CLI_DESCRIPTORS_H
#define HR_CLI_DESCRIPTORS_H

#include <jansson.h>

static inline const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

#endif
