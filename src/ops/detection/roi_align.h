/* Pooling regions of [batch, channels, height, width] to one size. */
#ifndef HR_OPS_DETECTION_ROI_ALIGN_H
#define HR_OPS_DETECTION_ROI_ALIGN_H

#include "ops/op.h"

typedef struct {
    hr_int_list size;
    double spatial_scale;
    int64_t sampling_ratio;
    bool aligned;
    hr_shape features; /* of the gradient: its result */
} hr_roi_align_params;

extern const hr_op hr_op_roi_align;      /* (x rois) */
extern const hr_op hr_op_roi_align_grad; /* (dy rois) */

#endif
