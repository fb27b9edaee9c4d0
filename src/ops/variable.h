/* Operators that change a variable. They run in the order in which they were added. */
#ifndef HR_OPS_VARIABLE_H
#define HR_OPS_VARIABLE_H

#include "ops/op.h"

extern const hr_op hr_op_assign, hr_op_assign_add, hr_op_assign_sub; /* (variable, value) */

#endif
