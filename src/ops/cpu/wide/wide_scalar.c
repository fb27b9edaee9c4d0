#define HR_VECTOR_FLOATS 1
#include "ops/cpu/wide/template.h"

const hr_wide_kernels hr_wide_scalar = HR_WIDE_KERNELS;
