/* Operators on boxes, which are rows of (x0, y0, x1, y1). */
#ifndef HR_OPS_DETECTION_BOXES_H
#define HR_OPS_DETECTION_BOXES_H

#include "ops/op.h"

/* Floats of the shape [boxes, columns]. */
HR_MUST_USE hr_status hr_expect_boxes(const char *role, const hr_type *type, int64_t columns, hr_error *err);

typedef struct {
    double iou_threshold;
} hr_suppress_params;

/* (boxes): [boxes, 5], the best first, to whether each overlaps no earlier one that is kept. */
extern const hr_op hr_op_suppress;

#endif
