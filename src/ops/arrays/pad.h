/* Adding borders. */
#ifndef HR_OPS_ARRAYS_PAD_H
#define HR_OPS_ARRAYS_PAD_H

#include "ops/op.h"

typedef enum { HR_BORDER_CONSTANT, HR_BORDER_REFLECT, HR_BORDER_SYMMETRIC, HR_BORDER_EDGE } hr_border;

typedef struct {
    hr_int_list paddings; /* before and after, for each of the last axes */
    int mode;             /* an hr_border */
    double value;
} hr_pad_params;

extern const hr_op hr_op_pad; /* (x) */

#endif
