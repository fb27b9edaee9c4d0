/* Turning one axis of a view into the whole-number filter that the resampling kernel takes. */
#ifndef HR_TRANSFORMS_VISION_FILTER_H
#define HR_TRANSFORMS_VISION_FILTER_H

#include "transforms/vision/pixels.h"

typedef enum { HR_FILTER_VERTICAL, HR_FILTER_HORIZONTAL, HR_FILTER_MIRRORED } hr_filter_kind;

/* The filter reads a plane's samples as they lie: where the plane is subsampled, the upsampling is folded
 * into the weights. The samples that are present must cover the axis's reach. */
HR_MUST_USE hr_status hr_filter_build(hr_filter *out, const hr_axis *axis, const hr_sampling *sampling,
                                      hr_filter_kind kind, hr_arena *arena, hr_error *err);

#endif
