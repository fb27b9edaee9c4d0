/* What the labels of a data set or of a checkpoint stand for. */
#ifndef HR_TRAIN_CLASSES_H
#define HR_TRAIN_CLASSES_H

#include "core/error.h"

typedef struct {
    const char *origin;       /* a path, for messages */
    const char *const *names; /* by label */
    size_t count;             /* 0 if the origin has no names */
} hr_classes;

/* HR_ERR_TYPE, naming the first label that differs, unless the two have the same names in the same order.
 * If only one has names they cannot be compared, and `observer` is told so. */
HR_MUST_USE hr_status hr_classes_compare(const hr_classes *known, const hr_classes *given,
                                         const hr_observer *observer, hr_error *err);

#endif
