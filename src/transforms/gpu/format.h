/* Turning a pixel format into the tables that the GPU writes pixels by. */
#ifndef HR_TRANSFORMS_GPU_FORMAT_H
#define HR_TRANSFORMS_GPU_FORMAT_H

#include "transforms/gpu/work.h"
#include "transforms/vision/colour/draws.h"

/* The tables lie in `arena`, on the host. */
HR_MUST_USE hr_status hr_gpu_format_init(hr_gpu_format *out, const hr_pixel_format *format, hr_size size,
                                         hr_arena *arena, hr_error *err);

/* For an erasing that meets pictures of type `erased`, which end as `result`. */
HR_MUST_USE hr_status hr_gpu_format_add_erasing(hr_gpu_format *format, hr_dtype result,
                                                const hr_erasing_params *params, hr_dtype erased,
                                                hr_arena *arena, hr_error *err);

#endif
