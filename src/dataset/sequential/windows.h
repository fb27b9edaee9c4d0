/* Reading indexed records from several threads, so that neighbouring rows share a system call. */
#ifndef HR_DATASET_SEQUENTIAL_WINDOWS_H
#define HR_DATASET_SEQUENTIAL_WINDOWS_H

#include "dataset/sequential/sequential.h"

typedef struct hr_window_rack hr_window_rack;

hr_window_rack *hr_window_rack_new(void);       /* NULL when memory is short */
void hr_window_rack_free(hr_window_rack *rack); /* NULL is allowed */

/* Copies record number `record` of the file into `arena`, unless it is larger than `limit`. */
HR_MUST_USE hr_status hr_window_read(hr_window_rack *rack, const hr_sequential_file *file, uint64_t record,
                                     hr_limit limit, hr_arena *arena, hr_span *out, hr_error *err);

#endif
