/* Running a float32 kernel on 16-bit floats: the inputs are widened, and the results rounded. */
#ifndef HR_OPS_WIDENING_H
#define HR_OPS_WIDENING_H

#include "ops/backend.h"

bool hr_call_has_halves(const hr_kernel_call *call);

/* It serves any operator. */
extern const hr_kernel hr_widening_kernel;

#endif
