/* Where an iterator's rows come from, as docs/run-folder.md lists sources. Each gives NULL when memory is
 * short. */
#ifndef HR_ENGINE_PIPELINE_PROVENANCE_H
#define HR_ENGINE_PIPELINE_PROVENANCE_H

#include "headrace/iter.h"

#include <jansson.h>

/* It may be called while workers run. */
json_t *hr_iter_provenance(const hr_iter *iter);

/* A URL stays as it is. JSON's null for NULL. */
json_t *hr_absolute_path_json(const char *path);

/* JSON's null for HR_UNKNOWN and HR_ENDLESS. */
json_t *hr_count_or_null(uint64_t count);

#endif
