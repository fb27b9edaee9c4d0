/* What a source with files adds to its stamp. */
#ifndef HR_DATASET_FILE_STAMP_H
#define HR_DATASET_FILE_STAMP_H

#include "core/digest.h"
#include "core/file.h"

/* Adds the path in its absolute form, without links, so that the working folder does not matter. */
HR_MUST_USE hr_status hr_stamp_path(hr_digest *stamp, const char *path, hr_error *err);

/* Adds a file's size and times. */
void hr_stamp_version(hr_digest *stamp, const struct stat *info);

/* The same for the file of one row, which may be missing: whoever reads the row will report that. A NULL path
 * stands for a lack of memory. */
HR_MUST_USE hr_status hr_stamp_row_file(hr_digest *stamp, const char *path, hr_error *err);

/* Both, as of when the file was opened: its path may lead to another file by now. */
HR_MUST_USE hr_status hr_stamp_file(hr_digest *stamp, const hr_file *file, hr_error *err);

#endif
