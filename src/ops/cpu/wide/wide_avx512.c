#define HR_VECTOR_FLOATS 16
#include "ops/cpu/wide/template.h"

const hr_wide_kernels hr_wide_avx512 = HR_WIDE_KERNELS;
