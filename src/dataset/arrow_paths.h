/* Parquet and Arrow data, which only the Python package reads. */
#ifndef HR_DATASET_ARROW_PATHS_H
#define HR_DATASET_ARROW_PATHS_H

#include "core/error.h"

/* Fails with what to do if `path` is such a file, or a folder of them. The package's command knows the
 * message by its mention of "headrace.arrow". */
HR_MUST_USE hr_status hr_refuse_arrow(const char *path, hr_error *err);

#endif
