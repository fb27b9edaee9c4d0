/* Finding and opening files that `convert` may be replacing, or was replacing when it died. These give one
 * version of a set, or fail. */
#ifndef HR_DATASET_STEADY_SOURCE_H
#define HR_DATASET_STEADY_SOURCE_H

#include "dataset/source.h"

/* As hr_resolve_source_paths(). */
HR_MUST_USE hr_status hr_resolve_steady_paths(hr_source_files *files, const char *folder, hr_arena *arena,
                                              hr_error *err);

/* As hr_source_open(). */
HR_MUST_USE hr_status hr_source_open_steady(const hr_source_kind *kind, const void *params,
                                            const hr_observer *observer, hr_source **out, hr_error *err);

#endif
