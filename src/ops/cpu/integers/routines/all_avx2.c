#define HR_VECTOR_FLOATS 8
#include "ops/cpu/integers/routines/all.h"

const hr_integer_routines hr_integer_routines_avx2 = HR_INTEGER_ROUTINES;
