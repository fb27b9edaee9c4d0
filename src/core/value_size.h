/* HR_LIMIT_ROW_BYTES, for a value that is about to be made. */
#ifndef HR_CORE_VALUE_SIZE_H
#define HR_CORE_VALUE_SIZE_H

#include "core/error.h"
#include "headrace/tensor.h"

/* An axis that is unknown or empty counts as one of length 1, so that the others stay bounded too. */
HR_MUST_USE hr_status hr_check_value_size(hr_dtype dtype, const hr_shape *shape, hr_error *err);

/* The same, with the column's name in the message. */
HR_MUST_USE hr_status hr_check_column_size(const hr_column *column, hr_error *err);

#endif
