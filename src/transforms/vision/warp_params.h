/* The parameters that the warping transforms share. */
#ifndef HR_TRANSFORMS_VISION_WARP_PARAMS_H
#define HR_TRANSFORMS_VISION_WARP_PARAMS_H

#include "transforms/vision/place.h"
#include "transforms/vision/warp.h"

/* clang-format off */
#define HR_DEGREES_PARAM(owner) HR_PARAM(owner, degrees, NUMBERS), .min = -3600, .max = 3600, .min_count = 1

#define HR_WARP_SAMPLING_PARAM(owner, field, usual) \
    {HR_PARAM(owner, field, CHOICE), .fallback = "\"" usual "\"", .choices = hr_interpolation_names, \
     .doc = "Nearest takes any numbers; the others take uint8 and float32."}

#define HR_CENTRE_PARAM(owner) \
    {HR_PARAM(owner, center, NUMBERS), .fallback = "null", .min = -HR_MAX_SIDE, .max = HR_MAX_SIDE, \
     .min_count = 2, .max_count = 2, .doc = "The x and y of the point that stays; by default the middle."}
/* clang-format on */

static inline hr_point hr_centre_from_list(hr_number_list centre, hr_size size) {
    return centre.values ? (hr_point){centre.values[0], centre.values[1]} : hr_centre_of(size);
}

/* Two numbers are a range; one, d, is the range from -d to d. */
static inline double hr_draw_in_range(hr_rng *rng, hr_number_list range) {
    double high = range.values[range.count - 1];
    return hr_rng_uniform(rng, range.count == 1 ? -high : range.values[0], high);
}

/* For a list of one number, or of one or two ranges. */
HR_MUST_USE hr_status hr_check_ranges(const char *key, hr_number_list ranges, hr_error *err);

HR_MUST_USE hr_status hr_require_warpable(const hr_column *column, int interpolation, hr_number_list fill,
                                          hr_error *err);

#endif
