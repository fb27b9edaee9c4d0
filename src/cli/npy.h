/* Saving what `headrace cat` prints only a checksum of, as NumPy files. */
#ifndef HR_CLI_NPY_H
#define HR_CLI_NPY_H

#include <headrace/headrace.h>

hr_status make_folders(const char *path, hr_error *err);

/* Writes FOLDER/LINE.COLUMN.npy for an array or bytes, and FOLDER/LINE.COLUMN.I.npy for each of a list of
 * bytes. They are many, so none is synced. */
hr_status save_npy(const char *folder, uint64_t line, const char *column, const hr_tensor *value,
                   bool batched, hr_error *err);

#endif
