/* Running sums and products along an axis. */
#ifndef HR_OPS_ARRAYS_SCAN_H
#define HR_OPS_ARRAYS_SCAN_H

#include "ops/arrays/axes.h"

typedef struct {
    int64_t axis;
    bool exclusive, reverse;
} hr_cumulative_params;

extern const hr_op hr_op_cum_sum, hr_op_cum_prod; /* (x) */

typedef struct {
    int64_t axis, start; /* `start` stands before the first y */
    bool reverse;
} hr_recurrence_params;

/* (terms factors?): y[i] = terms[i] + factors[i] * y[i - 1]. Its gradient is another recurrence, so that of a
 * product needs no division and is exact at zeros. */
extern const hr_op hr_op_recurrence;

#endif
