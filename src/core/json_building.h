/* Building JSON without a test after each part. Both take over `item`. If that is NULL, or cannot be added,
 * they release the whole and leave NULL, which stands for a lack of memory. */
#ifndef HR_CORE_JSON_BUILDING_H
#define HR_CORE_JSON_BUILDING_H

#include <jansson.h>

static inline void hr_append_or_drop(json_t **list, json_t *item) {
    if (json_array_append_new(*list, item) == 0) return;
    json_decref(*list);
    *list = NULL;
}

static inline void hr_set_or_drop(json_t **object, const char *key, json_t *item) {
    if (json_object_set_new(*object, key, item) == 0) return;
    json_decref(*object);
    *object = NULL;
}

#endif
