/* Measures of pictures, [batch, channels, height, width]. */
#ifndef HR_OPS_ARRAYS_QUALITY_H
#define HR_OPS_ARRAYS_QUALITY_H

#include "ops/op.h"

typedef struct {
    double max_val, filter_sigma, k1, k2;
    int64_t filter_size;
} hr_quality_params;

/* Whole hr_params: the one of psnr, and those that ssim has as well. */
/* clang-format off */
#define HR_PSNR_PARAMS \
    {HR_PARAM(hr_quality_params, max_val, NUMBER), .min = 1e-6, .max = 1e12, .fallback = "1", \
     .doc = "The range of a pixel's values."}
#define HR_WINDOW_OF_SSIM_PARAMS \
    {HR_PARAM(hr_quality_params, filter_size, INT), .min = 1, .max = 65536, .fallback = "11", \
     .doc = "The side of the Gaussian window."}, \
    {HR_PARAM(hr_quality_params, filter_sigma, NUMBER), .min = 0.1, .max = 65536, .fallback = "1.5", \
     .doc = "Its standard deviation."}, \
    {HR_PARAM(hr_quality_params, k1, NUMBER), .max = 1, .fallback = "0.01", .doc = "Steadies the ratio of means."}, \
    {HR_PARAM(hr_quality_params, k2, NUMBER), .max = 1, .fallback = "0.03", \
     .doc = "Steadies the ratio of variances."}
/* clang-format on */

extern const hr_op hr_op_image_gradients;  /* (x) -> (downwards, rightwards) */
extern const hr_op hr_op_psnr, hr_op_ssim; /* (a b) */

#endif
