/* Sorting rows by a number. */
#ifndef HR_DATASET_SAMPLERS_KEYED_ROWS_H
#define HR_DATASET_SAMPLERS_KEYED_ROWS_H

#include "core/common.h"

typedef struct {
    double key; /* never NaN */
    uint64_t row;
} hr_keyed_row;

/* By ascending key, then by row, so that the result does not depend on the C library. */
void hr_keyed_rows_sort(hr_keyed_row *rows, size_t count);

#endif
