#ifndef HR_TRANSFORMS_VISION_COLOUR_RANGE_H
#define HR_TRANSFORMS_VISION_COLOUR_RANGE_H

#include "core/params.h"

/* For a parameter that, as two numbers, is the ends of a range. */
HR_MUST_USE static inline hr_status hr_check_ascending(const char *name, hr_number_list range,
                                                       hr_error *err) {
    if (range.count < 2 || range.values[0] <= range.values[1]) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"%s\" must give the smaller number first", name);
}

#endif
