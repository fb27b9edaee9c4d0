/* Going through the records of files that can only be read from their start. */
#ifndef HR_DATASET_SEQUENTIAL_WALK_H
#define HR_DATASET_SEQUENTIAL_WALK_H

#include "dataset/sequential/sequential.h"

typedef struct hr_record_walk hr_record_walk;

hr_record_walk *hr_record_walk_new(void);       /* NULL when memory is short */
void hr_record_walk_free(hr_record_walk *walk); /* NULL is allowed */

/* As hr_sequential_fetch(), but a message gives only the cause. Notes each file's first row on reaching it.
 */
HR_MUST_USE hr_status hr_record_walk_to(hr_sequential *source, uint64_t row, hr_arena *arena,
                                        hr_sequential_record *out, hr_error *err);

/* Calls the format's `find`, and words a fault that ends the file. */
HR_MUST_USE hr_status hr_find_record(hr_sequential *source, size_t file, hr_input *input, bool *found,
                                     hr_error *err);

#endif
