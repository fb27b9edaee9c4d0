#include "transforms/vision/warp_params.h"

hr_status hr_check_ranges(const char *key, hr_number_list ranges, hr_error *err) {
    if (ranges.count == 3) return hr_fail(err, HR_ERR_INVALID, "\"%s\" cannot have 3 numbers", key);
    if (ranges.count == 1 && ranges.values[0] < 0)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" as one number must not be negative", key);
    for (size_t i = 1; i < ranges.count; i += 2)
        if (ranges.values[i - 1] > ranges.values[i])
            return hr_fail(err, HR_ERR_INVALID, "\"%s\" must give the smaller number of a range first", key);
    return HR_OK;
}

hr_status hr_require_warpable(const hr_column *column, int interpolation, hr_number_list fill,
                              hr_error *err) {
    HR_TRY(hr_require_resizable(column, interpolation, err));
    return hr_require_fill(column, fill, err);
}
