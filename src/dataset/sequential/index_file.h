/* What one pass through a file of records found, and keeping it for the next run. docs/offset-index.md has
 * the format. */
#ifndef HR_DATASET_SEQUENTIAL_INDEX_FILE_H
#define HR_DATASET_SEQUENTIAL_INDEX_FILE_H

#include "core/digest.h"
#include "core/file.h"
#include "dataset/sequential/offsets.h"

/* Starts as {0}. */
typedef struct {
    hr_offsets offsets; /* none for a compressed file */
    hr_buffer summary;  /* the format's own */
    hr_buffer fault;    /* why the pass stopped before the end of the file, without a closing NUL; or empty */
} hr_file_index;

/* `key` stands for the format and the options that shape the index. False, with `out` left empty, unless
 * there is a saved index that is whole and was made from the file as it is now. */
bool hr_file_index_load(hr_file *data, hr_digest key, hr_file_index *out);

/* Saves it beside the data or else in the user's cache folder, unless the data is too small to be worth it.
 */
HR_MUST_USE hr_status hr_file_index_save(hr_file *data, hr_digest key, const hr_file_index *index,
                                         hr_error *err);

void hr_file_index_free(hr_file_index *index);

/* Adds the size and the first and last bytes: what tells files apart quickly and survives copying. */
HR_MUST_USE hr_status hr_digest_file_ends(hr_digest *digest, hr_file *file, hr_error *err);

#endif
