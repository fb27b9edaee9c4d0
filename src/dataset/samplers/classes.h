/* The rows of an input, grouped by label. */
#ifndef HR_DATASET_SAMPLERS_CLASSES_H
#define HR_DATASET_SAMPLERS_CLASSES_H

#include "dataset/stage.h"

typedef struct {
    const uint64_t *rows; /* ascending */
    uint64_t row_count;   /* at least 1 */
} hr_row_class;

typedef struct {
    hr_row_class *classes; /* by ascending label */
    uint64_t count;
} hr_row_classes;

/* Sets `prepared` to an hr_row_classes. `column` is the labels' name, for messages. */
HR_MUST_USE hr_status hr_row_classes_prepare(hr_stage_context *context, const char *column,
                                             const double *labels, hr_arena *arena, hr_error *err);

#endif
