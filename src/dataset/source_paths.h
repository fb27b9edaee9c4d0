/* From the "path" that a person wrote to the files that it means. */
#ifndef HR_DATASET_SOURCE_PATHS_H
#define HR_DATASET_SOURCE_PATHS_H

#include "dataset/source.h"

/* Makes the paths start at `folder`, and replaces patterns by what they match. */
HR_MUST_USE hr_status hr_resolve_source_paths(hr_source_files *files, const char *folder, hr_arena *arena,
                                              hr_error *err);

#endif
