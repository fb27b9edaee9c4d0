/* A pipeline as data: a source and stages whose parameters are checked, whichever way it was built. */
#ifndef HR_DATASET_DESCRIPTION_H
#define HR_DATASET_DESCRIPTION_H

#include "core/params.h"
#include "headrace/pipeline.h"

/* The keys of a pipeline file, and those of them that hr_pipeline_on_error() takes. */
extern const hr_descriptor hr_pipeline_descriptor, hr_policy_descriptor;

/* A pipeline from the object of a pipeline file, which may still lack its "source". Relative paths start at
 * `folder`. Messages about the description start with `origin`, unless that is NULL. */
HR_MUST_USE hr_status hr_pipeline_from_json(json_t *object, const char *folder, const char *origin,
                                            hr_pipeline **out, hr_error *err);

/* Whether `path` is a data set, not a pipeline file, and has the split `usage`. */
bool hr_source_has_split(const char *path, const char *usage);

/* `op` may be NULL, or no source. */
bool hr_source_takes_seed(const char *op);

#endif
