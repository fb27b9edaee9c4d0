#define HR_VECTOR_FLOATS 8
#include "ops/cpu/wide/template.h"

const hr_wide_kernels hr_wide_avx2 = HR_WIDE_KERNELS;
